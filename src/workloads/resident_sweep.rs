//! Puts a sweep on a GPU. Each GPU backend builds this one source over its own types.

use super::gpu::{Bound, Context, TopKBuffers};
use super::{Jobs, repeated};
use crate::workloads::Sweep;
use crate::{ElementType::F32, Result, Shape};

const FLUSH_COLUMNS: usize = 1 << 18;

/// A job for each point, after it has given a right answer. If any is flushed, the flush alone is
/// the last job.
///
/// The flush is an argmax over `flush_bytes` of other memory. All calls share one output and one
/// scratch, so none can overlap another.
pub(super) fn load(context: &Context, sweep: &Sweep, flush_bytes: usize) -> Result<Jobs> {
    let mut input = sweep.input();
    let distinct = context.upload(&input.values)?;
    let logits = repeated(context, &distinct, 4 * sweep.shape().extent())?;

    let mut calls = Vec::new();
    for point in &sweep.points {
        let (shape, options) = (Shape::new(point.rows, sweep.columns), &point.options);
        let bytes = (4 * point.rows * options.k) as u64;
        calls.push((context.prepare_top_k(F32, shape, options)?, shape, bytes));
    }
    let mut flush = None;
    if sweep.points.iter().any(|point| point.is_flushed) {
        let shape = Shape::new(flush_bytes / 4 / FLUSH_COLUMNS, FLUSH_COLUMNS);
        calls.push((context.prepare_argmax(F32, shape)?, shape, 4 * shape.rows as u64));
        flush = Some(repeated(context, &distinct, 4 * shape.extent())?);
    }
    let most_scratch = calls.iter().map(|(top_k, ..)| top_k.scratch_bytes()).max();
    let scratch = context.create_buffer(most_scratch.unwrap_or(0))?;
    let indices =
        context.create_buffer(calls.iter().map(|&(.., bytes)| bytes).max().unwrap_or(0))?;
    let buffers = |logits, shape| {
        TopKBuffers::new(logits, shape, indices.slice(..)).scratch(scratch.slice(..))
    };
    let flush = flush.as_ref().zip(calls.last());
    let flush =
        flush.map(|(other, (argmax, shape, _))| argmax.bind(&buffers(other.slice(..), *shape)));
    let flush: Option<Bound> = flush.transpose()?;

    let mut jobs = Jobs::new();
    for (point, (top_k, shape, bytes)) in sweep.points.iter().zip(&calls) {
        let lengths;
        let mut own = buffers(logits.slice(..), *shape);
        if let Some((length, sequences)) = point.length {
            lengths = context.upload(&vec![length; point.rows])?;
            own =
                own.sequence_lengths(lengths.slice(..), sequences.rows_each, sequences.compression);
        }
        let bound = top_k.bind(&own)?;
        let job: Vec<_> =
            flush.iter().filter(|_| point.is_flushed).cloned().chain([bound]).collect();
        job.iter().try_for_each(|bound| context.run(bound))?;
        input.check(point, &context.read(indices.slice(..*bytes))?)?;
        jobs.push(job);
    }
    jobs.extend(flush.map(|flush| vec![flush]));
    Ok(jobs)
}
