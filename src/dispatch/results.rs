//! Where the sampler's outputs lie in its one result buffer, and how the host reads them.

use std::ops::Range;

use crate::kernel::Params;
use crate::ops::top_k::unless_none;
use crate::{Candidate, Draw, NONE, SamplerOptions, Status, Verified};
use ResultArray::*;

/// One of the arrays of 32-bit words in the sampler's results. Each has a word for each row, but
/// for those of the best tokens, which have as many as [`SamplerOptions::log_probs`] allows.
///
/// A token or a float that is not there is [`NONE`], which as an `f32` is a NaN. With
/// [`SamplerOptions::i64_tokens`], a token takes two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResultArray {
    /// The tokens. They come first.
    Tokens,
    /// The [`Status`] bits.
    Statuses,
    /// With [`SamplerOptions::count_kept`], how many tokens passed the filters.
    Kept,
    /// With [`SamplerOptions::verify`], how many drafts a sequence accepted, at its first row.
    /// Other rows have [`NONE`].
    Accepted,
    /// At the same rows, the token that follows the accepted drafts.
    NextTokens,
    /// With [`SamplerOptions::log_probs`], the token's log-probability, as an `f32`.
    LogProbs,
    /// The best tokens, best first.
    BestTokens,
    /// Their logits, as `f32`.
    BestLogits,
    /// Their log-probabilities, as `f32`.
    BestLogProbs,
    /// With [`SamplerOptions::extra_samplers`], the [state](crate::Sampling::state) after the draw, as an `f32`.
    States,
    /// With [`SamplerOptions::trees`], the numbers of a sequence's accepted tokens in its draft, in
    /// turn from its first row. Other rows have [`NONE`].
    Paths,
}

impl ResultArray {
    const ALL: [Self; Paths as usize + 1] = [
        Tokens,
        Statuses,
        Kept,
        Accepted,
        NextTokens,
        LogProbs,
        BestTokens,
        BestLogits,
        BestLogProbs,
        States,
        Paths,
    ];

    fn words_each(self, i64_tokens: bool) -> usize {
        1 + usize::from(i64_tokens && matches!(self, Tokens | NextTokens | BestTokens))
    }
}

/// The words of each array that the options ask for, in the order that they are declared.
#[derive(Clone, Debug)]
pub(crate) struct ResultLayout {
    arrays: [Option<Range<u64>>; ResultArray::ALL.len()],
    most_best: usize,
    i64_tokens: bool,
}

impl ResultLayout {
    pub fn new(rows: usize, options: &SamplerOptions) -> Self {
        let (one, best) = (Some(1), options.log_probs);
        let (kept, verified) = (options.count_kept.then_some(1), options.verify.then_some(1));
        let (states, paths) = (options.extra_samplers.then_some(1), options.trees.then_some(1));
        let widths =
            [one, one, kept, verified, verified, best.and(one), best, best, best, states, paths];
        let (mut end, i64_tokens) = (0_u64, options.i64_tokens);
        let arrays = ResultArray::ALL.map(|array| {
            let (width, words) = (widths[array as usize]?, array.words_each(i64_tokens) as u64);
            let start = end.next_multiple_of(words);
            end = start + rows as u64 * width as u64 * words;
            Some(start..end)
        });
        Self { arrays, most_best: best.unwrap_or(0), i64_tokens }
    }

    pub fn words(&self) -> u64 {
        self.arrays.iter().flatten().last().map_or(0, |words| words.end)
    }

    pub fn words_of(&self, array: ResultArray) -> Option<Range<u64>> {
        self.arrays[array as usize].clone()
    }

    /// The layout for kernels, when the results start at word `at` of a binding that holds them.
    pub fn params(&self, at: u32) -> Params {
        let place = |array| self.words_of(array).map_or(NONE, |words| at + words.start as u32);
        Params {
            tokens_at: place(Tokens),
            statuses_at: place(Statuses),
            kept_at: place(Kept),
            accepted_at: place(Accepted),
            next_at: place(NextTokens),
            states_at: place(States),
            paths_at: place(Paths),
            log_probs_at: place(LogProbs),
            best_tokens_at: place(BestTokens),
            best_logits_at: place(BestLogits),
            best_log_probs_at: place(BestLogProbs),
            most_best: self.most_best as u32,
            wide_ids: self.i64_tokens.into(),
            ..Params::default()
        }
    }

    fn entry(&self, words: &[u32], array: ResultArray, place: usize) -> Option<u32> {
        Some(
            words[self.words_of(array)?.start as usize + place * array.words_each(self.i64_tokens)],
        )
    }

    pub fn draw(&self, words: &[u32], row: usize) -> Draw {
        let present = |array, place| self.entry(words, array, place).and_then(unless_none);
        let float = |array, place| present(array, place).map(f32::from_bits);
        let candidate = |place: usize| {
            let (logit, log_prob) = (float(BestLogits, place)?, float(BestLogProbs, place)?);
            Some(Candidate { token: present(BestTokens, place)?, logit, log_prob })
        };
        Draw {
            token: present(Tokens, row),
            status: self.entry(words, Statuses, row).map(Status::from_bits).unwrap_or_default(),
            kept: self.entry(words, Kept, row),
            log_prob: float(LogProbs, row),
            best: (row * self.most_best..).take(self.most_best).map_while(candidate).collect(),
            state: float(States, row),
        }
    }

    /// The sequences that start in the first `rows` rows, or `None` if the sampler verifies none.
    pub fn verified(&self, words: &[u32], rows: usize) -> Option<Vec<Verified>> {
        let counts = &words[self.words_of(Accepted)?.start as usize..][..rows];
        let sequence = |(first, &accepted): (usize, &u32)| {
            let accepted = unless_none(accepted)? as usize;
            let node = |step| self.entry(words, Paths, first + step).unwrap_or(step as u32);
            let path = Vec::from_iter((0..accepted.min(rows - first)).map(node));
            let later = path.iter().map(|&node| (first + 1).saturating_add(node as usize));
            let draws = [first].into_iter().chain(later).filter(|&row| row < rows);
            Some(Verified {
                accepted,
                draws: draws.map(|row| self.draw(words, row)).collect(),
                path,
            })
        };
        Some(counts.iter().enumerate().filter_map(sequence).collect())
    }
}
