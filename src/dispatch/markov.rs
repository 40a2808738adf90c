//! The Markov draft on the caller's buffers.

use super::operand::Operand;
use super::program::Program;
use super::{Context, Gpu, Slots};
use crate::error::{Result, at_most};
use crate::kernel::{Params, Role, slot::Header};
use crate::ops::markov::{validate_first_token, validate_logits, validate_steps, validate_weights};
use crate::plan;
use crate::{ElementType, Shape, WeightShape};

/// The buffers of one Markov draft.
#[derive(Clone, Copy, Debug)]
pub struct MarkovBuffers<Slice, Token = Slice> {
    /// W1, whose row for the last token is its embedding.
    pub embeddings: Slice,
    /// W2, which multiplies the embedding.
    pub weights: Slice,
    /// The logits that the products are added to.
    pub logits: Slice,
    /// The logits' shape, with a row for each step.
    pub shape: Shape,
    /// The `u32` token before the draft: in a buffer, or for [`PreparedMarkov::bind_by_value`] itself.
    pub first_token: Token,
    /// Gets a `u32` a step.
    pub tokens: Slice,
    /// Gets the bits of one [`Status`](crate::Status).
    pub status: Slice,
    /// [`PreparedMarkov::scratch_bytes`] from a multiple of 16. What it holds does not matter.
    pub scratch: Slice,
}

/// The Markov draft, ready for chains up to a longest one.
#[derive(Clone, Debug)]
pub struct PreparedMarkov<G: Gpu> {
    /// Without noise, and with it.
    programs: Vec<Program<G>>,
    weights: WeightShape,
    most_steps: usize,
}

impl<G: Gpu> Context<G> {
    /// Prepares drafts of up to `most_steps` tokens, from logits of type `element`. Both matrices
    /// have the shape `weights`, in Q8_0.
    pub fn prepare_markov(
        &self,
        element: ElementType,
        weights: WeightShape,
        most_steps: usize,
    ) -> Result<PreparedMarkov<G>> {
        validate_weights(&weights)?;
        validate_steps(most_steps)?;
        let plan =
            |noise| plan::markov::plan(&weights, most_steps, noise, &self.limits.capabilities);
        let largest = Shape::new(1, weights.rows);
        let programs =
            Program::compile_each(self, element, largest, vec![plan(false), plan(true)])?;
        Ok(PreparedMarkov { programs, weights, most_steps })
    }
}

impl<G: Gpu> PreparedMarkov<G> {
    /// The scratch that a draft needs.
    pub fn scratch_bytes(&self) -> u64 {
        self.programs[0].scratch_bytes(1)
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &MarkovBuffers<G::Slice<'_>>) -> Result<G::Bound> {
        self.bind_from(buffers, Some(buffers.first_token), 0, None)
    }

    /// [`bind`](Self::bind), for a first token that the host holds. A bad one is an error.
    pub fn bind_by_value(&self, buffers: &MarkovBuffers<G::Slice<'_>, u32>) -> Result<G::Bound> {
        self.bind_from(buffers, None, buffers.first_token, None)
    }

    /// [`bind`](Self::bind), but it draws each token at a slot's temperature, with the noise of that
    /// slot's next draws. Far more are then accepted above temperature 0.
    ///
    /// The slot is read when the work runs, and is left as it is. An empty one makes every token
    /// [`NONE`](crate::NONE), with [`Status::BAD_SETTINGS`](crate::Status::BAD_SETTINGS).
    pub fn bind_with_noise_of<'a>(
        &self,
        buffers: &MarkovBuffers<G::Slice<'a>>,
        slots: &'a Slots<G>,
        slot: usize,
    ) -> Result<G::Bound> {
        self.bind_from(buffers, Some(buffers.first_token), 0, Some((slots, slot)))
    }

    /// The same, for a first token that the host holds.
    pub fn bind_by_value_with_noise_of<'a>(
        &self,
        buffers: &MarkovBuffers<G::Slice<'a>, u32>,
        slots: &'a Slots<G>,
        slot: usize,
    ) -> Result<G::Bound> {
        self.bind_from(buffers, None, buffers.first_token, Some((slots, slot)))
    }

    fn bind_from<'a, Token>(
        &self,
        buffers: &MarkovBuffers<G::Slice<'a>, Token>,
        first_token: Option<G::Slice<'a>>,
        given_token: u32,
        slot: Option<(&'a Slots<G>, usize)>,
    ) -> Result<G::Bound> {
        validate_first_token(&self.weights, given_token)?;
        let header = match slot {
            Some((slots, slot)) => Some(G::slice(&slots.buffer, slots.first_byte(slot)?..)),
            None => None,
        };
        let (shape, rows) = (&buffers.shape, self.weights.rows as u64);
        validate_logits(&self.weights, shape)?;
        let reason = "the draft that the operation was prepared for";
        at_most("steps", shape.rows as u64, self.most_steps as u64, reason)?;
        let mut program = self.programs[usize::from(slot.is_some())].clone();
        program.plan.steps.truncate(plan::markov::dispatches(shape.rows));
        let weights = Operand::blocks(Role::Weights, &self.weights);
        let embeddings = Operand::blocks(Role::Embeddings, &self.weights);
        let operands = vec![
            (header, Operand::whole(Role::Slots, Header::WORDS as u64)),
            (Some(buffers.embeddings), embeddings.all_of(rows)),
            (Some(buffers.weights), weights.all_of(rows)),
            (Some(buffers.logits), Operand::matrix(Role::Logits, shape, program.element)),
            (first_token, Operand::whole(Role::FirstToken, 1)),
            (Some(buffers.tokens), Operand::whole(Role::Tokens, shape.rows as u64)),
            (Some(buffers.status), Operand::whole(Role::Status, 1)),
            (Some(buffers.scratch), program.scratch(Some(buffers.scratch), 1)?),
        ];
        program.bind(&[(Shape::new(1, shape.columns), operands)], |_, part| Params {
            stride: shape.stride as u32,
            width: self.weights.width as u32,
            weights_at: part.place(Role::Weights),
            row_units: weights.stride as u32,
            vectors_at: part.place(Role::Embeddings),
            embedding_rows: rows as u32,
            first_token_at: part.place(Role::FirstToken),
            given_token,
            slots_at: part.place(Role::Slots),
            tokens_at: part.place(Role::Tokens),
            statuses_at: part.place(Role::Status),
            ..Params::default()
        })
    }
}
