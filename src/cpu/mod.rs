//! The reference: every operation in plain, safe Rust, on validated input.

mod adjust;
mod attention;
mod dequantise;
mod filter;
mod head;
mod markov;
mod report;
mod sample;
mod top_k;
mod verify;

pub(crate) use attention::attention;
pub(crate) use head::head;
pub(crate) use markov::markov;
pub(crate) use sample::sample;
pub(crate) use top_k::top_k;
pub(crate) use verify::verify;

use std::cmp::Reverse;

use crate::Element;

/// A place in a row's ranking: a smaller entry ranks earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    key: Reverse<u32>,
    index: u32,
}

fn entries<T: Element>(row: &[T], smallest: bool) -> impl Iterator<Item = Entry> + Clone {
    (0..).zip(row).map(move |(index, value)| Entry {
        key: Reverse(T::TYPE.key(value.to_word(), smallest)),
        index,
    })
}

/// The first `k` of the ranking, in no order, in linear time and memory for 2k entries.
fn best(entries: impl Iterator<Item = Entry>, k: usize) -> Vec<Entry> {
    let mut held = Vec::new();
    let mut first_dropped = None;
    let shrink = |held: &mut Vec<Entry>| {
        let dropped = (held.len() > k).then(|| *held.select_nth_unstable(k).1);
        held.truncate(k);
        dropped
    };
    for entry in entries {
        if first_dropped.is_none_or(|dropped| entry < dropped) {
            held.push(entry);
            if held.len() > k.saturating_mul(2) {
                first_dropped = shrink(&mut held);
            }
        }
    }
    shrink(&mut held);
    held
}
