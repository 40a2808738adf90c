//! Top-k, top-p and min-p, each of which keeps the best tokens, down to a cutoff.

use super::max_score::MaxScore;
use super::ranking::{Entry, at_least, best_of_row};
use crate::Sampling;
use crate::exact::mass::{distance_of_more_than, mass, min_p_distance, top_p_fraction, top_p_goal};

/// The tokens of a row down to its cutoff.
pub(super) struct Kept {
    /// The best token.
    pub first: u32,
    pub count: usize,
    /// No kept logit is lower.
    pub floor: f32,
    last: Entry,
}

impl Kept {
    fn listed(row: &[f32], entries: &[Entry]) -> Option<Self> {
        let (first, &last) = (entries.iter().min()?.index, entries.iter().max()?);
        Some(Self { first, count: entries.len(), floor: row[last.index as usize], last })
    }

    fn down_to(row: &[f32], first: u32, floor: f32) -> Self {
        let count = row.iter().map(|&logit| u32::from(logit >= floor)).sum::<u32>() as usize;
        Self { first, count, floor, last: Entry::new(floor, u32::MAX, false) }
    }

    pub fn has(&self, entry: Entry) -> bool {
        entry <= self.last
    }
}

/// What the filters keep, or `None` for a row with nothing above −inf.
pub(super) fn filter(row: &[f32], request: &Sampling) -> Option<Kept> {
    let logit = |entry: &Entry| row[entry.index as usize];
    let is_greedy = request.temperature == 0.0;
    let mut listed = best_of_row(row, if is_greedy { 1 } else { request.top_k.max(1) }, false);
    listed.retain(|entry| logit(entry) >= f32::MIN);
    if is_greedy {
        return Kept::listed(row, &listed);
    }
    let first = *listed.iter().min()?;
    let max_score = MaxScore::new(logit(&first), request.filter_temperature());
    let floor = max_score.floor(min_p_distance(request.min_p));
    let (order, has_top_k) = (request.order, request.top_k > 0);

    if let Some(fraction) = top_p_fraction(request.top_p) {
        let lowest = if order.min_p_first && !order.top_p_of_whole_row { floor } else { f32::MIN };
        let weigh = |logit: f32| if logit >= lowest { mass(max_score.distance(logit)) } else { 0 };
        let total = match has_top_k && !order.top_p_of_whole_row {
            true => listed.iter().map(logit).map(weigh).sum(),
            false => row.iter().copied().map(weigh).sum(),
        };
        let goal = top_p_goal(total, fraction, order.drop_crossing_token);
        if !has_top_k {
            // Even a whole row of tokens this light fits in what lies past the goal.
            let negligible = total.saturating_sub(goal) / row.len() as u64;
            listed = at_least(row, floor.max(max_score.floor(distance_of_more_than(negligible))))
                .collect();
        }
        if let Some(crossing) = crossing_place(&mut listed, goal, |entry| weigh(logit(entry))) {
            listed.truncate((crossing + usize::from(!order.drop_crossing_token)).max(1));
        }
    } else if !has_top_k {
        return Some(Kept::down_to(row, first.index, floor));
    }
    listed.retain(|entry| logit(entry) >= floor);
    Kept::listed(row, &listed)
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
