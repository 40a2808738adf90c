//! Places in a row's ranking, and finding the first few.

use std::cmp::Reverse;

use crate::error::{Result, reserve};
use crate::{Element, ElementType};

/// Loops test this many values at once, with no branch between them, so that they vectorise.
pub(super) const CHUNK: usize = 32;

/// A place in a row's ranking: a smaller entry ranks earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry {
    key: Reverse<u32>,
    pub index: u32,
}

impl Entry {
    #[inline]
    pub fn new<T: Element>(value: T, index: u32, smallest: bool) -> Self {
        Self { key: Reverse(T::TYPE.key(value.to_word(), smallest)), index }
    }

    /// The place just after this one.
    pub fn next(self) -> Self {
        Self { index: self.index + 1, ..self }
    }
}

/// The first `k` of a row's ranking, in no order.
pub(super) fn best_of_row<T: Element>(row: &[T], k: usize, smallest: bool) -> Vec<Entry> {
    fill_from_row(Best::new(k), row, smallest)
}

/// The same, for a k that may be too large for the memory.
pub(super) fn try_best_of_row<T: Element>(
    row: &[T],
    k: usize,
    smallest: bool,
) -> Result<Vec<Entry>> {
    let held = reserve("selecting", row.len().min(2 * k + 1))?;
    Ok(fill_from_row(Best { held, ..Best::new(k) }, row, smallest))
}

fn fill_from_row<T: Element>(mut best: Best, row: &[T], smallest: bool) -> Vec<Entry> {
    for (first, chunk) in (0..).step_by(CHUNK).zip(row.chunks(CHUNK)) {
        // A tie goes to the entry that was dropped, as its index is lower.
        let bar = best.first_dropped.map(|dropped| row[dropped.index as usize]);
        if bar.is_none_or(|bar| has_better(chunk, bar, smallest)) {
            (first..)
                .zip(chunk)
                .for_each(|(at, &value)| best.offer(Entry::new(value, at, smallest)));
        }
    }
    best.finish()
}

fn has_better<T: Element>(chunk: &[T], bar: T, smallest: bool) -> bool {
    // For the sampler's rows, one comparison of floats does what several of integers would.
    if T::TYPE == ElementType::F32 && !smallest && !bar.into().is_nan() {
        return chunk.iter().fold(false, |any, &value| any | (value.into() > bar.into()));
    }
    let key = |value: T| T::TYPE.key(value.to_word(), smallest);
    chunk.iter().fold(false, |any, &value| any | (key(value) > key(bar)))
}

/// Selection in linear time, with memory for 2k entries.
pub(super) struct Best {
    k: usize,
    held: Vec<Entry>,
    pub first_dropped: Option<Entry>,
}

impl Best {
    pub fn new(k: usize) -> Self {
        Self { k, held: Vec::new(), first_dropped: None }
    }

    pub fn offer(&mut self, entry: Entry) {
        if self.first_dropped.is_none_or(|dropped| entry < dropped) {
            self.held.push(entry);
            if self.held.len() > self.k.saturating_mul(2) {
                self.shrink();
            }
        }
    }

    fn shrink(&mut self) {
        if self.held.len() > self.k {
            self.first_dropped = Some(*self.held.select_nth_unstable(self.k).1);
            self.held.truncate(self.k);
        }
    }

    pub fn finish(mut self) -> Vec<Entry> {
        self.shrink();
        self.held
    }
}
