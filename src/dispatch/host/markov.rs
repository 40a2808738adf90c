//! The Markov draft, with its matrices on the device and the rest in host memory.

use super::{batches, upload_rows};
use crate::dispatch::{Context, Gpu, MarkovBuffers};
use crate::error::at_most;
use crate::logits::RawLogits;
use crate::{Result, Sampling, SlotCapacity, WeightShape};

pub(crate) struct LoadedMarkov<G: Gpu> {
    context: Context<G>,
    shape: WeightShape,
    embeddings: G::Buffer,
    weights: G::Buffer,
}

impl<G: Gpu> LoadedMarkov<G> {
    pub fn new(
        context: &Context<G>,
        shape: WeightShape,
        embeddings: &[u8],
        weights: &[u8],
    ) -> Result<Self> {
        let reason = "its bytes must fit one of the device's storage bindings";
        at_most("weights", shape.bytes(), context.limits.binding_bytes, reason)?;
        let (embeddings, weights) = (context.upload(embeddings)?, context.upload(weights)?);
        Ok(Self { context: context.clone(), shape, embeddings, weights })
    }

    pub async fn draft(
        &self,
        logits: &RawLogits<'_>,
        first_token: u32,
        noise: Option<&Sampling>,
    ) -> Result<Vec<u32>> {
        let Self { context, shape, embeddings, weights } = self;
        let (largest, batches) = batches(logits.element, &logits.shape, 4);
        let prepared = context.prepare_markov(logits.element, *shape, largest.rows)?;
        let (scratch, status) =
            (context.create_buffer(prepared.scratch_bytes())?, context.create_buffer(4)?);
        let slots = noise.map(|_| context.allocate_slots(1, SlotCapacity::new())).transpose()?;
        let mut draft = Vec::new();
        for steps in batches {
            let (input, shape) = upload_rows(context, logits, &steps)?;
            let first_token = draft.last().copied().unwrap_or(first_token);
            let tokens = context.create_buffer(4 * steps.len() as u64)?;
            let [embeddings, weights, logits, tokens, status, scratch] =
                [embeddings, weights, &input, &tokens, &status, &scratch]
                    .map(|buffer| G::slice(buffer, ..));
            let buffers = MarkovBuffers {
                embeddings,
                weights,
                logits,
                shape,
                first_token,
                tokens,
                status,
                scratch,
            };
            let bound = match slots.as_ref().zip(noise) {
                Some((slots, request)) => {
                    let position = request.next_position().wrapping_add(steps.start as u32);
                    slots.write_all(&[request.clone().position(position)])?;
                    prepared.bind_by_value_with_noise_of(&buffers, slots, 0)?
                }
                None => prepared.bind_by_value(&buffers)?,
            };
            context.run(&[bound])?;
            draft.append(&mut context.read_async(tokens).await?);
        }
        Ok(draft)
    }
}
