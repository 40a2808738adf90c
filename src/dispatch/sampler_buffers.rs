//! The caller's buffers for the sampler.

use super::Gpu;
#[cfg(doc)]
use super::PreparedSampler;
use super::shard::Exchanged;
use super::slots::Slots;
use crate::ops::{maps::Maps, masks::Masks};
#[cfg(doc)]
use crate::{NONE, SamplerOptions};
use crate::{Shape, SlotCapacity};

/// The buffers of one sampling call.
#[derive(Clone, Debug)]
pub struct SamplerBuffers<Slice> {
    pub(super) logits: Slice,
    pub(super) shape: Shape,
    /// With their count.
    pub(super) slots: Option<(Slice, usize, SlotCapacity)>,
    pub(super) results: Slice,
    pub(super) scratch: Option<Slice>,
    pub(super) slot_map: Option<Slice>,
    pub(super) masks: Masks<Slice>,
    pub(super) drafts: Option<Slice>,
    pub(super) unconditional: Option<Slice>,
    pub(super) maps: Maps<Slice>,
    pub(super) parents: Option<Slice>,
    pub(super) draft_probs: Option<Slice>,
    pub(super) exchanged: Exchanged<Slice>,
}

impl<Slice> SamplerBuffers<Slice> {
    /// Row `r` uses slot `r`, and the results take [`PreparedSampler::result_bytes`].
    ///
    /// The results start with the tokens, as a `u32` a row. [`PreparedSampler::result_range`] says
    /// where each array lies.
    pub fn new<'a, G: Gpu<Slice<'a> = Slice>>(
        logits: Slice,
        shape: Shape,
        slots: &'a Slots<G>,
        results: Slice,
    ) -> Self {
        let slots = Some((G::slice(&slots.buffer, ..), slots.count(), slots.capacity));
        Self { slots, ..Self::without_slots(logits, shape, results) }
    }

    /// The same, for [`PreparedSampler::bind_arrays`].
    pub fn without_slots(logits: Slice, shape: Shape, results: Slice) -> Self {
        let (slots, scratch, slot_map, masks, drafts, unconditional) = Default::default();
        let (maps, parents, draft_probs, exchanged) = Default::default();
        Self {
            logits,
            shape,
            slots,
            results,
            scratch,
            slot_map,
            masks,
            drafts,
            unconditional,
            maps,
            parents,
            draft_probs,
            exchanged,
        }
    }

    setters! {
        /// Working memory of [`PreparedSampler::scratch_bytes`], from a multiple of 16 bytes.
        /// What it holds does not matter.
        pub fn scratch(scratch: Slice);
        /// A `u32` a row: the slot that it uses, or [`NONE`] for a row of padding. It
        /// needs [`SamplerOptions::slot_map`] or [`SamplerOptions::verify`].
        pub fn slot_map(slot_map: Slice);
        /// For [`SamplerOptions::verify`], a `u32` a row: the draft token that its draw must match.
        /// The entry of a sequence's last row is ignored, and that of the batch's may be left out.
        pub fn drafts(drafts: Slice);
        /// For [`SamplerOptions::guidance`], the logits that the model gives without its condition. They have
        /// the type and the shape of the others, and may lie in the same buffer.
        pub fn unconditional(unconditional: Slice);
        /// For [`SamplerOptions::trees`], a `u32` beside each entry of the drafts: the number of the
        /// earlier token of its sequence that it follows, or [`NONE`] if it follows the text.
        pub fn parents(parents: Slice);
        /// For [`SamplerOptions::draft_probs`], a dense row of `f32` for each row: the probability of
        /// every token in what its entry of the drafts was drawn from. A sequence's last is not read.
        pub fn draft_probs(draft_probs: Slice);
    }

    /// Grammar masks, as for [`Logits::masks`](crate::Logits::masks). They need
    /// [`SamplerOptions::masks`].
    #[must_use]
    pub fn masks(mut self, words: Slice, shape: Shape) -> Self {
        self.masks.bits = Some((words, shape));
        self
    }

    /// A `u32` a row: which of the masks it uses, or [`NONE`].
    #[must_use]
    pub fn mask_map(mut self, map: Slice) -> Self {
        self.masks.map = Some(map);
        self
    }

    /// For [`SamplerOptions::row_map`]: the batch has so many rows, each with a `u32` that names its
    /// row of the logits. All else that has an entry a row goes by the batch's.
    #[must_use]
    pub fn row_map(mut self, map: Slice, rows: usize) -> Self {
        self.maps.rows = Some((map, rows));
        self
    }

    /// For [`SamplerOptions::token_map`], a `u32` a column: the token that it stands for, as for
    /// [`Logits::token_map`](crate::Logits::token_map).
    #[must_use]
    pub fn token_map(mut self, map: Slice, vocabulary: usize) -> Self {
        self.maps.tokens = Some((map, vocabulary));
        self
    }

    /// For [`SamplerOptions::shard`], the first step. It writes the shard's record, of
    /// [`PreparedSampler::record_bytes`], and leaves the slots and the results as they are.
    #[must_use]
    pub fn offer(self, record: Slice) -> Self {
        Self { exchanged: Exchanged { record: Some(record), gathered: None }, ..self }
    }

    /// With [`Exchange::Masses`](crate::Exchange::Masses), the step between the two gathers. It reads the same
    /// logits again, and adds to the record that [`offer`](Self::offer) wrote.
    #[must_use]
    pub fn weigh(self, record: Slice, gathered: Slice) -> Self {
        Self { exchanged: Exchanged { record: Some(record), gathered: Some(gathered) }, ..self }
    }

    /// The last step. From every shard's record, one after another, it writes the results and advances
    /// the slots. It reads no logits.
    #[must_use]
    pub fn merge(self, gathered: Slice) -> Self {
        Self { exchanged: Exchanged { record: None, gathered: Some(gathered) }, ..self }
    }
}
