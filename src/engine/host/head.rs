//! The output head, with its weights on the device and the rest in host memory.

use super::super::backend::{Buffer, Context};
use super::super::head::HeadBuffers;
use crate::error::reserve;
use crate::wait::Wait;
use crate::{Result, Shape, WeightShape};

pub(crate) struct LoadedHead {
    context: Context,
    shape: WeightShape,
    weights: Vec<Buffer>,
}

pub(crate) fn load_head(
    context: &Context,
    shape: WeightShape,
    weights: &[u8],
) -> Result<LoadedHead> {
    let weights = upload_weights(context, &shape, weights)?;
    Ok(LoadedHead { context: context.clone(), shape, weights })
}

/// In as few buffers of whole rows as the device allows.
pub(crate) fn upload_weights(
    context: &Context,
    shape: &WeightShape,
    weights: &[u8],
) -> Result<Vec<Buffer>> {
    let most_bytes = context.limits.buffer_bytes.min(context.limits.binding_bytes) as usize & !3;
    let rows = (most_bytes / shape.row_bytes()).max(1);
    weights.chunks(rows * shape.row_bytes()).map(|rows| context.upload(rows)).collect()
}

pub(crate) async fn head(loaded: &LoadedHead, hidden: &[f32], wait: Wait) -> Result<Vec<f32>> {
    let LoadedHead { context, shape, weights } = loaded;
    let mut logits = reserve("the logits", hidden.len() / shape.width * shape.rows)?;
    let tokens_at_once = (context.limits.binding_bytes as usize / (4 * shape.rows)).max(1);
    for hidden in hidden.chunks(tokens_at_once * shape.width) {
        let tokens = Shape::new(hidden.len() / shape.width, shape.rows);
        let prepared = context.prepare_head(*shape, tokens.rows)?;
        let (hidden, output) =
            (context.upload(hidden)?, context.create_buffer(4 * tokens.extent())?);
        let weights = weights.iter().map(|rows| rows.slice(..));
        let buffers = HeadBuffers::new(weights, hidden.slice(..), output.slice(..), tokens);
        context.run(&prepared.bind(&buffers)?)?;
        logits.append(&mut context.fetch(output.slice(..), wait).await?);
    }
    Ok(logits)
}
