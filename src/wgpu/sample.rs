//! The sampler on the caller's buffers.

use super::bound::Bound;
use super::context::Context;
use super::operand::{Operand, Role};
use super::pipelines::{Family, Program};
use super::read::Wait;
use super::slots::Slots;
use super::wgpu::BufferSlice;
use crate::error::holds;
use crate::ops::{sample::validate_shape, top_k::unless_none};
use crate::plan::{self, params::Params, slot::Slot};
use crate::{Draw, ElementType, NONE, Result, SamplerOptions, Shape, Status};

/// The buffers of one sampling call. All need `STORAGE` usage.
#[derive(Clone, Debug)]
pub struct SampleBuffers<'a> {
    logits: BufferSlice<'a>,
    shape: Shape,
    slots: &'a Slots,
    results: BufferSlice<'a>,
    scratch: Option<BufferSlice<'a>>,
}

impl<'a> SampleBuffers<'a> {
    /// Row `r` uses slot `r`, and the results take [`PreparedSampler::result_bytes`].
    ///
    /// The results are arrays of `u32`, one after another, each as long as the most rows that the
    /// sampler was prepared for: the tokens, the [`Status`] bits, and on request the kept counts.
    pub fn new(
        logits: BufferSlice<'a>,
        shape: Shape,
        slots: &'a Slots,
        results: BufferSlice<'a>,
    ) -> Self {
        Self { logits, shape, slots, results, scratch: None }
    }

    /// Working memory of [`PreparedSampler::scratch_bytes`], from a multiple of 16 bytes.
    /// What it holds does not matter.
    #[must_use]
    pub fn scratch(self, scratch: BufferSlice<'a>) -> Self {
        Self { scratch: Some(scratch), ..self }
    }
}

/// The sampler, compiled for shapes up to a largest one.
#[derive(Clone, Debug)]
pub struct PreparedSampler {
    program: Program,
    options: SamplerOptions,
}

impl Context {
    /// Compiles the sampler for up to the rows and columns of `largest`, and tunes it for that
    /// shape. A row has at most 2²⁰ columns.
    pub fn prepare_sampler(
        &self,
        element: ElementType,
        largest: Shape,
        options: &SamplerOptions,
    ) -> Result<PreparedSampler> {
        validate_shape(&largest)?;
        options.validate()?;
        let plan = plan::sample::plan(&largest, options, &self.shared.capabilities);
        let program = Program::compile(self, Family::Sample, element, largest, plan)?;
        Ok(PreparedSampler { program, options: options.clone() })
    }
}

impl PreparedSampler {
    /// The scratch that the largest shape needs. When it is 0, none has to be passed.
    pub fn scratch_bytes(&self) -> u64 {
        self.program.scratch_bytes(self.program.largest.rows)
    }

    /// The size of the results, however many rows are bound.
    pub fn result_bytes(&self) -> u64 {
        4 * self.program.largest.rows as u64 * (2 + u64::from(self.options.count_kept))
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &SampleBuffers<'_>) -> Result<Bound> {
        let SampleBuffers { shape, slots, .. } = buffers;
        self.program.check_shape(shape)?;
        holds("slots", slots.count() as u64, shape.rows as u64, "slots")?;
        let results = Operand::dense(Role::Results, buffers.results, self.result_bytes() / 4);
        let operands = [
            Operand::dense(Role::Slots, slots.buffer.slice(..), Slot::WORDS.into()),
            Operand { stride: 0, ..results },
        ];
        self.program.bind(shape, buffers.logits, buffers.scratch, operands, |part| {
            let tokens_at = part.place(Role::Results) + part.rows.start as u32;
            let rows = self.program.largest.rows as u32;
            Params {
                slots_at: part.place(Role::Slots),
                tokens_at,
                statuses_at: tokens_at + rows,
                kept_at: if self.options.count_kept { tokens_at + 2 * rows } else { NONE },
                promised_top_k: plan::sample::promised_top_k(&self.options),
                ..Params::default()
            }
        })
    }

    /// Waits for submitted work, and reads back the results of the first `rows` rows.
    pub fn read_draws(&self, results: BufferSlice<'_>, rows: usize) -> Result<Vec<Draw>> {
        pollster::block_on(self.fetch_draws(results, rows, Wait::Blocking))
    }

    /// [`read_draws`](Self::read_draws), without blocking the thread.
    pub async fn read_draws_async(
        &self,
        results: BufferSlice<'_>,
        rows: usize,
    ) -> Result<Vec<Draw>> {
        self.fetch_draws(results, rows, Wait::Yielding).await
    }

    pub(super) async fn fetch_draws(
        &self,
        results: BufferSlice<'_>,
        rows: usize,
        wait: Wait,
    ) -> Result<Vec<Draw>> {
        self.program.check_shape(&Shape::new(rows, 0))?;
        let (bytes, spacing) = (self.result_bytes(), self.program.largest.rows);
        holds("results", results.size(), bytes, "bytes")?;
        let words: Vec<u32> = self.program.context.fetch(results.slice(..bytes), wait).await?;
        let draw = |row: usize| Draw {
            token: unless_none(words[row]),
            status: Status::from_bits(words[spacing + row]),
            kept: words.get(2 * spacing + row).copied(),
        };
        Ok((0..rows).map(draw).collect())
    }
}
