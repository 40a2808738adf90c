//! What a sampler is prepared for.

use crate::error::{Result, at_most};
use crate::{Exchange, Shape, Shard};

/// Keeps a row's total mass under 2⁶¹.
pub(super) const MAX_COLUMNS: u64 = 1 << 20;

pub(crate) fn validate_shape(shape: &Shape) -> Result<()> {
    at_most("columns", shape.columns as u64, MAX_COLUMNS, "the longest row to sample from")?;
    shape.validate()
}

/// What a prepared sampler can do. The default takes any temperature, top-k, top-p, min-p and order, and each
/// step advances its slots.
///
/// Settings live on the device, so the host cannot see which stages a batch needs. A promise
/// may leave some out, and the other options add them. The default needs none to be fast. None but
/// [`draft_probs`](Self::draft_probs) changes a token: a row that needs a
/// missing stage gets [`Status::BROKEN_PROMISE`](crate::Status::BROKEN_PROMISE).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SamplerOptions {
    pub(crate) promise: Promise,
    pub(crate) slot_map: bool,
    pub(crate) masks: bool,
    pub(crate) bias_and_penalties: bool,
    pub(crate) transforms: bool,
    pub(crate) guidance: bool,
    pub(crate) history_rules: bool,
    pub(crate) extra_samplers: bool,
    pub(crate) log_probs: Option<usize>,
    pub(crate) count_kept: bool,
    pub(crate) chain: bool,
    pub(crate) verify: bool,
    pub(crate) i64_tokens: bool,
    pub(crate) row_map: bool,
    pub(crate) token_map: bool,
    pub(crate) trees: bool,
    pub(crate) draft_probs: bool,
    pub(crate) shard: Option<(Shard, Exchange)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Promise {
    Nothing,
    TopK(usize),
    NoFilters,
}

impl Default for SamplerOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl SamplerOptions {
    /// The default options.
    pub fn new() -> Self {
        Self {
            promise: Promise::Nothing,
            slot_map: false,
            masks: false,
            bias_and_penalties: false,
            transforms: false,
            guidance: false,
            history_rules: false,
            extra_samplers: false,
            log_probs: None,
            count_kept: false,
            chain: true,
            verify: false,
            i64_tokens: false,
            row_map: false,
            token_map: false,
            trees: false,
            draft_probs: false,
            shard: None,
        }
    }

    /// Promises that every row is greedy, or has a top-k of at most `most`. Up to 256, the
    /// sampler is quicker to prepare.
    #[must_use]
    pub fn promise_top_k(self, most: usize) -> Self {
        Self { promise: Promise::TopK(most), ..self }
    }

    /// Promises that every row is greedy, or has top-k, top-p and min-p off. It replaces a top-k
    /// promise, and the sampler is quicker to prepare.
    #[must_use]
    pub fn promise_no_filters(self) -> Self {
        Self { promise: Promise::NoFilters, ..self }
    }

    /// The logits are one shard of a split vocabulary, with the columns of the shape that is prepared. Each
    /// binding is then one step: `SamplerBuffers::offer`, `weigh` or `merge`.
    ///
    /// Masks, requests, drafts and results are in the whole vocabulary's ids. Every shard has the same options
    /// but for its first token, and the same requests, with their seeds.
    #[must_use]
    pub fn shard(self, shard: Shard, exchange: Exchange) -> Self {
        Self { shard: Some((shard, exchange)), ..self }
    }

    /// Adds the stages that a request needs: bias and penalties, transforms, guidance, rules, the extra
    /// samplers and log-probabilities.
    #[must_use]
    pub fn with_stages_for(mut self, request: &crate::Sampling) -> Self {
        self.bias_and_penalties |= request.adjusts();
        self.transforms |= request.extras.transforms();
        self.guidance |= request.extras.is_guided();
        self.history_rules |= request.has_rules();
        self.extra_samplers |= request.is_ranged();
        self.log_probs = self.log_probs.max(request.log_probs.map(|(_, best)| best));
        self
    }

