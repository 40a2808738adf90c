//! The sampler on the caller's buffers.

use std::ops::Range;

use super::driver::Pass;
use super::gather::{self, Gather};
use super::launches::Part;
use super::operand::{Operand, check_optional};
use super::program::Program;
use super::results::{ResultArray, ResultLayout};
use super::shard::ShardSampler;
use super::{Context, Gpu, SamplerBuffers};
use crate::error::{Error, Result, at_most, holds};
use crate::kernel::{Params, Role};
use crate::ops::{maps::validate_vocabulary, sample::validate_shape};
use crate::plan;
use crate::wait::block_on;
use crate::{
    Draw, ElementType, NONE, SamplerOptions, SettingArrays, Shape, SlotCapacity, Verified,
};

/// Each row looks through the whole map for another that shares its slot, and verification has a
/// workgroup for each row in one dispatch.
pub(super) const MAX_STATEFUL_ROWS: usize = 65_535;

/// The sampler, ready for shapes up to a largest one.
#[derive(Clone, Debug)]
pub struct PreparedSampler<G: Gpu> {
    /// For a shard, its merge.
    program: Program<G>,
    shard: Option<ShardSampler<G>>,
    options: SamplerOptions,
    layout: ResultLayout,
    gather: Option<Gather<G>>,
}

impl<G: Gpu> Context<G> {
    /// Prepares the sampler for up to the rows and columns of `largest`, and tunes it for that
    /// shape. A row has at most 2²⁰ columns. A batch that is verified, or chained with a slot map,
    /// has at most 65,535 rows.
    pub fn prepare_sampler(
        &self,
        element: ElementType,
        largest: Shape,
        options: &SamplerOptions,
    ) -> Result<PreparedSampler<G>> {
        if options.token_map {
            validate_vocabulary(largest.columns)?;
        }
        validate_shape(&largest)?;
        options.validate()?;
        if options.verify || (options.chain && options.slot_map) {
            let reason = "the most in a batch that is verified, or chained with a slot map";
            at_most("rows", largest.rows as u64, MAX_STATEFUL_ROWS as u64, reason)?;
        }
        let layout = ResultLayout::new(largest.rows, options);
        let (shard, program) = match options.shard {
            Some(split) => ShardSampler::compile(self, element, largest, split, options)?,
            None => {
                let plan = plan::sample::plan(&largest, options, &self.limits.capabilities);
                (None, Program::compile(self, element, largest, plan)?)
            }
        };
        Ok(PreparedSampler { program, shard, options: options.clone(), layout, gather: None })
    }

    /// Prepares the sampler for [`SettingArrays`] in place of slots, with lists as wide as `widest`.
    ///
    /// It takes a dispatch more for each six arrays, and at least one, and two more with the options for
    /// transforms, rules or extra samplers. It has no slots to chain or map, and verifies no drafts.
    pub fn prepare_sampler_for_arrays(
        &self,
        element: ElementType,
        largest: Shape,
        options: &SamplerOptions,
        widest: SlotCapacity,
    ) -> Result<PreparedSampler<G>> {
        for (name, is_on) in [("slot_map", options.slot_map), ("verify", options.verify)] {
            if is_on {
                return Err(Error::invalid(name, "on", "off, as it needs slots"));
            }
        }
        let columns = options.shard.map_or(largest.columns, |(shard, _)| shard.vocabulary);
        let gather = Some(Gather::new(self, Shape { columns, ..largest }, options, widest)?);
        let sampler = self.prepare_sampler(element, largest, &options.clone().chain(false))?;
        Ok(PreparedSampler { gather, ..sampler })
    }
}

impl<G: Gpu> PreparedSampler<G> {
    /// The scratch that the largest shape needs. When it is 0, none has to be passed.
    pub fn scratch_bytes(&self) -> u64 {
        self.scratch_for(self.program.largest.rows)
    }

    fn scratch_for(&self, rows: usize) -> u64 {
        let gap = self.program.context.limits.binding_gap;
        let for_slots = self.gather.as_ref().map_or(0, |gather| gap + gather.scratch_bytes(rows));
        self.working_bytes(rows) + for_slots
    }

    fn working_bytes(&self, rows: usize) -> u64 {
        let programs = self.shard.iter().flat_map(|shard| &shard.programs).chain([&self.program]);
        programs.map(|program| program.scratch_bytes(rows)).fold(0, u64::max)
    }

    /// For [`SamplerOptions::shard`], the size of a shard's record of so many rows, which is a multiple of 16.
    /// The gathered records take that for each shard. Without a shard it is 0.
    pub fn record_bytes(&self, rows: usize) -> u64 {
        self.shard.as_ref().map_or(0, |shard| shard.record_bytes(rows))
    }

    /// The rows and the tokens that are sampled.
    fn batch(&self, buffers: &SamplerBuffers<G::Slice<'_>>) -> Shape {
        let batch = buffers.maps.batch(&buffers.shape);
        self.options.shard.map_or(batch, |(shard, _)| Shape::new(batch.rows, shard.vocabulary))
    }

