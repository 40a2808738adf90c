//! Dynamic temperature: it rises with the kept tokens' entropy, as a share of the most that they could have.

use super::range::Range;
use crate::Sampling;
use crate::exact::real::{fixed, fixed_log2, float_exp2, saturated, scaled_float};

pub(super) fn set(range: &mut Range, Sampling { extras, temperature, .. }: &Sampling) {
    range.temperature = 1.0;
    let entropy = range.mean_distance() + range.least_surprise();
    let most = fixed_log2(range.candidates.max(2) as u64);
    let share = match entropy {
        0 => f32::from(extras.dynatemp_exponent == 0.0),
        _ => {
            let gap = fixed_log2(most.into()).saturating_sub(fixed_log2(entropy.into()));
            float_exp2(0, fixed(scaled_float(gap.into(), -24) * extras.dynatemp_exponent))
        }
    };
    let lowest = (temperature - extras.dynatemp_range).max(0.0);
    let width = saturated(temperature + extras.dynatemp_range) - lowest;
    range.temperature = saturated(lowest + width * share);
}
