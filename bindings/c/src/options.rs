//! Shapes, and what operations are prepared for.

use wavepick::{
    AttentionShape, HeadOptions, SamplerOptions, Shape, Shard, SlotCapacity, TopK, WeightShape,
};

use crate::enums::{self, wavepick_bool};
use crate::error::{Result, invalid};
use crate::request::{sampling, wavepick_request};

/// A matrix. Everything counts elements.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_shape {
    pub rows: usize,
    pub columns: usize,
    /// From one row to the next. 0 is for no gap.
    pub stride: usize,
}

/// A matrix of weights as a GGUF file holds it, with a row for each token.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_weight_shape {
    /// A wavepick_block_format.
    pub format: u32,
    pub rows: usize,
    pub width: usize,
}

/// Queries and output are tokens x heads x width floats, and the ring is capacity x width.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_attention_shape {
    pub tokens: usize,
    pub heads: usize,
    pub width: usize,
    pub capacity: usize,
}

/// One part of a vocabulary that is split over several devices. All 0 is for a whole one.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(C)]
pub struct wavepick_shard {
    /// Column c of the logits is token first_token + c. Columns past the vocabulary are padding.
    pub first_token: usize,
    pub vocabulary: usize,
    /// How many share the vocabulary, up to 256.
    pub shards: usize,
    /// For WAVEPICK_EXCHANGE_LOGITS, the most tokens that any has. 0 is for an even split.
    pub widest: usize,
    /// For sampling, a wavepick_exchange.
    pub exchange: u32,
}

/// By default, the indices of the k largest values, best first. Argmax is k = 1.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_top_k_options {
    pub struct_size: usize,
    pub k: usize,
    pub smallest: wavepick_bool,
    /// By ascending index instead of by rank.
    pub index_order: wavepick_bool,
    /// In whatever order is fastest.
    pub any_order: wavepick_bool,
    /// Also writes the entries' values.
    pub values: wavepick_bool,
    /// Unless it is 0, also writes each row's maximum and log-sum-exp at this temperature.
    pub log_sum_exp_temperature: f32,
    /// Unless it is 0, writes each index as its place in a cache, through the buffers' page table.
    pub paged: usize,
    /// With a shard, each call or binding is one step, which the buffers' record and gathered choose.
    pub shard: wavepick_shard,
}

/// The stages of a prepared sampler. By default it takes any temperature, filters and order, and
/// each step advances its slots.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_sampler_options {
    pub struct_size: usize,
    /// Unless it is 0, every row is greedy or has a top-k of at most this.
    pub promise_top_k: usize,
    /// With log_probs, the most best tokens that a request asks for.
    pub most_best: usize,
    /// Every row is greedy, or has top-k, top-p and min-p off.
    pub promise_no_filters: wavepick_bool,
    pub slot_map: wavepick_bool,
    pub masks: wavepick_bool,
    /// Requests may have bias, penalties and min_tokens.
    pub bias_and_penalties: wavepick_bool,
    pub log_probs: wavepick_bool,
    pub count_kept: wavepick_bool,
    /// Steps leave their slots as they are.
    pub unchained: wavepick_bool,
    /// Consecutive rows of one slot are a sequence with drafts.
    pub verify: wavepick_bool,
    /// The results' tokens are int64_t, in arrays that start a multiple of 8 bytes in.
    pub i64_tokens: wavepick_bool,
    /// Requests may have a logit scale and a soft cap.
    pub transforms: wavepick_bool,
    /// The same, with a guidance scale too. The buffers then have unconditional logits.
    pub guidance: wavepick_bool,
    /// Requests may have DRY, no-repeat-ngram, and banned and stop sequences, and bias and penalties.
    pub history_rules: wavepick_bool,
    /// Requests may have top-n-sigma, typical-p, XTC, the cutoffs, min-keep and the adaptive draws.
    pub extra_samplers: wavepick_bool,
    /// Unless it is null, adds the stages that this request needs.
    pub stages_for: *const wavepick_request,
    /// The buffers have a row map.
    pub row_map: wavepick_bool,
    /// They have a token map. The largest shape then counts the tokens of the vocabulary.
    pub token_map: wavepick_bool,
    /// With verify, the drafts are trees, and the buffers have their parents.
    pub trees: wavepick_bool,
    /// With verify and no trees, the buffers have the drafts' probabilities, for rejection sampling.
    pub draft_probs: wavepick_bool,
    /// With a shard, each binding is one step, which the buffers' record and gathered choose.
    pub shard: wavepick_shard,
}

