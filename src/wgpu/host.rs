//! Operations on validated host memory: upload, run and read back, some rows at a time.

use std::ops::Range;

use super::context::Context;
use super::read::Wait;
use super::sample::SampleBuffers;
use super::top_k::TopKBuffers;
use super::wgpu;
use crate::error::{at_most, reserve};
use crate::plan::slot::Slot;
use crate::{Draw, Element, Logits, Ranked, Result, SamplerOptions, Sampling, Shape, TopK};

/// The size that a batch's buffers aim to stay under. Every device allows twice this.
const BATCH_BYTES: usize = 128 << 20;

pub(crate) async fn top_k<T: Element>(
    context: &Context,
    logits: &Logits<'_, T>,
    options: &TopK,
    wait: Wait,
) -> Result<Ranked<T>> {
    let mut ranked = Ranked::with_room(logits.shape.rows, options)?;
    let (largest, batches) = batches::<T>(&logits.shape, 4 * options.k.max(2));
    let prepared = context.prepare_top_k(T::TYPE, largest, options)?;
    let scratch = context.create_buffer(prepared.scratch_bytes())?;
    for rows in batches {
        let (input, shape) = upload_rows(context, logits, &rows)?;
        let ranges = rows.map(|row| logits.ranges.of_row(row, shape.columns));
        let (starts, lengths): (Vec<_>, Vec<_>) =
            ranges.map(|range| (range.start as i32, range.len() as i32)).unzip();
        let (starts, lengths) = (context.upload(&starts)?, context.upload(&lengths)?);

        let slots = (shape.rows * options.k) as u64;
        let value_bytes = if options.values { slots * size_of::<T>() as u64 } else { 0 };
        let indices = context.create_buffer(4 * slots)?;
        let values = context.create_buffer(value_bytes)?;
        let sums =
            context.create_buffer(options.log_sum_exp.map_or(0, |_| 8 * shape.rows as u64))?;
        let mut buffers = TopKBuffers::new(input.slice(..), shape, indices.slice(..))
            .starts(starts.slice(..))
            .lengths(lengths.slice(..))
            .scratch(scratch.slice(..));
        if options.values {
            buffers = buffers.values(values.slice(..));
        }
        if options.log_sum_exp.is_some() {
            buffers = buffers.log_sum_exp(sums.slice(..));
        }
        let bound = prepared.bind(&buffers)?;
        context.submit(|encoder| bound.record(encoder))?;

        ranked.indices.append(&mut context.fetch(indices.slice(..), wait).await?);
        ranked.values.append(&mut context.fetch(values.slice(..value_bytes), wait).await?);
        ranked.log_sum_exp.append(&mut context.fetch(sums.slice(..), wait).await?);
    }
    Ok(ranked)
}

pub(crate) async fn sample<T: Element>(
    context: &Context,
    logits: &Logits<'_, T>,
    requests: &[Sampling],
    wait: Wait,
) -> Result<Vec<Draw>> {
    let mut draws = reserve("draws", requests.len())?;
    let (largest, batches) = batches::<T>(&logits.shape, size_of::<Slot>());
    let options = SamplerOptions::tightest_for(requests).count_kept(true);
    let sampler = context.prepare_sampler(T::TYPE, largest, &options)?;
    let scratch = context.create_buffer(sampler.scratch_bytes())?;
    let results = context.create_buffer(sampler.result_bytes())?;
    for rows in batches {
        let (input, shape) = upload_rows(context, logits, &rows)?;
        let slots = context.slots_for(&requests[rows])?;
        let buffers = SampleBuffers::new(input.slice(..), shape, &slots, results.slice(..));
        let bound = sampler.bind(&buffers.scratch(scratch.slice(..)))?;
        context.submit(|encoder| bound.record(encoder))?;
        draws.append(&mut sampler.fetch_draws(results.slice(..), shape.rows, wait).await?);
    }
    Ok(draws)
}

/// The largest batch, and the rows of each. `other_bytes` is a row's size in any other buffer.
fn batches<T>(
    shape: &Shape,
    other_bytes: usize,
) -> (Shape, impl Iterator<Item = Range<usize>> + use<T>) {
    // Scratch takes up to a byte a column, even when rows overlap.
    let row_bytes = shape.stride.saturating_mul(size_of::<T>()).max(shape.columns).max(other_bytes);
    let (rows, at_once) = (shape.rows, (BATCH_BYTES / row_bytes).max(1));
    let batches = (0..rows).step_by(at_once).map(move |first| first..rows.min(first + at_once));
    (Shape::new(rows.min(at_once), shape.columns), batches)
}

fn upload_rows<T: Element>(
    context: &Context,
    logits: &Logits<T>,
    rows: &Range<usize>,
) -> Result<(wgpu::Buffer, Shape)> {
    let shape = Shape::new(rows.len(), logits.shape.columns).with_stride(logits.shape.stride);
    let most = context.binding_limit / size_of::<T>() as u64;
    at_most("columns", shape.columns as u64, most, "a row must fit one storage binding")?;
    let first = if shape.columns == 0 { 0 } else { logits.shape.row_start(rows.start) as usize };
    Ok((context.upload(&logits.values[first..][..shape.extent() as usize])?, shape))
}
