//! Adaptive-p: a token's score falls with the gap between its probability and an aim, which makes up for
//! how far the draws so far have missed the target.

use std::cmp::Reverse;

use super::range::Range;
use crate::exact::gumbel::{Noise, gumbel};
use crate::exact::mass::mass;
use crate::exact::real::{fixed, saturated, scaled_float};
use crate::ops::setting::Extras;

/// One over the width of the peak, and its sharpness in log2 units.
const NARROWNESS: f32 = 3.333_333_3;
const SHARPNESS: f32 = 14.426_95;

/// The token, and the running mean after it.
pub(super) fn draw(range: &mut Range, extras: &Extras, noise: Noise) -> Option<(u32, f32)> {
    let target = extras.adaptive_target;
    let mean = extras.started_state().unwrap_or(target);
    let (aim, total) = ((target + target - mean).clamp(0.0, 1.0), scaled_float(range.mass(), 0));
    let chances = range.distances().map(|(entry, own)| (entry.index, mass(own) as f32 / total));
    let (token, chance) = chances.max_by_key(|&(token, chance)| {
        let gap = (chance - aim).abs() * NARROWNESS;
        let distance = fixed(gap * gap / (1.0 + gap) * SHARPNESS);
        (i64::from(gumbel(noise.word(token))) - i64::from(distance), Reverse(token))
    })?;
    let decay = extras.adaptive_decay.min(0.99);
    Some((token, saturated(decay * mean + (1.0 - decay) * chance)))
}
