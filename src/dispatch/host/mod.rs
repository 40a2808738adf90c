//! Operations on validated host memory: upload, run and read back, some rows at a time.

mod attention;
mod head;
mod markov;
mod sample;
mod score;
mod top_k;

pub(crate) use attention::attention;
pub(crate) use head::LoadedHead;
pub(crate) use markov::LoadedMarkov;
pub(crate) use sample::{sample, verify};
pub(crate) use score::score;
pub(crate) use top_k::top_k;

use std::ops::Range;

use super::{Context, Gpu};
use crate::error::at_most;
use crate::logits::RawLogits;
use crate::{ElementType, Result, Shape};

/// The size that a batch's buffers aim to stay under. Every device allows twice this.
const BATCH_BYTES: usize = 128 << 20;

/// The largest batch, and the rows of each. `other_bytes` is a row's size in any other buffer.
fn batches(
    element: ElementType,
    shape: &Shape,
    other_bytes: usize,
) -> (Shape, impl Iterator<Item = Range<usize>> + use<>) {
    // Scratch takes up to a byte a column, even when rows overlap.
    let row_bytes =
        shape.stride.saturating_mul(element.bytes()).max(shape.columns).max(other_bytes);
    let (rows, at_once) = (shape.rows, (BATCH_BYTES / row_bytes).max(1));
    let batches = (0..rows).step_by(at_once).map(move |first| first..rows.min(first + at_once));
    (Shape::new(rows.min(at_once), shape.columns), batches)
}

fn upload_rows<G: Gpu>(
    context: &Context<G>,
    logits: &RawLogits,
    rows: &Range<usize>,
) -> Result<(G::Buffer, Shape)> {
    let shape = Shape::new(rows.len(), logits.shape.columns).with_stride(logits.shape.stride);
    let size = logits.element.bytes();
    let most = context.limits.binding_bytes / size as u64;
    at_most("columns", shape.columns as u64, most, "a row must fit one storage binding")?;
    let first = if shape.columns == 0 { 0 } else { logits.shape.row_start(rows.start) as usize };
    Ok((context.upload(&logits.bytes[first * size..][..shape.extent() as usize * size])?, shape))
}