    setters! {
        /// Lets a binding have a map from rows to slots.
        pub fn slot_map(slot_map: bool);
        /// Lets a binding have grammar masks.
        pub fn masks(masks: bool);
        /// Lets requests have bias, penalties and `min_tokens`, for 33 more bits of scratch a token.
        pub fn bias_and_penalties(bias_and_penalties: bool);
        /// Lets requests have a logit scale and a soft cap, for a dispatch and 32 more bits of scratch a token.
        pub fn transforms(transforms: bool);
        /// The same, with a guidance scale too. Every binding then has unconditional logits.
        pub fn guidance(guidance: bool);
        /// Lets requests have DRY, no-repeat-ngram, and banned and stop sequences, for a dispatch more. It
        /// brings [`bias_and_penalties`](Self::bias_and_penalties) with it.
        pub fn history_rules(history_rules: bool);
        /// Lets requests have top-n-sigma, typical-p, XTC, the epsilon and eta cutoffs, min-keep and dynamic
        /// temperature. Unless the sampler verifies, they may also have mirostat or adaptive-p.
        pub fn extra_samplers(extra_samplers: bool);
        /// Lets requests ask for log-probabilities, with up to `most_best` best tokens, from 0 to 256.
        pub fn log_probs(most_best: usize);
        /// Also writes how many tokens each row kept, which makes a top-p without top-k slower.
        pub fn count_kept(count_kept: bool);
        /// On by default: each step appends its tokens to their slots' histories and advances their
        /// positions. Turn it off if the host counts the steps, and writes the slots before each.
        pub fn chain(chain: bool);
        /// Verifies drafts: consecutive rows that use one slot are a sequence, with a row for each of
        /// its draft tokens and one more. Every binding then has a slot map and drafts.
        pub fn verify(verify: bool);
        /// Writes the results' tokens as `i64`, as PyTorch has them, with -1 for none. Each array of
        /// them starts a multiple of 8 bytes into the results.
        pub fn i64_tokens(i64_tokens: bool);
        /// Every binding has a map from its rows to those of the logits. It costs what
        /// [`transforms`](Self::transforms) do, and nothing more beside them.
        pub fn row_map(row_map: bool);
        /// Every binding has a map from the logits' columns to tokens, for that and one more dispatch.
        /// The largest shape then counts the tokens of the vocabulary.
        pub fn token_map(token_map: bool);
        /// With [`verify`](Self::verify), the drafts are trees, and every binding has their parents.
        pub fn trees(trees: bool);
        /// With [`verify`](Self::verify) and no trees, every binding has the drafts' probabilities, for
        /// rejection sampling. It takes a dispatch and a word of scratch a token, and finds each
        /// row's exact cutoff, as [`count_kept`](Self::count_kept) does.
        pub fn draft_probs(draft_probs: bool);
    }

    pub(crate) fn adjusts(&self) -> bool {
        self.bias_and_penalties || self.history_rules
    }

    pub(crate) fn has_transforms(&self) -> bool {
        self.transforms || self.guidance
    }

    pub(crate) fn remaps(&self) -> bool {
        self.row_map || self.token_map
    }

    /// Whether `sample/transform` leaves each row in scratch.
    pub(crate) fn copies_rows(&self) -> bool {
        self.has_transforms() || self.remaps()
    }

    #[cfg(has_gpu)]
    pub(crate) fn validate(&self) -> Result<()> {
        if self.trees && !self.verify {
            return Err(crate::Error::invalid("trees", "on", "off without verify"));
        }
        if self.draft_probs && (self.trees || !self.verify) {
            return Err(crate::Error::invalid(
                "draft_probs",
                "on",
                "off with trees, or without verify",
            ));
        }
        if self.promise == Promise::TopK(0) {
            return Err(crate::Error::invalid("promise_top_k", 0, "at least 1"));
        }
        if self.extra_samplers && self.promise == Promise::NoFilters {
            return Err(crate::Error::invalid(
                "extra_samplers",
                "on",
                "off under promise_no_filters",
            ));
        }
        super::sampling::validate_best(self.log_probs.unwrap_or(0))
    }
}
