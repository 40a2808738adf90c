//! Scoring on the caller's buffers.

use super::launches::Part;
use super::operand::Operand;
use super::program::Program;
use super::{Context, Gpu};
use crate::exact::score::Scale;
use crate::kernel::{Params, Role};
use crate::{ElementType, Result, Scoring, Shape, plan};

/// The buffers of one scoring call.
#[derive(Clone, Debug)]
pub struct ScoreBuffers<Slice> {
    logits: Slice,
    shape: Shape,
    ids: Slice,
    log_probs: Slice,
    ranks: Slice,
    scratch: Option<Slice>,
}

impl<Slice> ScoreBuffers<Slice> {
    /// `ids` has the tokens of each row as `u32`, row after row. For each of them, `log_probs` gets an `f32`
    /// and `ranks` a `u32`, as in [`Scores`](crate::Scores).
    pub fn new(logits: Slice, shape: Shape, ids: Slice, log_probs: Slice, ranks: Slice) -> Self {
        Self { logits, shape, ids, log_probs, ranks, scratch: None }
    }

    setters! {
        /// Working memory of [`PreparedScoring::scratch_bytes`], from a multiple of 16 bytes.
        /// What it holds does not matter.
        pub fn scratch(scratch: Slice);
    }
}

/// Scoring, ready for shapes up to a largest one.
#[derive(Clone, Debug)]
pub struct PreparedScoring<G: Gpu> {
    program: Program<G>,
    options: Scoring,
}

impl<G: Gpu> Context<G> {
    /// Prepares scoring for up to the rows and columns of `largest`. A row has at most 2²⁰ columns.
    pub fn prepare_scoring(
        &self,
        element: ElementType,
        largest: Shape,
        options: &Scoring,
    ) -> Result<PreparedScoring<G>> {
        options.validate(&largest)?;
        let program =
            Program::compile(self, element, largest, plan::score::plan(&largest, options))?;
        Ok(PreparedScoring { program, options: *options })
    }
}

impl<G: Gpu> PreparedScoring<G> {
    /// The scratch that the largest shape needs.
    pub fn scratch_bytes(&self) -> u64 {
        self.program.scratch_bytes(self.program.largest.rows)
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &ScoreBuffers<G::Slice<'_>>) -> Result<G::Bound> {
        let (Self { program, options }, ScoreBuffers { shape, .. }) = (self, buffers);
        program.check_shape(shape)?;
        let lists = [
            (buffers.ids, Role::Ids),
            (buffers.log_probs, Role::LogProbs),
            (buffers.ranks, Role::Ranks),
        ];
        let operands =
            lists.map(|(list, role)| (Some(list), Operand::dense(role, options.tokens as u64)));
        let scale = Scale::new(options.temperature);
        let params = |part: &Part| Params {
            k: options.tokens as u32,
            ids_at: part.place(Role::Ids),
            log_probs_at: part.place(Role::LogProbs),
            ranks_at: part.place(Role::Ranks),
            temperature: options.temperature.to_bits(),
            scale_mantissa: scale.mantissa,
            scale_shift: scale.shift,
            logit_scale: options.logit_scale.to_bits(),
            soft_cap: options.soft_cap.to_bits(),
            scale_first: options.order.scale_first.into(),
            ..Params::default()
        };
        let (logits, scratch) = (buffers.logits, buffers.scratch);
        let passes = program.passes_on_logits(shape, logits, scratch, operands.into(), params)?;
        program.context.driver.bind(&passes)
    }
}
