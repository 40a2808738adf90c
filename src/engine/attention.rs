//! Ring attention on the caller's buffers.

use super::backend::{Bound, BufferSlice, Context};
use super::operand::Operand;
use super::program::{Batch, Program};
use crate::error::{Result, at_most};
use crate::kernel::{Params, Role};
use crate::plan;
use crate::{AttentionShape, ElementType, Shape};

/// The buffers of one call of ring attention. With no tokens, nothing is written.
#[derive(Clone, Copy, Debug)]
pub struct AttentionBuffers<'a> {
    /// The sizes of this call.
    pub shape: AttentionShape,
    /// `tokens × heads × width` of `f32`, from a multiple of 16 bytes.
    pub queries: BufferSlice<'a>,
    /// `capacity × width` of `f32`, from a multiple of 16 bytes.
    pub kv: BufferSlice<'a>,
    /// An `f32` for each head.
    pub sinks: BufferSlice<'a>,
    /// Two `u32`: the row of `kv` to start at, and the count of rows to attend to.
    pub ring: BufferSlice<'a>,
    /// Gets as many `f32` as the queries have, from a multiple of 16 bytes.
    pub output: BufferSlice<'a>,
    /// Gets the bits of one [`Status`](crate::Status).
    pub status: BufferSlice<'a>,
    /// [`PreparedAttention::scratch_bytes`] from a multiple of 16. What it holds does not matter.
    pub scratch: BufferSlice<'a>,
}

/// Ring attention, ready for shapes up to a largest one.
#[derive(Clone, Debug)]
pub struct PreparedAttention {
    program: Program,
    largest: AttentionShape,
}

impl Context {
    /// Prepares ring attention for up to each of the sizes of `largest`.
    pub fn prepare_attention(&self, largest: AttentionShape) -> Result<PreparedAttention> {
        largest.validate()?;
        let shape = Shape::new(largest.queries(), largest.width);
        let plan = plan::attention::plan(&largest);
        let program = Program::compile(self, ElementType::F32, shape, plan)?;
        Ok(PreparedAttention { program, largest })
    }
}

impl PreparedAttention {
    /// The scratch that the largest shape needs.
    pub fn scratch_bytes(&self) -> u64 {
        self.program.scratch_bytes(self.largest.queries())
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &AttentionBuffers<'_>) -> Result<Bound> {
        let (shape, width) = (&buffers.shape, buffers.shape.width as u64);
        self.check_shape(shape)?;
        if shape.tokens == 0 {
            return Ok(Bound::empty());
        }
        let mut operands = vec![
            Operand::quads(Role::Queries, buffers.queries, width),
            Operand::quads(Role::Kv, buffers.kv, width).all_of(shape.capacity as u64),
            Operand::whole(Role::Sinks, buffers.sinks, shape.heads as u64),
            Operand::whole(Role::Ring, buffers.ring, 2),
            Operand::quads(Role::Output, buffers.output, width),
            Operand::whole(Role::Status, buffers.status, 1),
        ];
        operands.extend(self.program.scratch(Some(buffers.scratch), shape.queries())?);
        let batch = Batch { shape: Shape::new(shape.queries(), shape.width), operands };
        self.program.bind_batches(&[batch], |_, part| Params {
            width: width as u32,
            heads: shape.heads as u32,
            score_scale: ((width as f64).sqrt().recip() as f32).to_bits(),
            ring_capacity: shape.capacity as u32,
            vectors_at: part.place(Role::Queries),
            weights_at: part.place(Role::Kv),
            sinks_at: part.place(Role::Sinks),
            ring_at: part.place(Role::Ring),
            output_at: part.place(Role::Output),
            statuses_at: part.place(Role::Status),
            ..Params::default()
        })
    }

    fn check_shape(&self, shape: &AttentionShape) -> Result<()> {
        shape.validate()?;
        let sizes =
            |shape: &AttentionShape| [shape.tokens, shape.heads, shape.width, shape.capacity];
        let both = sizes(shape).into_iter().zip(sizes(&self.largest));
        let reason = "the shape that the operation was prepared for";
        ["tokens", "heads", "width", "capacity"]
            .into_iter()
            .zip(both)
            .try_for_each(|(name, (size, most))| at_most(name, size as u64, most as u64, reason))
    }
}
