//! The Markov draft on the caller's buffers.

use super::backend::{Bound, BufferSlice, Context};
use super::operand::Operand;
use super::program::{Batch, Program};
use crate::error::{Result, at_most};
use crate::kernel::{Params, Role};
use crate::ops::markov::{validate_logits, validate_steps, validate_weights};
use crate::plan;
use crate::{ElementType, Shape, WeightShape};

/// The buffers of one Markov draft.
#[derive(Clone, Copy, Debug)]
pub struct MarkovBuffers<'a> {
    /// W1, whose row for the last token is its embedding.
    pub embeddings: BufferSlice<'a>,
    /// W2, which multiplies the embedding.
    pub weights: BufferSlice<'a>,
    /// The logits that the products are added to.
    pub logits: BufferSlice<'a>,
    /// The logits' shape, with a row for each step.
    pub shape: Shape,
    /// The `u32` token before the draft.
    pub first_token: BufferSlice<'a>,
    /// Gets a `u32` a step.
    pub tokens: BufferSlice<'a>,
    /// Gets the bits of one [`Status`](crate::Status).
    pub status: BufferSlice<'a>,
    /// [`PreparedMarkov::scratch_bytes`] from a multiple of 16. What it holds does not matter.
    pub scratch: BufferSlice<'a>,
}

/// The Markov draft, ready for chains up to a longest one.
#[derive(Clone, Debug)]
pub struct PreparedMarkov {
    program: Program,
    weights: WeightShape,
    most_steps: usize,
}

impl Context {
    /// Prepares drafts of up to `most_steps` tokens, from logits of type `element`. Both matrices
    /// have the shape `weights`, in Q8_0.
    pub fn prepare_markov(
        &self,
        element: ElementType,
        weights: WeightShape,
        most_steps: usize,
    ) -> Result<PreparedMarkov> {
        validate_weights(&weights)?;
        validate_steps(most_steps)?;
        let plan = plan::markov::plan(&weights, most_steps, &self.limits.capabilities);
        let largest = Shape::new(1, weights.rows);
        let program = Program::compile(self, element, largest, plan)?;
        Ok(PreparedMarkov { program, weights, most_steps })
    }
}

impl PreparedMarkov {
    /// The scratch that a draft needs.
    pub fn scratch_bytes(&self) -> u64 {
        self.program.scratch_bytes(1)
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &MarkovBuffers<'_>) -> Result<Bound> {
        let (shape, rows) = (&buffers.shape, self.weights.rows as u64);
        validate_logits(&self.weights, shape)?;
        let reason = "the draft that the operation was prepared for";
        at_most("steps", shape.rows as u64, self.most_steps as u64, reason)?;
        let program = self.program.first_steps(plan::markov::dispatches(shape.rows));
        let weights = Operand::blocks(Role::Weights, buffers.weights, &self.weights);
        let embeddings = Operand::blocks(Role::Embeddings, buffers.embeddings, &self.weights);
        let mut operands = vec![
            embeddings.all_of(rows),
            weights.all_of(rows),
            Operand::matrix(Role::Logits, buffers.logits, shape, program.element),
            Operand::whole(Role::FirstToken, buffers.first_token, 1),
            Operand::whole(Role::Tokens, buffers.tokens, shape.rows as u64),
            Operand::whole(Role::Status, buffers.status, 1),
        ];
        operands.extend(program.scratch(Some(buffers.scratch), 1)?);
        operands.retain(|operand| operand.width > 0);
        let batch = Batch { shape: Shape::new(1, shape.columns), operands };
        program.bind_batches(&[batch], |_, part| Params {
            stride: shape.stride as u32,
            width: self.weights.width as u32,
            weights_at: part.place(Role::Weights),
            row_units: weights.stride as u32,
            vectors_at: part.place(Role::Embeddings),
            embedding_rows: rows as u32,
            first_token_at: part.place(Role::FirstToken),
            tokens_at: part.place(Role::Tokens),
            statuses_at: part.place(Role::Status),
            ..Params::default()
        })
    }
}
