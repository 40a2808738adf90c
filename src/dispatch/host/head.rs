//! The output head, with its weights on the device and the rest in host memory.

use super::batches;
use crate::dispatch::{Context, Gpu, HeadBuffers};
use crate::error::reserve;
use crate::{ElementType, HeadOptions, Products, Result, Shape, WeightShape};

pub(crate) struct LoadedHead<G: Gpu> {
    context: Context<G>,
    shape: WeightShape,
    pub products: Products,
    /// As few buffers of whole rows as the device allows.
    weights: Vec<G::Buffer>,
}

impl<G: Gpu> LoadedHead<G> {
    pub fn new(
        context: &Context<G>,
        shape: WeightShape,
        weights: &[u8],
        products: Products,
    ) -> Result<Self> {
        let most_bytes =
            context.limits.buffer_bytes.min(context.limits.binding_bytes) as usize & !3;
        let rows = (most_bytes / shape.row_bytes()).max(1);
        let weights = weights.chunks(rows * shape.row_bytes()).map(|rows| context.upload(rows));
        let products = context.limits.capabilities.products(products);
        Ok(Self {
            context: context.clone(),
            shape,
            products,
            weights: weights.collect::<Result<_>>()?,
        })
    }

    pub async fn logits(&self, hidden: &[u8], element: ElementType) -> Result<Vec<f32>> {
        let Self { context, shape, products, weights } = self;
        let state_bytes = shape.width * element.bytes();
        let all = Shape::new(hidden.len() / state_bytes, shape.rows);
        let mut logits = reserve("the logits", all.rows.saturating_mul(all.columns))?;
        let (largest, batches) = batches(ElementType::F32, &all, state_bytes);
        let options = HeadOptions::new().hidden(element).products(*products);
        let prepared = context.prepare_head_with(*shape, largest.rows, &options)?;
        for batch in batches {
            let tokens = Shape::new(batch.len(), shape.rows);
            let hidden =
                context.upload(&hidden[batch.start * state_bytes..batch.end * state_bytes])?;
            let output = context.create_buffer(4 * tokens.extent())?;
            let weights = weights.iter().map(|rows| G::slice(rows, ..));
            let buffers =
                HeadBuffers::new(weights, G::slice(&hidden, ..), G::slice(&output, ..), tokens);
            context.run(&[prepared.bind(&buffers)?])?;
            logits.append(&mut context.read_async(G::slice(&output, ..)).await?);
        }
        Ok(logits)
    }
}
