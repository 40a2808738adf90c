//! Top-k on host memory.

use super::{batches, upload_rows};
use crate::dispatch::{Context, Gpu, TopKBuffers};
use crate::logits::RawLogits;
use crate::{Ranked, Result, TopK};

/// The indices, and any log-sum-exps. The host has the values and the page table already.
pub(crate) async fn top_k<G: Gpu>(
    context: &Context<G>,
    logits: &RawLogits<'_>,
    options: &TopK,
) -> Result<Ranked<f32>> {
    let options = &options.clone().values(false).paged(false);
    let mut ranked = Ranked::with_room(logits.shape.rows, options)?;
    let (largest, batches) = batches(logits.element, &logits.shape, 4 * options.k.max(2));
    let prepared = context.prepare_top_k(logits.element, largest, options)?;
    let scratch = context.create_buffer(prepared.scratch_bytes())?;
    for rows in batches {
        let (input, shape) = upload_rows(context, logits, &rows)?;
        let ranges = rows.map(|row| logits.ranges.of_row(row, shape.columns));
        let (starts, lengths): (Vec<_>, Vec<_>) =
            ranges.map(|range| (range.start as i32, range.len() as i32)).unzip();
        let (starts, lengths) = (context.upload(&starts)?, context.upload(&lengths)?);
        let indices = context.create_buffer(4 * (shape.rows * options.k) as u64)?;
        let sums =
            context.create_buffer(options.log_sum_exp.map_or(0, |_| 8 * shape.rows as u64))?;
        let [input, starts, lengths, indices, sums, scratch] =
            [&input, &starts, &lengths, &indices, &sums, &scratch].map(|all| G::slice(all, ..));
        let mut buffers = TopKBuffers::new(input, shape, indices)
            .starts(starts)
            .lengths(lengths)
            .scratch(scratch);
        if options.log_sum_exp.is_some() {
            buffers = buffers.log_sum_exp(sums);
        }
        context.run(&[prepared.bind(&buffers)?])?;
        ranked.indices.append(&mut context.read_async(indices).await?);
        ranked.log_sum_exp.append(&mut context.read_async(sums).await?);
    }
    Ok(ranked)
}
