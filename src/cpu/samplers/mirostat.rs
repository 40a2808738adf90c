//! Mirostat: μ bounds a token's surprise, and moves so that the mean surprise is τ.

use super::range::Range;
use crate::exact::fixed::negative_log2;
use crate::exact::mass::{mass, min_p_distance};
use crate::exact::real::{ONE, fixed, fixed_log2, float_exp2, saturated, scaled_float};
use crate::ops::setting::Extras;

/// The best tokens from which version 1 estimates Zipf's exponent.
const FITTED: usize = 100;

fn mu(extras: &Extras) -> f32 {
    extras.started_state().unwrap_or(saturated(2.0 * extras.mirostat_tau))
}

pub(super) fn filter(range: &mut Range, extras: &Extras) {
    if extras.mirostat == 1 {
        return range.keep_top_k(zipf_top_k(range, mu(extras)));
    }
    match range.reach_of(fixed(mu(extras)).min(200 * ONE)) {
        Some(reach) => range.keep_within(reach, 0),
        None => range.keep_top_k(1),
    }
}

/// k = ((s − 1) × 2^μ / (1 − V^(1 − s)))^(1 / s), in logarithms.
fn zipf_top_k(range: &Range, mu: f32) -> usize {
    let (max_score, mut best) = (range.max_score(), range.best(FITTED));
    best.sort_unstable();
    let (mut products, mut squares) = (0, 0);
    for (rank, pair) in (1..).zip(best.windows(2)) {
        let step = u64::from(negative_log2(rank) - negative_log2(rank + 1));
        let [near, far] = [0, 1].map(|which| max_score.distance(range.row.logit(pair[which])));
        (products, squares) = (products + step * u64::from(far - near), squares + step * step);
    }
    if squares == 0 {
        return 1;
    }
    let exponent = scaled_float(products, 0) / scaled_float(squares, 0);
    let bits = scaled_float(fixed_log2(range.row.logits.len() as u64).into(), -24);
    let x = (exponent - 1.0).abs() * bits;
    let falling = float_exp2(0, fixed(x));
    // Near s = 1, the quotient would lose its digits.
    let ratio =
        if x < 1.0 / 32.0 { std::f32::consts::LOG2_E + x * 0.5 } else { x / (1.0 - falling) };
    let factor = ratio / bits * if exponent < 1.0 { falling } else { 1.0 };
    let log_factor = 10.0 - scaled_float(min_p_distance(factor / 1024.0).into(), -24);
    let log_k = fixed(saturated(mu + log_factor) / exponent.max(f32::from_bits(1)));
    (mass((21 * ONE).saturating_sub(log_k)) >> 19).max(1) as usize
}

pub(super) fn next_mu(range: &Range, extras: &Extras, token: u32) -> f32 {
    let distance = range.max_score().distance(range.row.logits[token as usize]);
    let surprise = scaled_float((distance + range.least_surprise()).into(), -24);
    saturated(mu(extras) - saturated(extras.mirostat_eta * (surprise - extras.mirostat_tau)))
}
