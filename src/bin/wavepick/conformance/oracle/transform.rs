//! The scale, the soft cap and guidance.

use wavepick::Order;

use super::arithmetic::{ONE, scores_times, times};
use super::row::rounded;
use crate::conformance::settings::Sampling;

pub(super) fn applied(
    row: Vec<f32>,
    unconditional: Option<Vec<f32>>,
    request: &Sampling,
) -> Vec<f32> {
    let own =
        |logit| scaled_and_capped(logit, request.logit_scale, request.soft_cap, request.order);
    let Some(others) = unconditional.filter(|_| request.guidance_scale != 1.0) else {
        return row.into_iter().map(own).collect();
    };
    let guided = |(logit, other): (f32, f32)| match [own(logit), own(other)].map(f64::from) {
        [_, other] if other.is_nan() => f32::NAN,
        [logit, other] if logit.is_finite() && other.is_finite() => {
            rounded(other + rounded(f64::from(request.guidance_scale) * rounded(logit - other)))
                as f32
        }
        [logit, _] => logit as f32,
    };
    row.into_iter().zip(others).map(guided).collect()
}

pub(super) fn scaled_and_capped(logit: f32, scale: f32, cap: f32, order: Order) -> f32 {
    let scaled = |logit: f32| rounded(f64::from(logit) * f64::from(scale)) as f32;
    match logit.is_finite() {
        false => logit,
        true if order.scale_first(true) == order => capped(scaled(logit), cap),
        true => scaled(capped(logit, cap)),
    }
}

/// tanh is (2ⁿ × 2ᵗ − 1) / (2ⁿ × 2ᵗ + 1), with 2ᵗ cut to 23 fraction bits, and the quotient to 28.
fn capped(logit: f32, cap: f32) -> f32 {
    const TERMS: [i64; 7] =
        [1 << 28, 186_065_231, 64_486_229, 14_893_447, 2_598_796, 333_244, 58_508];
    if cap == 0.0 || logit.abs() <= cap / 128.0 {
        return logit;
    }
    let power = scores_times(cap, 1)(logit.abs());
    let rising = TERMS.iter().rfold(0, |higher, term| term + times(higher, power % ONE)) / 32;
    let one = if power / ONE > 23 { 0 } else { 1 << (23 - power / ONE) };
    let tanh = ((rising - one) * (1 << 28) / (rising + one)) as f32 / (1 << 28) as f32;
    (cap * tanh).max(cap / 128.0).copysign(logit)
}
