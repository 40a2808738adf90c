//! The output head on the caller's buffers.

use super::operand::Operand;
use super::program::Program;
use super::{Context, Gpu};
use crate::error::{Error, Result, at_most, holds};
use crate::kernel::{Params, Role};
use crate::ops::head::validate_tokens;
use crate::plan::{self, matvec::Product};
use crate::{ElementType, Shape, WeightShape};

/// The buffers of one call of the output head.
#[derive(Clone, Debug)]
pub struct HeadBuffers<Slice> {
    weights: Vec<Slice>,
    hidden: Slice,
    output: Slice,
    shape: Shape,
}

impl<Slice> HeadBuffers<Slice> {
    /// The weights are one range, or several that each hold the next whole rows. `hidden` holds a
    /// dense row of `f32` for each token. It starts at a multiple of 16 bytes, as do weights in Q4_K
    /// and Q5_K. Other weights start at a multiple of 2.
    ///
    /// `shape` places the `f32` logits in `output`: a row for each token, and a column for each row
    /// of the weights. With fewer columns, only the first rows are multiplied.
    pub fn new(
        weights: impl IntoIterator<Item = Slice>,
        hidden: Slice,
        output: Slice,
        shape: Shape,
    ) -> Self {
        Self { weights: weights.into_iter().collect(), hidden, output, shape }
    }
}

/// The output head, ready for batches up to a largest one. It needs no scratch.
#[derive(Clone, Debug)]
pub struct PreparedHead<G: Gpu> {
    context: Context<G>,
    weights: WeightShape,
    most_tokens: usize,
    product: Product,
    /// For each token tile.
    programs: Vec<(u32, Program<G>)>,
}

impl<G: Gpu> Context<G> {
    /// Prepares the output head for up to `most_tokens` tokens, which are at most 32. Each
    /// binding uses the kernel that fits its own batch.
    pub fn prepare_head(
        &self,
        weights: WeightShape,
        most_tokens: usize,
    ) -> Result<PreparedHead<G>> {
        weights.validate()?;
        validate_tokens(most_tokens)?;
        let (device, largest) = (&self.limits.capabilities, Shape::new(weights.rows, most_tokens));
        let tiles = plan::head::tiles(weights.format, most_tokens, device);
        let plans =
            tiles.iter().map(|&tile| plan::head::plan(weights.format, tile, device)).collect();
        let programs = Program::compile_each(self, ElementType::F32, largest, plans)?;
        let programs = tiles.into_iter().zip(programs).collect();
        let product = Product::for_head(weights.format, device);
        Ok(PreparedHead { context: self.clone(), weights, most_tokens, product, programs })
    }
}

impl<G: Gpu> PreparedHead<G> {
    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &HeadBuffers<G::Slice<'_>>) -> Result<G::Bound> {
        let (shape, width) = (&buffers.shape, self.weights.width as u64);
        self.check_shape(shape)?;
        let tile = self.product.tile(shape.rows as u32);
        let own = self.programs.iter().find(|(own, _)| *own == tile);
        let Some((_, program)) = own.filter(|_| shape.extent() > 0) else {
            return self.context.driver.bind(&[]);
        };
        let hidden = Operand::quads(Role::Hidden, width).all_of(shape.rows as u64);
        let output = Operand::matrix(Role::Output, shape, ElementType::F32);
        let weights = Operand::blocks(Role::Weights, &self.weights);

        let (mut batches, mut first_columns, mut done) = (Vec::new(), Vec::new(), 0);
        let sizes = Vec::from_iter(buffers.weights.iter().map(|&slice| G::locate(slice).size));
        for (range, rows) in self.share_rows(&sizes, shape.columns)? {
            let slices = [buffers.weights[range], buffers.hidden, buffers.output].map(Some);
            let operands = slices.into_iter().zip([weights, hidden, output]).collect();
            batches.push((Shape::new(rows, shape.rows), operands));
            first_columns.push(done as u32);
            done += rows;
        }
        program.bind(&batches, |batch, part| Params {
            stride: shape.stride as u32,
            width: width as u32,
            weights_at: part.place(Role::Weights),
            row_units: weights.stride as u32,
            vectors_at: part.place(Role::Hidden),
            output_at: part.place(Role::Output) + first_columns[batch] + part.rows.start as u32,
            ..Params::default()
        })
    }

    fn check_shape(&self, shape: &Shape) -> Result<()> {
        let reason = "the batch that the head was prepared for";
        at_most("tokens", shape.rows as u64, self.most_tokens as u64, reason)?;
        let reason = "the rows of the weights";
        at_most("columns", shape.columns as u64, self.weights.rows as u64, reason)?;
        if shape.rows > 1 && shape.stride < shape.columns {
            let requirement = format!("at least {}, as the logits are written", shape.columns);
            return Err(Error::invalid("stride", shape.stride, requirement));
        }
        Ok(())
    }

    /// Which of the ranges of these sizes hold the first `rows` rows, and how many each.
    fn share_rows(&self, sizes: &[u64], rows: usize) -> Result<Vec<(usize, usize)>> {
        // A buffer may go on past the weights, and may end after the rows that are used.
        let bytes = sizes.iter().sum();
        if bytes > self.weights.bytes() {
            self.weights.check_not_another_format("weights", bytes)?;
        }
        let row_bytes = self.weights.row_bytes() as u64;
        let (mut shares, mut left, mut spare) = (Vec::new(), rows as u64, 0);
        for (range, &size) in sizes.iter().enumerate() {
            if left > 0 && spare > 0 {
                let value = format!("cut {spare} bytes into a row");
                let requirement = format!("cut between rows of {row_bytes} bytes");
                return Err(Error::invalid("weights", value, requirement));
            }
            let own = left.min(size / row_bytes);
            shares.extend((own > 0).then_some((range, own as usize)));
            // A buffer may be padded to a whole word.
            let is_padded = size == (own * row_bytes).next_multiple_of(4);
            (left, spare) = (left - own, if is_padded { 0 } else { size % row_bytes });
        }
        holds("weights", rows as u64 - left, rows as u64, "whole rows")?;
        Ok(shares)
    }
}
