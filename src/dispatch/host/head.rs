//! The output head, with its weights on the device and the rest in host memory.

use crate::dispatch::{Context, Gpu, HeadBuffers};
use crate::error::reserve;
use crate::{Result, Shape, WeightShape};

pub(crate) struct LoadedHead<G: Gpu> {
    context: Context<G>,
    shape: WeightShape,
    /// As few buffers of whole rows as the device allows.
    weights: Vec<G::Buffer>,
}

impl<G: Gpu> LoadedHead<G> {
    pub fn new(context: &Context<G>, shape: WeightShape, weights: &[u8]) -> Result<Self> {
        let most_bytes =
            context.limits.buffer_bytes.min(context.limits.binding_bytes) as usize & !3;
        let rows = (most_bytes / shape.row_bytes()).max(1);
        let weights = weights.chunks(rows * shape.row_bytes()).map(|rows| context.upload(rows));
        Ok(Self { context: context.clone(), shape, weights: weights.collect::<Result<_>>()? })
    }

    pub async fn logits(&self, hidden: &[f32]) -> Result<Vec<f32>> {
        let Self { context, shape, weights } = self;
        let mut logits = reserve("the logits", hidden.len() / shape.width * shape.rows)?;
        let tokens_at_once = (context.limits.binding_bytes as usize / (4 * shape.rows)).max(1);
        for hidden in hidden.chunks(tokens_at_once * shape.width) {
            let tokens = Shape::new(hidden.len() / shape.width, shape.rows);
            let prepared = context.prepare_head(*shape, tokens.rows)?;
            let (hidden, output) =
                (context.upload(hidden)?, context.create_buffer(4 * tokens.extent())?);
            let weights = weights.iter().map(|rows| G::slice(rows, ..));
            let buffers =
                HeadBuffers::new(weights, G::slice(&hidden, ..), G::slice(&output, ..), tokens);
            context.run(&[prepared.bind(&buffers)?])?;
            logits.append(&mut context.read_async(G::slice(&output, ..)).await?);
        }
        Ok(logits)
    }
}