    /// The size of the results, however many rows are bound.
    pub fn result_bytes(&self) -> u64 {
        4 * self.layout.words()
    }

    /// The bytes of the results that hold an array, or `None` if the options leave it out.
    ///
    /// It has room for the most rows that the sampler was prepared for, so it keeps its place as
    /// the batch changes.
    pub fn result_range(&self, array: ResultArray) -> Option<Range<u64>> {
        self.layout.words_of(array).map(|words| 4 * words.start..4 * words.end)
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &SamplerBuffers<G::Slice<'_>>) -> Result<G::Bound> {
        self.check(buffers)?;
        let (Some((slots, count, capacity)), None) = (buffers.slots, &self.gather) else {
            let requirement = "passed, to a sampler that was not prepared for arrays";
            let value = if buffers.slots.is_some() { "passed" } else { "missing" };
            return Err(Error::invalid("slots", value, requirement));
        };
        let (rows, is_mapped) = (self.batch(buffers).rows as u64, buffers.slot_map.is_some());
        // With a map, a row that names no slot still reads the first.
        holds("slots", count as u64, if is_mapped { rows.min(1) } else { rows }, "slots")?;
        let (count, words) = (if is_mapped { count as u64 } else { rows }, capacity.words() as u64);
        let slots = (Some(slots), Operand::whole(Role::Slots, count * words));
        self.program.context.driver.bind(&self.passes(buffers, slots, capacity, words)?)
    }

