//! Log-probabilities: of the drawn token, and of the best. They are measured by the exact masses.

use super::adjust::saturated;
use super::filter::Kept;
use super::max_score::MaxScore;
use super::row::{Row, count_at_least};
use super::top_p::total_mass;
use crate::exact::mass::{MASS_BITS, mass};
use crate::{Candidate, Draw};

/// Fills in a draw from the softmax of the row at a temperature, or of only what was kept of it.
pub(super) fn log_probs(
    draw: &mut Draw,
    row: &Row,
    kept: Option<&Kept>,
    temperature: f32,
    most_best: usize,
) {
    // Adding +0 turns −0 into +0, as the keys do.
    let max = row.maxima.iter().copied().fold(f32::NEG_INFINITY, f32::max) + 0.0;
    let max_score = MaxScore::new(max, temperature);
    let from = |lowest| total_mass(row, max_score, lowest, [f32::MIN, f32::NAN]);
    let total = kept.map_or_else(
        || from(f32::MIN),
        |&Kept { floor, count, .. }| {
            let dropped_ties = (count_at_least(row, floor) - count) as u64;
            from(floor) - dropped_ties * mass(max_score.distance(floor))
        },
    );
    let log_sum = (total as f64 / (1_u64 << MASS_BITS) as f64).ln() as f32;
    let candidate = |token: u32| {
        let logit = row.logits[token as usize] + 0.0;
        let gap = f64::from(logit) - f64::from(max);
        let log_prob = match logit == max {
            true => 0.0 - log_sum,
            false if gap.is_infinite() => f32::NEG_INFINITY,
            false => saturated((gap / f64::from(temperature)) as f32 - log_sum),
        };
        Candidate { token, logit, log_prob }
    };
    let mut ranked = row.best(kept.map_or(most_best, |kept| kept.count.min(most_best)));
    ranked.sort_unstable();
    draw.best = ranked.iter().map(|entry| candidate(entry.index)).collect();
    draw.log_prob = draw.token.map(|token| candidate(token).log_prob);
}
