//! Where the sampler's outputs lie in its one result buffer, and how the host reads them.

use super::params::Params;
use crate::ops::top_k::unless_none;
use crate::{Candidate, Draw, NONE, SamplerOptions, Status, Verified};

/// The first word of each array. Each has room for all the rows that the sampler was prepared for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResultLayout {
    statuses: u64,
    kept: Option<u64>,
    accepted: Option<u64>,
    next: Option<u64>,
    log_probs: Option<u64>,
    /// Tokens, logits and log-probabilities, with `most_best` entries a row.
    best: [u64; 3],
    most_best: usize,
    pub words: u64,
}

impl ResultLayout {
    pub fn new(rows: usize, options: &SamplerOptions) -> Self {
        let most_best = options.log_probs.unwrap_or(0);
        let mut words = rows as u64;
        let mut array = |width: usize| {
            let start = words;
            words += rows as u64 * width as u64;
            start
        };
        Self {
            statuses: array(1),
            kept: options.count_kept.then(|| array(1)),
            accepted: options.verify.then(|| array(1)),
            next: options.verify.then(|| array(1)),
            log_probs: options.log_probs.map(|_| array(1)),
            best: [(); 3].map(|()| array(most_best)),
            most_best,
            words,
        }
    }

    /// The layout for kernels, when the results start at word `at` of a binding that holds them.
    pub fn params(&self, at: u32) -> Params {
        let place = |array: Option<u64>| array.map_or(NONE, |offset| at + offset as u32);
        let [best_tokens_at, best_logits_at, best_log_probs_at] = self.best.map(Some).map(place);
        Params {
            tokens_at: at,
            statuses_at: place(Some(self.statuses)),
            kept_at: place(self.kept),
            accepted_at: place(self.accepted),
            next_at: place(self.next),
            log_probs_at: place(self.log_probs),
            best_tokens_at,
            best_logits_at,
            best_log_probs_at,
            most_best: self.most_best as u32,
            ..Params::default()
        }
    }

    pub fn draw(&self, words: &[u32], row: usize) -> Draw {
        let entry = |array: u64| words[array as usize + row];
        let candidate = |place: usize| {
            let [token, logit, log_prob] = self.best.map(|array| words[array as usize + place]);
            let [logit, log_prob] = [logit, log_prob].map(f32::from_bits);
            Some(Candidate { token: unless_none(token)?, logit, log_prob })
        };
        Draw {
            token: unless_none(entry(0)),
            status: Status::from_bits(entry(self.statuses)),
            kept: self.kept.map(entry),
            log_prob: self.log_probs.map(entry).and_then(unless_none).map(f32::from_bits),
            best: (row * self.most_best..).take(self.most_best).map_while(candidate).collect(),
        }
    }

    /// The sequences that start in the first `rows` rows, or `None` if the sampler verifies none.
    pub fn verified(&self, words: &[u32], rows: usize) -> Option<Vec<Verified>> {
        let counts = &words[self.accepted? as usize..][..rows];
        let sequence = |(first, &accepted): (usize, &u32)| {
            let accepted = unless_none(accepted)? as usize;
            let draws = (first..rows).take(accepted + 1).map(|row| self.draw(words, row));
            Some(Verified { accepted, draws: draws.collect() })
        };
        Some(counts.iter().enumerate().filter_map(sequence).collect())
    }
}
