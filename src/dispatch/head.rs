//! The output head on the caller's buffers.

use std::ops::Range;

use super::operand::Operand;
use super::program::Program;
use super::{Context, Gpu};
use crate::error::{Error, Result, at_most, holds};
use crate::kernel::{Params, Role};
use crate::ops::head::validate_tokens;
use crate::plan::head::Tiles;
use crate::{ElementType, HeadOptions, Products, Shape, WeightShape};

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
    /// dense row for each token, and starts at a multiple of 16 bytes. Weights start at a multiple of
    /// their format's [`alignment`](crate::BlockFormat::alignment).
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
    products: Products,
    tiles: Tiles,
    /// For each token tile.
    programs: Vec<(u32, Program<G>)>,
}

impl<G: Gpu> Context<G> {
    /// Prepares the output head for up to `most_tokens` tokens. Each binding uses the kernel that fits
    /// its own batch.
    pub fn prepare_head(
        &self,
        weights: WeightShape,
        most_tokens: usize,
    ) -> Result<PreparedHead<G>> {
        self.prepare_head_with(weights, most_tokens, &HeadOptions::new())
    }

    /// [`prepare_head`](Self::prepare_head), for other hidden states or other [`Products`].
    pub fn prepare_head_with(
        &self,
        weights: WeightShape,
        most_tokens: usize,
        options: &HeadOptions,
    ) -> Result<PreparedHead<G>> {
        weights.validate()?;
        validate_tokens(most_tokens)?;
        let (device, largest) = (&self.limits.capabilities, Shape::new(weights.rows, most_tokens));
        let (products, tiles) =
            (device.products(options.products), Tiles::new(weights.format, options, device));
        let needed = tiles.up_to(most_tokens as u32);
        let plans = needed.iter().map(|&tile| tiles.plan(tile)).collect();
        let programs = Program::compile_each(self, options.hidden, largest, plans)?;
        let programs = needed.into_iter().zip(programs).collect();
        Ok(PreparedHead { context: self.clone(), weights, most_tokens, products, tiles, programs })
    }
}

impl<G: Gpu> PreparedHead<G> {
    /// Those that were asked for, or vectors if the device has no matrix instructions.
    pub fn products(&self) -> Products {
        self.products
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &HeadBuffers<G::Slice<'_>>) -> Result<G::Bound> {
        let shape = &buffers.shape;
        self.check_shape(shape)?;
        let tile = self.tiles.for_batch(shape.rows as u32);
        let own = self.programs.iter().find(|(own, _)| *own == tile);
        let Some((_, program)) = own.filter(|_| shape.extent() > 0) else {
            return self.context.driver.bind(&[]);
        };
        let state_bytes = (self.weights.width * program.element.bytes()) as u64;
        let state = Operand::quads(Role::Hidden, state_bytes / 4);
        let weights = Operand::blocks(Role::Weights, &self.weights);
        // Some rows of one range of the weights, for some of the tokens.
        let batch = |range: usize, rows, tokens: Range<usize>| {
            let first = tokens.start as u64 * state.width;
            let hidden = Operand { first, ..state.all_of(tokens.len() as u64) };
            let offset = shape.row_start(tokens.start) as usize;
            let logits = Shape { rows: tokens.len(), offset, ..*shape };
            let output = Operand::matrix(Role::Output, &logits, ElementType::F32);
            let slices = [buffers.weights[range], buffers.hidden, buffers.output].map(Some);
            let operands = Vec::from_iter(slices.into_iter().zip([weights, hidden, output]));
            (Shape::new(rows, tokens.len()), operands)
        };

        let (mut batches, mut first_columns, mut done) = (Vec::new(), Vec::new(), 0);
        let sizes = Vec::from_iter(buffers.weights.iter().map(|&slice| G::locate(slice).size));
        for (range, rows) in self.share_rows(&sizes, shape.columns)? {
            // One batch's logits must not overlap another's hidden states either.
            let (whole, operands) = batch(range, rows, 0..shape.rows);
            program.check(&whole, &operands)?;
            let at_once = self.tokens_at_once(shape, state_bytes, tile);
            for first in (0..shape.rows).step_by(at_once) {
                batches.push(batch(range, rows, first..shape.rows.min(first + at_once)));
                first_columns.push(done as u32);
            }
            done += rows;
        }
        program.bind(&batches, |batch, part| Params {
            stride: shape.stride as u32,
            width: self.weights.width as u32,
            weights_at: part.place(Role::Weights),
            row_units: weights.stride as u32,
            vectors_at: part.place(Role::Hidden),
            output_at: part.place(Role::Output) + first_columns[batch] + part.rows.start as u32,
            ..Params::default()
        })
    }

    /// As many as fit the grid, and whose hidden states and logits each fit a binding.
    fn tokens_at_once(&self, shape: &Shape, state_bytes: u64, tile: u32) -> usize {
        let limits = &self.context.limits;
        let token_bytes = state_bytes.max((shape.stride as u64).saturating_mul(4));
        let fitting = limits.binding_bytes.saturating_sub(limits.binding_alignment) / token_bytes;
        fitting.clamp(1, u64::from(limits.max_groups) * u64::from(tile)) as usize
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
