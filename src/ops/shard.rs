//! One part of a vocabulary that is split over several devices.

use std::ops::Range;

use super::sample::MAX_COLUMNS;
use crate::error::{Error, Result, at_most};
use crate::{SamplerOptions, Shape, TopK};

/// One workgroup gives each shard a thread.
pub(crate) const MAX_SHARDS: usize = 256;
/// A merge has a thread for each entry that the shards offer, in one dimension of its grid.
const MAX_OFFERED: u64 = 1 << 23;
const MAX_RANKED_VOCABULARY: u64 = 1 << 28;

/// One part of a vocabulary that is split over several devices.
///
/// Each shard *offers* a small record for each row, the engine gathers those with its own collective, and a
/// *merge* gives every shard the answer of the unsplit row. Its own methods do that on the CPU. For a GPU, see
/// [`SamplerOptions::shard`] and `Context::prepare_shard_top_k`.
///
/// Column `c` of its logits is token `first_token + c`. Columns past the vocabulary are padding, and are
/// never read. Shards may be uneven or empty, and be gathered in any order.
///
/// ```
/// use wavepick::{Exchange, Picker, Sampling, Shard};
///
/// let (row, request) = ([0.5, 3.0, -1.0, 2.0, 2.5_f32], Sampling::new().top_k(3).seed(7));
/// let on = |tokens: std::ops::Range<usize>| {
///     Shard::new(tokens.start, row.len(), 2).sampling(&row[tokens], &request, Exchange::Candidates)
/// };
/// let (first, second) = (on(0..2)?, on(2..5)?);
/// let gathered = [first.offer()?, second.offer()?].concat();
/// assert_eq!(first.merge(&gathered)?, Picker::cpu().sample(&row, &request)?);
/// # Ok::<(), wavepick::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shard {
    pub(crate) first_token: usize,
    pub(crate) vocabulary: usize,
    pub(crate) shards: usize,
    pub(crate) widest: usize,
}

impl Shard {
    /// The shard that starts at `first_token`, of up to 256 that share a vocabulary.
    pub fn new(first_token: usize, vocabulary: usize, shards: usize) -> Self {
        Self { first_token, vocabulary, shards, widest: vocabulary.div_ceil(shards.max(1)) }
    }

    setters! {
        /// The most tokens that any shard has, which sizes the records of [`Exchange::Logits`](crate::Exchange::Logits).
        /// By default it is the vocabulary over the shards, rounded up.
        pub fn widest(tokens: usize);
    }

    /// Its tokens, where its logits have so many columns.
    pub(crate) fn tokens(&self, columns: usize) -> Range<usize> {
        let first = self.first_token.min(self.vocabulary);
        first..first + columns.min(self.vocabulary - first)
    }

    /// Its logits, without the padding.
    pub(crate) fn unpadded(&self, shape: Shape) -> Shape {
        Shape { columns: self.tokens(shape.columns).len(), ..shape }
    }

    fn validate(&self, most_tokens: u64) -> Result<()> {
        if self.shards == 0 {
            return Err(Error::invalid("shards", 0, "at least 1"));
        }
        at_most("shards", self.shards as u64, MAX_SHARDS as u64, "the most that share a row")?;
        at_most("vocabulary", self.vocabulary as u64, most_tokens, "the longest row")
    }

    pub(crate) fn validate_for_top_k(&self, options: &TopK) -> Result<()> {
        self.validate(MAX_RANKED_VOCABULARY)?;
        options.validate()?;
        refuse([("index_order", options.index_order), ("paged", options.paged)])?;
        let most = MAX_OFFERED / self.shards as u64;
        at_most("k", options.k as u64, most, "2²³ entries, over the shards")
    }

    pub(crate) fn validate_for_sampling(&self, options: &SamplerOptions) -> Result<()> {
        self.validate(MAX_COLUMNS)?;
        refuse([("token_map", options.token_map)])
    }
}

/// Refuses the first of these that is set.
pub(crate) fn refuse<const N: usize>(given: [(&'static str, bool); N]) -> Result<()> {
    match given.iter().find(|(_, is_set)| *is_set) {
        Some((name, _)) => Err(Error::invalid(name, "set", "left out where a vocabulary is split")),
        None => Ok(()),
    }
}

/// Checks that the shards' tokens make up the vocabulary. A device does so by itself, and gives a status.
pub(crate) fn validate_tiling(tokens: &[Range<usize>], vocabulary: usize) -> Result<()> {
    let mut sorted = Vec::from_iter(tokens.iter().filter(|own| !own.is_empty()).cloned());
    sorted.sort_unstable_by_key(|own| own.start);
    sorted.push(vocabulary..vocabulary);
    let mut end = 0;
    for own in sorted {
        if own.start != end {
            let fault = if own.start < end { "an overlap" } else { "a gap" };
            let value = format!("a list with {fault} at token {}", end.min(own.start));
            return Err(Error::invalid("shards", value, "a list that has each token once"));
        }
        end = own.end;
    }
    Ok(())
}