    /// The same for buffers [without slots](SamplerBuffers::without_slots), on a sampler from
    /// [`Context::prepare_sampler_for_arrays`].
    pub fn bind_arrays<'a>(
        &self,
        buffers: &SamplerBuffers<G::Slice<'a>>,
        arrays: &SettingArrays<G::Slice<'a>>,
    ) -> Result<G::Bound> {
        self.check(buffers)?;
        let (None, Some(gather)) = (buffers.slots, &self.gather) else {
            let requirement = "in place of slots, to a sampler that was prepared for arrays";
            return Err(Error::invalid("arrays", "passed", format!("passed only {requirement}")));
        };
        let (shape, scratch) = (&self.batch(buffers), &buffers.scratch);
        let capacity = gather.check(arrays, shape.rows)?;
        let passed = scratch.map_or(0, |slice| G::locate(slice).size);
        holds("scratch", passed, self.scratch_for(shape.rows), "bytes")?;
        let (words, working) = (gather::slot_words(&capacity), self.working_bytes(shape.rows) / 4);
        let first = working + self.program.context.limits.binding_gap / 4;
        let slots =
            (*scratch, Operand { first, ..Operand::whole(Role::Slots, shape.rows as u64 * words) });
        let results = (Some(buffers.results), Operand::whole(Role::Results, self.layout.words()));
        let written = [slots, results, (*scratch, Operand::whole(Role::Scratch, working))];
        let mut passes = gather.passes(arrays, shape, &capacity, &written)?;
        passes.extend(self.passes(buffers, slots, capacity, words)?);
        self.program.context.driver.bind(&passes)
    }

    fn passes<'p, 'a: 'p>(
        &'p self,
        buffers: &SamplerBuffers<G::Slice<'a>>,
        slots: (Option<G::Slice<'a>>, Operand),
        capacity: SlotCapacity,
        slot_words: u64,
    ) -> Result<Vec<Pass<'p, G>>> {
        let (SamplerBuffers { masks, maps, .. }, batch) = (buffers, self.batch(buffers));
        if batch.rows == 0 {
            return Ok(Vec::new());
        }
        let step = self.shard.as_ref().map(|shard| shard.step(&buffers.exchanged, batch));
        let program = step.as_ref().and_then(|step| step.program).unwrap_or(&self.program);
        let shape =
            &self.options.shard.map_or(buffers.shape, |(own, _)| own.unpadded(buffers.shape));
        let (rows, slot_count) = (batch.rows as u64, slots.1.width / slot_words);
        let laid_out = if maps.rows.is_some() { Operand::matrix } else { Operand::rows };
        let of_logits = |role| laid_out(role, shape, program.element);
        let mask_shape = masks.bits.map_or(Shape::new(0, 0), |(_, shape)| shape);
        let operands = vec![
            (Some(buffers.logits), of_logits(Role::Logits)),
            (buffers.scratch, program.scratch(buffers.scratch, batch.rows)?),
            slots,
            (Some(buffers.results), Operand::whole(Role::Results, self.layout.words())),
            (buffers.slot_map, Operand::whole(Role::SlotMap, rows)),
            (masks.bits.map(|(words, _)| words), Operand::whole(Role::Masks, mask_shape.extent())),
            (masks.map, Operand::whole(Role::MaskMap, rows)),
            (buffers.drafts, Operand::whole(Role::Drafts, rows - 1)),
            (buffers.unconditional, of_logits(Role::Unconditional)),
            (buffers.parents, Operand::whole(Role::Parents, rows - 1)),
            (buffers.draft_probs, Operand::dense(Role::DraftProbs, batch.columns as u64)),
            (maps.rows.map(|(map, _)| map), Operand::whole(Role::RowMap, rows)),
            (maps.tokens.map(|(map, _)| map), Operand::whole(Role::TokenMap, shape.columns as u64)),
        ];
        let params = |part: &Part| Params {
            // Two rows that are bound together fit one binding. A lone row never uses its stride.
            stride: shape.stride as u32,
            logit_rows: shape.rows as u32,
            logit_columns: shape.columns as u32,
            row_map_at: part.place(Role::RowMap),
            token_map_at: part.place(Role::TokenMap),
            parents_at: part.place(Role::Parents),
            draft_probs_at: part.place(Role::DraftProbs),
            slot_map_at: part.place(Role::SlotMap),
            // Masks of no words have no binding and are never read, but still ban every token.
            masks_at: part.place(Role::Masks).wrapping_add(mask_shape.offset as u32),
            mask_count: masks.bits.map_or(NONE, |(_, shape)| shape.rows as u32),
            mask_words: mask_shape.columns as u32,
            mask_stride: mask_shape.stride as u32,
            mask_map_at: part.place(Role::MaskMap),
            drafts_at: part.place(Role::Drafts),
            unconditional_at: part.place(Role::Unconditional),
            promised_top_k: plan::sample::promised_top_k(&self.options),
            chains: self.options.chain.into(),
            slot_words: slot_words as u32,
            ..capacity.params(
                part.place(Role::Slots),
                slot_count as usize,
                // A shard's own steps have no results, but go by their layout.
                self.layout
                    .params(Some(part.place(Role::Results)).filter(|&at| at != NONE).unwrap_or(0)),
            )
        };
        match step {
            Some(step) => step.passes(program, operands, params),
            None => program.passes(&[(batch, operands)], |_, part| params(part)),
        }
    }

    fn check(&self, buffers: &SamplerBuffers<G::Slice<'_>>) -> Result<()> {
        let SamplerBuffers { shape, masks, maps, slot_map, drafts, .. } = buffers;
        check_optional(Role::RowMap, maps.rows.is_some(), self.options.row_map)?;
        check_optional(Role::TokenMap, maps.tokens.is_some(), self.options.token_map)?;
        maps.validate(shape, |&list| G::locate(list).size / 4)?;
        self.program.check_shape(&self.batch(buffers))?;
        shape.validate()?;
        match &self.shard {
            Some(shard) => shard.check(&buffers.exchanged, shape, self.batch(buffers).rows)?,
            None => buffers.exchanged.refuse()?,
        }
        check_optional(Role::Parents, buffers.parents.is_some(), self.options.trees)?;
        check_optional(Role::DraftProbs, buffers.draft_probs.is_some(), self.options.draft_probs)?;
        check_optional(Role::Drafts, drafts.is_some(), self.options.verify)?;
        check_optional(
            Role::Unconditional,
            buffers.unconditional.is_some(),
            self.options.guidance,
        )?;
        if self.options.verify || !self.options.slot_map {
            check_optional(Role::SlotMap, slot_map.is_some(), self.options.verify)?;
        }
        if !self.options.masks {
            check_optional(Role::Masks, masks.bits.is_some(), false)?;
        }
        masks.validate(self.batch(buffers).rows, |&list| G::locate(list).size / 4)
    }

    /// Waits for submitted work, and reads back the results of the first `rows` rows, which are
    /// at most those that were bound.
    pub fn read_draws(&self, results: G::Slice<'_>, rows: usize) -> Result<Vec<Draw>> {
        block_on(self.read_draws_async(results, rows))
    }

    /// [`read_draws`](Self::read_draws), without blocking the thread.
    pub async fn read_draws_async(&self, results: G::Slice<'_>, rows: usize) -> Result<Vec<Draw>> {
        let words = self.read_words(results, rows).await?;
        Ok((0..rows).map(|row| self.layout.draw(&words, row)).collect())
    }

    /// Waits for submitted work, and reads back the sequences in the first `rows` rows, in order
    /// and without the padding.
    pub fn read_verified(&self, results: G::Slice<'_>, rows: usize) -> Result<Vec<Verified>> {
        block_on(self.read_verified_async(results, rows))
    }

    /// [`read_verified`](Self::read_verified), without blocking the thread.
    pub async fn read_verified_async(
        &self,
        results: G::Slice<'_>,
        rows: usize,
    ) -> Result<Vec<Verified>> {
        let verified = self.layout.verified(&self.read_words(results, rows).await?, rows);
        verified.ok_or_else(|| Error::invalid("verify", "off", "on, to read verified sequences"))
    }

    async fn read_words(&self, results: G::Slice<'_>, rows: usize) -> Result<Vec<u32>> {
        self.program.check_shape(&Shape::new(rows, 0))?;
        holds("results", G::locate(results).size, self.result_bytes(), "bytes")?;
        self.program.context.read_first(results, self.layout.words() as usize).await
    }
}
