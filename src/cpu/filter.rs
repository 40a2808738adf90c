//! Top-k, top-p and min-p, each of which keeps the best tokens, down to a cutoff.

use super::max_score::MaxScore;
use super::ranking::Entry;
use super::row::{Row, count_at_least};
use super::top_p::{Crossing, TopP};
use crate::Sampling;
use crate::exact::mass::{min_p_distance, top_p_fraction};

/// The tokens of a row from one of them down to its cutoff.
pub(super) struct Kept {
    /// The best token.
    pub first: Entry,
    pub count: usize,
    /// No kept logit is lower.
    pub floor: f32,
    /// Every kept token ranks before this.
    end: Entry,
}

impl Kept {
    pub fn listed(row: &Row, entries: &[Entry]) -> Option<Self> {
        let (&first, &last) = (entries.iter().min()?, entries.iter().max()?);
        Some(Self { first, count: entries.len(), floor: row.logit(last), end: last.next() })
    }

    pub fn down_to(row: &Row, first: Entry, floor: f32) -> Self {
        let count = count_at_least(row, floor);
        Self { first, count, floor, end: Entry::new(floor, u32::MAX, false) }
    }

    /// The tokens ahead of one that is not the first. They are not counted.
    pub fn ahead_of(row: &Row, first: Entry, end: Entry) -> Self {
        Self { first, count: usize::MAX, floor: row.logit(end), end }
    }

    pub fn has(&self, entry: Entry) -> bool {
        (self.first..self.end).contains(&entry)
    }
}

/// What the filters keep, or `None` for a row with nothing above −inf.
pub(super) fn filter(row: &Row, request: &Sampling) -> Option<Kept> {
    if request.temperature == 0.0 {
        return Kept::listed(row, &row.best(1));
    }
    let mut listed = row.best(request.top_k.max(1));
    let first = *listed.iter().min()?;
    let max_score = MaxScore::new(row.logit(first), request.filter_temperature());
    let floor = max_score.floor(min_p_distance(request.min_p));
    let (order, has_top_k) = (request.order, request.top_k > 0);

    if let Some(fraction) = top_p_fraction(request.top_p) {
        let lowest = if order.min_p_first && !order.top_p_of_whole_row { floor } else { f32::MIN };
        let drops_crossing = order.drop_crossing_token;
        let top_p = TopP { row, max_score, lowest, fraction, drops_crossing };
        let count_to = |rank: usize| (rank + usize::from(!drops_crossing)).max(1);
        if !has_top_k {
            let Crossing { entry, rank, .. } = top_p.in_row()?;
            let count = count_to(rank);
            let end = if count > rank { entry.next() } else { entry };
            if row.logit(entry) >= floor {
                return Some(Kept { first, count, floor: row.logit(entry), end });
            }
        } else if let Some(crossing) = top_p.in_list(&mut listed, order.top_p_of_whole_row) {
            listed.truncate(count_to(crossing.rank));
        }
    }
    if !has_top_k {
        return Some(Kept::down_to(row, first, floor));
    }
    listed.retain(|&entry| row.logit(entry) >= floor);
    Kept::listed(row, &listed)
}
