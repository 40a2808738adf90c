//! The words that a shard sends. The layout is private, and never stored.
//!
//! A sampler's row has a header, and then either its logits or these: the offers, their raw logits, the best
//! tokens for log-probabilities, and the sums of the second round. A token is a logit and an id.
//! Top-k has one short header, and then its indices, values and log-sum-exps for all the rows.

use super::sample::Promise;
use super::sampling::MAX_BEST;
use crate::error::{Error, Result, at_most};
use crate::{ElementType, Exchange, SamplerOptions, Shard, TopK};

/// A hash of the call and of the row's settings, which the merge works out again.
pub(crate) const SENT_SETTINGS: usize = 0;
/// One of the request's lists and history.
pub(crate) const SENT_LISTS: usize = 1;
/// The shard's first token, and how many it has. Top-k's header ends with these.
pub(crate) const SENT_FIRST: usize = 2;
pub(crate) const SENT_TOKENS: usize = 3;
pub(crate) const TOP_K_HEADER: usize = 4;
/// The status of a row that this shard could not serve, or 0.
#[cfg(has_gpu)]
pub(crate) const SENT_REFUSAL: usize = 4;
pub(crate) const SENT_FLAGS: usize = 5;
/// Its best logit, and how many lie above −inf.
pub(crate) const SENT_TOP: usize = 6;
pub(crate) const SENT_FINITE: usize = 7;
/// The lengths of its two lists.
pub(crate) const SENT_OFFERS: usize = 8;
pub(crate) const SENT_BEST: usize = 9;
/// For log-probabilities, the distribution's best logit, and then the sum of its exponentials.
pub(crate) const SENT_EXP_SUM: usize = 10;
pub(crate) const SENT_HEADER: usize = 12;

pub(crate) const SAYS_NAN: u32 = 1;
/// The request is below its minimum length, and the shard has a token other than a stop token. The shards
/// without one then count for nothing.
pub(crate) const SAYS_OTHER: u32 = 2;
/// Its front is longer than its room.
pub(crate) const SAYS_PART: u32 = 4;
pub(crate) const SAYS_SUMS: u32 = 8;

/// The front of 2²⁰ tokens has under 15 in the mean, and more than this with a chance under 1e-19.
pub(crate) const LONGEST_FRONT: usize = 63;
/// For each number of the front's tokens that a token can be ahead of: a count, and a mass in three pieces.
pub(crate) const SUM_WORDS: usize = 4 * (LONGEST_FRONT + 1);

/// Raise it with any change here, so that two versions refuse each other's records.
const VERSION: usize = 1;

/// One word's share of a hash, which is a sum. No two words have the same share in one place.
pub(crate) fn mixed(word: u32, place: u32) -> u32 {
    let mut bits = word ^ place.wrapping_add(1).wrapping_mul(0x9E37_79B9);
    for factor in [0x85EB_CA6B, 0xC2B2_AE35_u32] {
        bits = (bits ^ bits >> 15).wrapping_mul(factor);
    }
    bits ^ bits >> 16
}

pub(crate) fn hash(words: impl IntoIterator<Item = u32>) -> u32 {
    words.into_iter().zip(0..).map(|(word, place)| mixed(word, place)).fold(0, u32::wrapping_add)
}

fn hash_of_call(shard: &Shard, rows: usize, more: &[usize]) -> u32 {
    let all = [VERSION, shard.vocabulary, shard.shards, rows];
    hash(all.iter().chain(more).map(|&number| number as u32))
}

/// A shard that lacks a stage refuses a row without saying so, and the others must not draw it.
fn hash_of_options(options: &SamplerOptions) -> u32 {
    let SamplerOptions {
        promise,
        slot_map,
        masks,
        bias_and_penalties,
        transforms,
        guidance,
        history_rules,
        extra_samplers,
        log_probs,
        count_kept,
        chain,
        verify,
        i64_tokens: _,
        row_map,
        token_map,
        trees,
        draft_probs,
        shard: _,
    } = *options;
    let promise = match promise {
        Promise::Nothing => [0, 0],
        Promise::TopK(most) => [1, u32::try_from(most).unwrap_or(u32::MAX)],
        Promise::NoFilters => [2, 0],
    };
    let stages = [
        slot_map,
        masks,
        bias_and_penalties,
        transforms,
        guidance,
        history_rules,
        extra_samplers,
        log_probs.is_some(),
        count_kept,
        chain,
        verify,
        row_map,
        token_map,
        trees,
        draft_probs,
    ];
    hash(promise.into_iter().chain(stages.map(u32::from)))
}

