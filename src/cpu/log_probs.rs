//! Log-probabilities: of the drawn token, and of the best. They are measured by the exact masses.

use super::filter::Kept;
use super::max_score::MaxScore;
use super::ranking::Entry;
use super::row::{Row, count_at_least};
use super::top_p::total_mass;
use crate::exact::mass::{MASS_BITS, mass};
use crate::exact::real::saturated;
use crate::{Candidate, Draw, LogSumExp};

/// A greedy row's one token has all the probability at any temperature.
pub(super) const COLDEST: f32 = f32::from_bits(1);

pub(super) struct Softmax {
    max: f32,
    log_sum: f32,
    temperature: f32,
}

impl Softmax {
    /// Of tokens that have this best logit and total mass.
    pub fn new(max: f32, total: u64, temperature: f32) -> Self {
        let log_sum = (total as f64 / (1_u64 << MASS_BITS) as f64).ln() as f32;
        Self { max, log_sum, temperature: temperature.max(COLDEST) }
    }

    pub fn with_log_sum(LogSumExp { max, log_sum }: LogSumExp, temperature: f32) -> Self {
        Self { max, log_sum, temperature }
    }

    pub fn log_sum_exp(&self) -> LogSumExp {
        LogSumExp { max: self.max, log_sum: self.log_sum }
    }

    /// Of the row, or of only the first tokens, which were kept.
    pub fn of_row(row: &Row, kept: Option<&Kept>, temperature: f32) -> Self {
        let max = row.maxima.iter().copied().fold(f32::MIN, f32::max);
        let max_score = MaxScore::new(max, temperature.max(COLDEST));
        let from = |lowest| total_mass(row, max_score, lowest, [f32::MIN, f32::NAN]);
        let total = kept.map_or_else(
            || from(f32::MIN),
            |&Kept { floor, count, .. }| {
                let dropped_ties = (count_at_least(row, floor) - count) as u64;
                from(floor) - dropped_ties * mass(max_score.distance(floor))
            },
        );
        Self::new(max, total, temperature)
    }

    pub fn log_prob(&self, logit: f32) -> f32 {
        let gap = f64::from(logit) - f64::from(self.max);
        match logit == self.max {
            true => 0.0 - self.log_sum,
            false if !gap.is_finite() => f32::NEG_INFINITY,
            false => saturated((gap / f64::from(self.temperature)) as f32 - self.log_sum),
        }
    }

    pub fn candidate(&self, token: u32, logit: f32) -> Candidate {
        // Adding +0 turns −0 into +0, as the keys do.
        Candidate { token, logit: logit + 0.0, log_prob: self.log_prob(logit) }
    }

    /// Fills in a draw. `best` is in any order.
    pub fn report(&self, draw: &mut Draw, row: &Row, mut best: Vec<Entry>) {
        let candidate = |token: u32| self.candidate(token, row.logits[token as usize]);
        best.sort_unstable();
        draw.best = best.iter().map(|entry| candidate(entry.index)).collect();
        draw.log_prob = draw.token.map(|token| candidate(token).log_prob);
    }
}

/// Fills in a draw from the softmax of the row at a temperature, or of only what was kept of it.
pub(super) fn log_probs(
    draw: &mut Draw,
    row: &Row,
    kept: Option<&Kept>,
    temperature: f32,
    most_best: usize,
) {
    let best = row.best(kept.map_or(most_best, |kept| kept.count.min(most_best)));
    Softmax::of_row(row, kept, temperature).report(draw, row, best);
}
