//! Log-probabilities: of the drawn token, and of the best.

use super::adjust::saturated;
use super::ranking::{Entry, best};
use super::top_k::log_sum_exp;
use crate::{Candidate, Draw};

/// Fills in a draw from the softmax of `support`, which holds its token, at a temperature.
pub(super) fn log_probs(
    draw: &mut Draw,
    row: &[f32],
    support: impl Iterator<Item = Entry> + Clone,
    temperature: f32,
    most_best: usize,
) {
    let logits = support.clone().map(|entry| row[entry.index as usize]);
    let normaliser = log_sum_exp(logits, temperature);
    let candidate = |token: u32| {
        // Adding +0 turns −0 into +0, as the keys do.
        let logit = row[token as usize] + 0.0;
        let gap = f64::from(logit) - f64::from(normaliser.max);
        let log_prob = match logit == normaliser.max {
            true => 0.0 - normaliser.log_sum,
            false if gap.is_infinite() => f32::NEG_INFINITY,
            false => saturated((gap / f64::from(temperature)) as f32 - normaliser.log_sum),
        };
        Candidate { token, logit, log_prob }
    };
    let mut ranked = best(support, most_best);
    ranked.sort_unstable();
    draw.best = ranked.iter().map(|entry| candidate(entry.index)).collect();
    draw.log_prob = draw.token.map(|token| candidate(token).log_prob);
}