/// Where the parts of a sampler's record start, in words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pub shard: Shard,
    pub exchange: Exchange,
    /// The type that logits are sent in.
    pub element: ElementType,
    pub most_offers: usize,
    /// The raw logits end here. They are left out if nothing adjusts them, or asks for them.
    pub best: usize,
    pub sums: usize,
    pub words: usize,
    /// A hash of the options.
    options: u32,
}

impl Layout {
    /// For a shard with so many columns.
    pub fn new(
        (shard, exchange): (Shard, Exchange),
        element: ElementType,
        columns: usize,
        options: &SamplerOptions,
    ) -> Result<Self> {
        shard.validate_for_sampling(options)?;
        let promised = match options.promise {
            _ if options.extra_samplers || shard.vocabulary <= MAX_BEST => MAX_BEST,
            Promise::Nothing => MAX_BEST,
            Promise::TopK(most) => most.min(MAX_BEST),
            Promise::NoFilters => 1,
        };
        let weighs = exchange == Exchange::Masses;
        let most_offers = promised.max(if weighs { LONGEST_FRONT } else { 0 });
        let has_raws = options.log_probs.is_some() && options.adjusts();
        let best = SENT_HEADER + (2 + usize::from(has_raws)) * most_offers;
        let sums = best + 2 * options.log_probs.unwrap_or(0);
        let mut words = sums + if weighs { SUM_WORDS } else { 0 };
        let sends_own = exchange == Exchange::Logits && !options.copies_rows();
        let element = if sends_own { element } else { ElementType::F32 };
        if exchange == Exchange::Logits {
            let (tokens, widest) =
                (shard.tokens(columns).len(), shard.widest.min(shard.vocabulary));
            let reason = "the widest shard's tokens, which `widest` gives";
            at_most("columns", tokens as u64, widest as u64, reason)?;
            words = SENT_HEADER + (widest * element.bytes()).div_ceil(4);
        } else if options.draft_probs {
            return Err(Error::invalid("exchange", exchange, "logits, for rejection sampling"));
        }
        let (words, options) = (words.next_multiple_of(4), hash_of_options(options));
        Ok(Self { shard, exchange, element, most_offers, best, sums, words, options })
    }

    /// Where the offers' raw logits start, if they are sent.
    pub fn raws(&self) -> Option<usize> {
        Some(SENT_HEADER + 2 * self.most_offers).filter(|&start| start < self.best)
    }

    pub fn validate_weighing(&self) -> Result<()> {
        match self.exchange {
            Exchange::Masses => Ok(()),
            other => Err(Error::invalid("exchange", other, "masses, to weigh")),
        }
    }

    /// What every shard's call must have alike.
    pub fn agreed(&self, rows: usize) -> u32 {
        let Self { most_offers, best, sums, words, .. } = *self;
        let kinds = [self.exchange as usize, self.element as usize, self.options as usize];
        hash_of_call(&self.shard, rows, &[&kinds[..], &[most_offers, best, sums, words]].concat())
    }
}

/// The same for top-k's record of so many rows.
#[derive(Clone, Debug)]
pub(crate) struct TopKLayout {
    /// The entries that a shard offers for each row.
    pub k: usize,
    pub values: u64,
    pub log_sum_exp: u64,
    pub words: u64,
    pub agreed: u32,
}

impl TopKLayout {
    /// What a shard asks of its own columns.
    pub fn options(shard: &Shard, options: &TopK) -> TopK {
        TopK { k: options.k.min(shard.vocabulary), any_order: false, values: true, ..*options }
    }

    pub fn new(shard: &Shard, element: ElementType, rows: usize, options: &TopK) -> Self {
        let k = Self::options(shard, options).k;
        // A batch is refused long before this.
        let rows = rows.min(u32::MAX as usize);
        let entries = rows as u64 * k as u64;
        // Each part has a binding of its own, and a browser needs those 256 bytes apart.
        const GAP: u64 = 64;
        let values = TOP_K_HEADER as u64 + entries + GAP;
        let values_end = values + (entries * element.bytes() as u64).div_ceil(4);
        let log_sum_exp = values_end + GAP;
        let end = options.log_sum_exp.map_or(values_end, |_| log_sum_exp + 2 * rows as u64);
        let temperature = options.log_sum_exp.map_or(0, f32::to_bits) as usize;
        let own = [options.k, options.smallest.into(), element as usize, temperature];
        let agreed = hash_of_call(shard, rows, &own);
        Self { k, values, log_sum_exp, words: end.next_multiple_of(4), agreed }
    }
}
