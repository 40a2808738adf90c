//! Ring attention on host memory.

use super::batches;
use crate::dispatch::{AttentionBuffers, Context, Gpu};
use crate::error::reserve;
use crate::{AttentionInputs, AttentionShape, ElementType, Result, Shape};

pub(crate) async fn attention<G: Gpu>(
    context: &Context<G>,
    inputs: &AttentionInputs<'_>,
) -> Result<Vec<f32>> {
    let AttentionShape { tokens, heads, width, .. } = inputs.shape;
    let mut mixed = reserve("the output", tokens * heads * width)?;
    // Only the rows that count are copied, so they make a full ring of their own.
    let mut rows = reserve("the ring", inputs.count * width)?;
    inputs.rows().for_each(|row| rows.extend_from_slice(row));
    let (kv, ring) = (context.upload(&rows)?, [0, inputs.count as u32]);
    let shape_for = |tokens| AttentionShape::new(tokens, heads, width, inputs.count);

    let (largest, batches) = batches(
        ElementType::F32,
        &Shape::new(tokens, heads * width),
        heads.saturating_mul(4 * inputs.count),
    );
    let prepared = context.prepare_attention(shape_for(largest.rows))?;
    let (scratch, status) =
        (context.create_buffer(prepared.scratch_bytes())?, context.create_buffer(4)?);
    let sinks = context.upload(&inputs.sinks[..heads])?;
    for tokens in batches {
        let queries = &inputs.queries[tokens.start * heads * width..tokens.end * heads * width];
        let output = context.create_buffer(size_of_val(queries) as u64)?;
        let queries = context.upload(queries)?;
        let [queries, kv, sinks, output, status, scratch] =
            [&queries, &kv, &sinks, &output, &status, &scratch].map(|buffer| G::slice(buffer, ..));
        let shape = shape_for(tokens.len());
        let buffers = AttentionBuffers { shape, queries, kv, sinks, ring, output, status, scratch };
        context.run(&[prepared.bind_by_value(&buffers)?])?;
        mixed.append(&mut context.read_async(output).await?);
    }
    Ok(mixed)
}
