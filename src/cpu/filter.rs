//! Top-k, top-p and min-p, each of which keeps a prefix of the ranking.

use super::{Entry, best};
use crate::Sampling;
use crate::exact::mass::{mass, min_p_reach, top_p_fraction, top_p_goal};
use crate::exact::score::{Scale, distance};

/// The kept tokens in no order, of which there is at least one if any is `eligible`.
pub(super) fn filter(
    row: &[f32],
    eligible: impl Iterator<Item = Entry> + Clone,
    request: &Sampling,
) -> Vec<Entry> {
    let mut kept = match request.top_k {
        _ if request.temperature == 0.0 => return best(eligible, 1),
        0 => eligible.clone().collect(),
        k => best(eligible.clone(), k),
    };
    let Some(first) = kept.iter().min() else { return kept };
    let scale = Scale::new(request.filter_temperature());
    let top = scale.score(row[first.index as usize]);
    let below_top = |entry: &Entry| distance(top, scale.score(row[entry.index as usize]));
    let weigh = |entry: &Entry| mass(below_top(entry));
    let reach = min_p_reach(request.min_p);

    let order = request.order;
    if order.min_p_first {
        kept.retain(|entry| below_top(entry) <= reach);
    }
    if let Some(fraction) = top_p_fraction(request.top_p) {
        let total = match order.top_p_of_whole_row {
            true => eligible.map(|entry| weigh(&entry)).sum(),
            false => kept.iter().map(weigh).sum(),
        };
        let goal = top_p_goal(total, fraction, order.drop_crossing_token);
        if let Some(crossing) = crossing_place(&mut kept, goal, weigh) {
            kept.truncate((crossing + usize::from(!order.drop_crossing_token)).max(1));
        }
    }
    kept.retain(|entry| below_top(entry) <= reach);
    kept
}

/// The rank of the token at which the running mass reaches the goal, if it does. That token is
/// left at that place, with the better ones before it.
///
/// It halves the range that holds the token, so it takes linear time and never sorts.
fn crossing_place(kept: &mut [Entry], goal: u64, weigh: impl Fn(&Entry) -> u64) -> Option<usize> {
    let (mut start, mut end, mut missing) = (0, kept.len(), goal);
    while end - start > 1 {
        let middle = start.midpoint(end);
        kept[start..end].select_nth_unstable(middle - start);
        let better_half: u64 = kept[start..middle].iter().map(&weigh).sum();
        if better_half >= missing {
            end = middle;
        } else {
            missing -= better_half;
            start = middle;
        }
    }
    (weigh(&kept[start]) >= missing).then_some(start)
}
