//! Top-k on host memory.

use super::super::{backend::Context, top_k::TopKBuffers};
use super::{batches, upload_rows};
use crate::wait::Wait;
use crate::{Element, Logits, Ranked, Result, TopK};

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
        context.run(&prepared.bind(&buffers)?)?;

        ranked.indices.append(&mut context.fetch(indices.slice(..), wait).await?);
        ranked.values.append(&mut context.fetch(values.slice(..value_bytes), wait).await?);
        ranked.log_sum_exp.append(&mut context.fetch(sums.slice(..), wait).await?);
    }
    Ok(ranked)
}