/// What an output head takes, and how it multiplies.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_head_options {
    pub struct_size: usize,
    /// The wavepick_element of the hidden states in a device's buffer.
    pub hidden: u32,
    /// A wavepick_products. A device with no matrix instructions takes vectors.
    pub products: u32,
}

/// How long a request's lists can be in a slot.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_slot_capacity {
    pub struct_size: usize,
    /// The widest window and the most tokens that you roll back, or else the longest text.
    pub history: usize,
    pub bias: usize,
    pub stop_tokens: usize,
    /// The tokens of DRY's breakers and of all sequences, and one between each two sequences.
    pub sequences: usize,
}

growable! {
    wavepick_top_k_options: log_sum_exp_temperature,
    wavepick_sampler_options: stages_for,
    wavepick_head_options: products,
    wavepick_slot_capacity: stop_tokens
}

impl From<wavepick_shape> for Shape {
    fn from(wavepick_shape { rows, columns, stride }: wavepick_shape) -> Self {
        Self::new(rows, columns).with_stride(if stride == 0 { columns } else { stride })
    }
}

impl wavepick_shard {
    pub fn get(self) -> Shard {
        let shard = Shard::new(self.first_token, self.vocabulary, self.shards);
        if self.widest == 0 { shard } else { shard.widest(self.widest) }
    }

    pub fn if_split(self) -> Option<Shard> {
        (self != Self::default()).then(|| self.get())
    }
}

impl wavepick_weight_shape {
    pub fn get(self) -> Result<WeightShape> {
        Ok(WeightShape::new(enums::format(self.format)?, self.rows, self.width))
    }
}

impl wavepick_head_options {
    pub fn get(self) -> Result<HeadOptions> {
        let hidden = enums::element(self.hidden)?;
        Ok(HeadOptions::new().hidden(hidden).products(enums::products(self.products)?))
    }
}

impl From<wavepick_attention_shape> for AttentionShape {
    fn from(shape: wavepick_attention_shape) -> Self {
        Self::new(shape.tokens, shape.heads, shape.width, shape.capacity)
    }
}

impl From<wavepick_top_k_options> for TopK {
    fn from(given: wavepick_top_k_options) -> Self {
        let options = Self::new(given.k)
            .smallest(given.smallest != 0)
            .index_order(given.index_order != 0)
            .any_order(given.any_order != 0)
            .values(given.values != 0)
            .paged(given.paged != 0);
        match given.log_sum_exp_temperature {
            0.0 => options,
            temperature => options.log_sum_exp(temperature),
        }
    }
}

impl wavepick_sampler_options {
    /// # Safety
    ///
    /// By the header's contract.
    pub unsafe fn get(self) -> Result<SamplerOptions> {
        let options = SamplerOptions::new()
            .slot_map(self.slot_map != 0)
            .masks(self.masks != 0)
            .bias_and_penalties(self.bias_and_penalties != 0)
            .transforms(self.transforms != 0)
            .guidance(self.guidance != 0)
            .history_rules(self.history_rules != 0)
            .extra_samplers(self.extra_samplers != 0)
            .count_kept(self.count_kept != 0)
            .chain(self.unchained == 0)
            .verify(self.verify != 0)
            .row_map(self.row_map != 0)
            .token_map(self.token_map != 0)
            .trees(self.trees != 0)
            .draft_probs(self.draft_probs != 0)
            .i64_tokens(self.i64_tokens != 0);
        let options = match (self.promise_top_k, self.promise_no_filters) {
            (0, 0) => options,
            (0, _) => options.promise_no_filters(),
            (most, 0) => options.promise_top_k(most),
            (most, _) => return Err(invalid("promise_top_k", most, "0 beside promise_no_filters")),
        };
        let options = match (self.log_probs, self.most_best) {
            (0, 0) => options,
            (0, most) => return Err(invalid("most_best", most, "0 without log_probs")),
            (_, most) => options.log_probs(most),
        };
        let options = match self.shard.if_split() {
            None => options,
            Some(shard) => options.shard(shard, enums::exchange(self.shard.exchange)?),
        };
        // SAFETY: By this function's contract.
        match unsafe { self.stages_for.as_ref() } {
            None => Ok(options),
            request => Ok(options.with_stages_for(sampling(request)?)),
        }
    }
}

impl From<wavepick_slot_capacity> for SlotCapacity {
    fn from(given: wavepick_slot_capacity) -> Self {
        Self::new()
            .history(given.history)
            .bias(given.bias)
            .stop_tokens(given.stop_tokens)
            .sequences(given.sequences)
    }
}
