//! XTC: at the toss of a coin, the range starts at the last token that reaches the threshold.

use super::range::Range;
use crate::Sampling;
use crate::cpu::gumbel_max::noise_of;
use crate::exact::mass::{min_p_distance, top_p_fraction};

pub(super) fn filter(range: &mut Range, request: &Sampling) {
    let extras = &request.extras;
    if top_p_fraction(extras.xtc_probability).is_some_and(|bar| noise_of(request).coin() >= bar) {
        return;
    }
    let Some(reach) = range.reach_of(min_p_distance(extras.xtc_threshold)) else { return };
    let likely = range.reaching(range.max_score().floor(reach));
    let Some(&last) = likely.iter().max().filter(|_| likely.len() > 1) else { return };
    let left = range.candidates - (likely.len() - 1);
    if left >= extras.min_keep as usize {
        let mut entries = range.reaching(f32::MIN);
        entries.retain(|&entry| entry >= last);
        range.keep(entries);
        range.candidates = left;
    }
}
