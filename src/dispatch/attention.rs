//! Ring attention on the caller's buffers.

use super::operand::Operand;
use super::program::Program;
use super::{Context, Gpu};
use crate::error::{Result, at_most};
use crate::kernel::{Params, Role};
use crate::plan;
use crate::{AttentionShape, ElementType, Shape};

/// The buffers of one call of ring attention. With no tokens, nothing is written.
#[derive(Clone, Copy, Debug)]
pub struct AttentionBuffers<Slice, Ring = Slice> {
    /// The sizes of this call.
    pub shape: AttentionShape,
    /// `tokens × heads × width` of `f32`, from a multiple of 16 bytes.
    pub queries: Slice,
    /// `capacity × width` of `f32`, from a multiple of 16 bytes.
    pub kv: Slice,
    /// An `f32` for each head.
    pub sinks: Slice,
    /// Two `u32`: the row of `kv` to start at, and the count of rows to attend to. They are in a
    /// buffer, or for [`PreparedAttention::bind_by_value`] an array.
    pub ring: Ring,
    /// Gets as many `f32` as the queries have, from a multiple of 16 bytes.
    pub output: Slice,
    /// Gets the bits of one [`Status`](crate::Status).
    pub status: Slice,
    /// [`PreparedAttention::scratch_bytes`] from a multiple of 16. What it holds does not matter.
    pub scratch: Slice,
}

/// Ring attention, ready for shapes up to a largest one.
#[derive(Clone, Debug)]
pub struct PreparedAttention<G: Gpu> {
    program: Program<G>,
    largest: AttentionShape,
}

impl<G: Gpu> Context<G> {
    /// Prepares ring attention for up to each of the sizes of `largest`.
    pub fn prepare_attention(&self, largest: AttentionShape) -> Result<PreparedAttention<G>> {
        largest.validate()?;
        let shape = Shape::new(largest.queries(), largest.width);
        let plan = plan::attention::plan(&largest);
        let program = Program::compile(self, ElementType::F32, shape, plan)?;
        Ok(PreparedAttention { program, largest })
    }
}

impl<G: Gpu> PreparedAttention<G> {
    /// The scratch that the largest shape needs.
    pub fn scratch_bytes(&self) -> u64 {
        self.program.scratch_bytes(self.largest.queries())
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &AttentionBuffers<G::Slice<'_>>) -> Result<G::Bound> {
        self.bind_from(buffers, Some(buffers.ring), [0; 2])
    }

    /// [`bind`](Self::bind), for a start and a count that the host holds. A bad one is an error.
    pub fn bind_by_value(
        &self,
        buffers: &AttentionBuffers<G::Slice<'_>, [u32; 2]>,
    ) -> Result<G::Bound> {
        buffers.shape.validate_ring(buffers.ring[0] as usize, buffers.ring[1] as usize)?;
        self.bind_from(buffers, None, buffers.ring)
    }

    fn bind_from<'a, Ring>(
        &self,
        buffers: &AttentionBuffers<G::Slice<'a>, Ring>,
        ring: Option<G::Slice<'a>>,
        [given_start, given_count]: [u32; 2],
    ) -> Result<G::Bound> {
        let (shape, width) = (&buffers.shape, buffers.shape.width as u64);
        self.check_shape(shape)?;
        if shape.tokens == 0 {
            return self.program.context.driver.bind(&[]);
        }
        let scratch = Some(buffers.scratch);
        let operands = vec![
            (Some(buffers.queries), Operand::quads(Role::Queries, width)),
            (Some(buffers.kv), Operand::quads(Role::Kv, width).all_of(shape.capacity as u64)),
            (Some(buffers.sinks), Operand::whole(Role::Sinks, shape.heads as u64)),
            (ring, Operand::whole(Role::Ring, 2)),
            (Some(buffers.output), Operand::quads(Role::Output, width)),
            (Some(buffers.status), Operand::whole(Role::Status, 1)),
            (scratch, self.program.scratch(scratch, shape.queries())?),
        ];
        let batch = (Shape::new(shape.queries(), shape.width), operands);
        self.program.bind(&[batch], |_, part| Params {
            width: width as u32,
            heads: shape.heads as u32,
            score_scale: ((width as f64).sqrt().recip() as f32).to_bits(),
            ring_capacity: shape.capacity as u32,
            vectors_at: part.place(Role::Queries),
            weights_at: part.place(Role::Kv),
            sinks_at: part.place(Role::Sinks),
            ring_at: part.place(Role::Ring),
            given_start,
            given_count,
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
