//! Typical-p: the tokens are taken by how near their distance is to the mean, from both sides of it.

use super::range::{Range, before_crossing};
use crate::Sampling;
use crate::exact::mass::{mass, top_p_fraction, top_p_goal};

/// Above every column.
const MIDDLE: u32 = 1 << 20;

pub(super) fn filter(range: &mut Range, Sampling { extras, order, .. }: &Sampling) {
    let fraction = top_p_fraction(extras.typical_p).unwrap_or(0);
    let (mean, goal) =
        (range.mean_distance(), top_p_goal(range.mass(), fraction, order.typical_first));
    let mut tokens = Vec::from_iter(range.distances().map(|(entry, distance)| {
        // Equal logits go outwards from the mean, so that those taken are neighbours in the ranking.
        let turn = if distance < mean { MIDDLE - 1 - entry.index } else { MIDDLE + entry.index };
        ((distance.abs_diff(mean).min(u32::MAX - 1), turn, entry), mass(distance))
    }));
    let count = (before_crossing(&mut tokens, goal) + 1).max(extras.min_keep as usize);
    let last = count.min(tokens.len()) - 1;
    let &mut ((gap, turn, entry), _) = tokens.select_nth_unstable(last).1;
    let bar = (gap, if order.typical_first { turn } else { u32::MAX });

    let taken = tokens.iter().filter(|((gap, turn, _), _)| (*gap, *turn) <= bar);
    let (first, last) = taken.fold((entry, entry), |(first, last), &((.., entry), _)| {
        (first.min(entry), last.max(entry))
    });
    let entries = tokens.iter().map(|&((.., entry), _)| entry);
    let kept = entries.filter(|entry| (first..=last).contains(entry)).collect();
    range.keep_at_least(kept, extras.min_keep);
}
