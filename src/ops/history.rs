//! A request's tokens so far, and how often each is in the penalties' window.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::sample::MAX_COLUMNS;

/// Tokens come and go only at its end, so the counts of one step need only slide for the next.
#[derive(Default)]
pub(crate) struct History {
    tokens: Vec<u32>,
    /// Empty until the CPU draws with penalties.
    counts: Mutex<Arc<Counts>>,
}

#[derive(Clone, Default)]
pub(crate) struct Counts {
    window: Range<usize>,
    prompt: usize,
    /// By a chunk's first token. A count after the prompt is positive. A token that is only in the
    /// prompt has its count there, negated.
    pub chunks: BTreeMap<u32, [i32; 32]>,
    /// The negated count in the prompt of each token that is after it too.
    hidden: BTreeMap<u32, i32>,
}

impl History {
    pub fn new(tokens: &[u32]) -> Arc<Self> {
        Arc::new(Self { tokens: tokens.to_vec(), counts: Mutex::default() })
    }

    pub fn extend(&mut self, tokens: &[u32]) {
        self.tokens.extend_from_slice(tokens);
    }

    pub fn truncate(&mut self, length: usize) {
        let counts = self.counts.get_mut().unwrap_or_else(PoisonError::into_inner);
        let Range { start, end } = counts.window;
        if length <= start {
            *counts = Arc::default();
        } else if length < end {
            Arc::make_mut(counts).slide(&self.tokens, start..length);
        }
        self.tokens.truncate(length);
    }

    /// Of the last `window` tokens, where the first `prompt` of all are the prompt.
    pub fn counts(&self, window: usize, prompt: usize) -> Arc<Counts> {
        let (mut shared, window) = (self.lock(), self.len() - window..self.len());
        let known = shared.window.clone();
        if shared.prompt != prompt || known.is_empty() || window.start >= known.end {
            let window = window.start..window.start;
            *shared = Arc::new(Counts { window, prompt, ..Counts::default() });
        }
        if shared.window != window {
            Arc::make_mut(&mut shared).slide(&self.tokens, window);
        }
        shared.clone()
    }

    fn lock(&self) -> MutexGuard<'_, Arc<Counts>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Counts {
    /// The two windows meet.
    fn slide(&mut self, tokens: &[u32], to: Range<usize>) {
        let from = std::mem::replace(&mut self.window, to.clone());
        let joining = (to.start..from.start).chain(from.end..to.end).map(|place| (place, 1));
        let leaving = (from.start..to.start).chain(to.end..from.end).map(|place| (place, -1));
        for (place, change) in joining.chain(leaving) {
            if u64::from(tokens[place]) < MAX_COLUMNS {
                self.change(tokens[place], place < self.prompt, change);
            }
        }
    }

    fn change(&mut self, token: u32, is_prompt: bool, change: i32) {
        let chunk = self.chunks.entry(token & !31).or_default();
        let count = &mut chunk[token as usize % 32];
        let (mut in_prompt, mut after) = match *count {
            ..=0 => (*count, 0),
            after => (self.hidden.remove(&token).unwrap_or(0), after),
        };
        if is_prompt {
            in_prompt -= change;
        } else {
            after += change;
        }
        *count = if after > 0 { after } else { in_prompt };
        if after > 0 && in_prompt < 0 {
            self.hidden.insert(token, in_prompt);
        }
        if change < 0 && *chunk == [0; 32] {
            self.chunks.remove(&(token & !31));
        }
    }
}

impl Deref for History {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.tokens
    }
}

impl Clone for History {
    fn clone(&self) -> Self {
        Self { tokens: self.tokens.clone(), counts: Mutex::new(self.lock().clone()) }
    }
}

impl PartialEq for History {
    fn eq(&self, other: &Self) -> bool {
        self.tokens == other.tokens
    }
}

impl fmt::Debug for History {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tokens.fmt(formatter)
    }
}

#[test]
fn counts_that_slide_equal_a_recount() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let (mut history, mut window, mut prompt) = (History::default(), 1, 0);
        for step in 0..40 {
            if step % 13 == 0 {
                (window, prompt) = (rng.usize(1..50), rng.choice([prompt, step + 9]).unwrap());
            }
            if rng.u8(..4) == 0 {
                history.truncate(history.len().saturating_sub(rng.usize(..7)));
            }
            for _ in 0..rng.usize(..4) {
                history.extend(&[rng.choice([0, 1, 70, !0]).unwrap()]);
            }
            let first = history.len().saturating_sub(window);
            let counts = history.counts(history.len() - first, prompt);
            for token in [0, 1, 70] {
                let places = (first..history.len()).filter(|&place| history[place] == token);
                let (early, late): (Vec<_>, Vec<_>) = places.partition(|&place| place < prompt);
                let expected =
                    if late.is_empty() { -(early.len() as i32) } else { late.len() as i32 };
                let chunk = counts.chunks.get(&(token & !31));
                assert_eq!(chunk.map_or(0, |chunk| chunk[token as usize % 32]), expected);
            }
            assert!(counts.chunks.iter().all(|(&first, chunk)| first < 70 && *chunk != [0; 32]));
        }
    }
}
