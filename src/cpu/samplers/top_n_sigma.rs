//! Top-n-sigma. The finite logits are rounded to a grid of 22 bits, on which their moments are exact.

use multiversion::multiversion;

use super::range::{Range, SLACK};
use crate::Sampling;
use crate::exact::fixed::split;
use crate::exact::real::{ONE, fixed, fixed_log2, float_exp2, saturated, scaled_float};

/// The exponents of the largest logit that share a grid, so that a survey can guess it.
const USUAL_EXPONENTS: std::ops::RangeInclusive<i32> = 127..=133;
const GRID_ZERO: u32 = 1 << 21;

pub(super) fn filter(range: &mut Range, request: &Sampling) {
    let (best, reach) = (range.best_logit(), request.extras.top_n_sigma);
    let below = |best| saturated(best - saturated(reach * deviation(&range.row.logits)));
    range.keep(range.reaching(if best.is_finite() { below(best) } else { best }));
}

/// Of a row with a finite logit.
#[multiversion(targets("x86_64+avx2"))]
fn deviation(logits: &[f32]) -> f32 {
    let size = |logit: &f32| if logit.is_finite() { logit.abs().to_bits() } else { 0 };
    let (_, largest) = split(f32::from_bits(logits.iter().map(size).fold(0, u32::max)));
    let grid = if USUAL_EXPONENTS.contains(&largest) { *USUAL_EXPONENTS.end() } else { largest };
    let (mut count, mut sum, mut squares) = (0, 0, 0_u64);
    for &logit in logits {
        let (mantissa, exponent) = split(logit);
        let halves = mantissa >> (2 + grid - exponent).clamp(0, 31);
        let size = halves.div_ceil(2).min(GRID_ZERO - 1);
        let place = if logit < 0.0 { GRID_ZERO - size } else { GRID_ZERO + size };
        let place = u64::from(if logit.is_finite() { place } else { 0 });
        (count, sum) = (count + u64::from(logit.is_finite()), sum + place);
        squares = squares.wrapping_add(place * place);
    }
    let mean = u64::from(fixed(scaled_float(sum, -24) / count as f32 + 0.5 / ONE as f32));
    let spread = squares.wrapping_sub(mean.wrapping_mul((2 * sum).wrapping_sub(mean * count)));
    if spread == 0 {
        return 0.0;
    }
    float_exp2(grid - 115, (64 * ONE + fixed_log2(count) - fixed_log2(spread)) / 2 - SLACK)
}
