//! Puts a sweep on a GPU.

use anyhow::Result;
use wavepick::dispatch::{Context, TopKBuffers};
use wavepick::{ElementType::F32, Shape};

use super::{Sweep, resident::Clock};

const FLUSH_COLUMNS: usize = 1 << 18;

/// A job for each point, after it has given a right answer. If any is flushed, the flush alone is
/// the last job.
///
/// The flush is an argmax over `flush_bytes` of other memory. All calls share one output and one
/// scratch, so none can overlap another.
pub(super) fn load<G: Clock>(
    context: &Context<G>,
    sweep: &Sweep,
    flush_bytes: usize,
) -> Result<Vec<Vec<G::Bound>>> {
    let mut input = sweep.input();
    let distinct = context.upload(&input.values)?;
    let logits = G::repeated(context, &distinct, 4 * sweep.shape().extent())?;

    let mut calls = Vec::new();
    for point in &sweep.points {
        let (shape, options) = (Shape::new(point.rows, sweep.columns), &point.options);
        let bytes = (4 * point.rows * point.k) as u64;
        calls.push((context.prepare_top_k(F32, shape, options)?, shape, bytes));
    }
    let mut flush = None;
    if sweep.points.iter().any(|point| point.is_flushed) {
        let shape = Shape::new(flush_bytes / 4 / FLUSH_COLUMNS, FLUSH_COLUMNS);
        calls.push((context.prepare_argmax(F32, shape)?, shape, 4 * shape.rows as u64));
        flush = Some(G::repeated(context, &distinct, 4 * shape.extent())?);
    }
    let most_scratch = calls.iter().map(|(top_k, ..)| top_k.scratch_bytes()).max();
    let scratch = context.create_buffer(most_scratch.unwrap_or(0))?;
    let output =
        context.create_buffer(calls.iter().map(|&(.., bytes)| bytes).max().unwrap_or(0))?;
    let flush = flush.as_ref().zip(calls.last()).map(|(other, (argmax, shape, _))| {
        let [other, indices, scratch] = [other, &output, &scratch].map(|all| G::slice(all, ..));
        argmax.bind(&TopKBuffers::new(other, *shape, indices).scratch(scratch))
    });
    let flush = flush.transpose()?;

    let mut jobs = Vec::new();
    for (point, (top_k, shape, bytes)) in sweep.points.iter().zip(&calls) {
        let lengths =
            context.upload(&vec![point.length.map_or(0, |(length, _)| length); point.rows])?;
        let [logits, indices, scratch] = [&logits, &output, &scratch].map(|all| G::slice(all, ..));
        let mut own = TopKBuffers::new(logits, *shape, indices).scratch(scratch);
        if let Some((_, sequences)) = point.length {
            own = own.sequence_lengths(
                G::slice(&lengths, ..),
                sequences.rows_each,
                sequences.compression,
            );
        }
        let bound = top_k.bind(&own)?;
        let job: Vec<_> =
            flush.iter().filter(|_| point.is_flushed).cloned().chain([bound]).collect();
        context.run(&job)?;
        input.check(point, &context.read(G::slice(&output, ..*bytes))?)?;
        jobs.push(job);
    }
    jobs.extend(flush.map(|flush| vec![flush]));
    Ok(jobs)
}
