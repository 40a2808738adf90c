//! The sampler is chained, and the model reads each token where the sampler left it.

use wavepick::wgpu31::{Bound, SamplerBuffers, Slots};
use wavepick::{ElementType, Order, SamplerOptions, Sampling, Shape, SlotCapacity};

use crate::model::Model;
use crate::{CODEBOOKS, CODES, FRAMES, Result, TEMPERATURE, TOP_K, TOP_P};

/// A frame's codebooks share a position, so each needs a stream of its own.
pub fn request(codebook: usize) -> Sampling {
    let request = Sampling::new().temperature(TEMPERATURE).top_k(TOP_K).top_p(TOP_P);
    request.order(Order::FISH).seed(7).stream(codebook as u32)
}

pub struct Chain {
    /// One for each codebook. Its history collects the codes.
    slots: Slots,
    steps: Vec<Bound>,
}

impl Chain {
    pub fn new(model: &Model) -> Result<Self> {
        let (context, shape) = (&model.context, Shape::new(1, CODES));
        let options = SamplerOptions::new().slot_map(true);
        let sampler = context.prepare_sampler(ElementType::F32, shape, &options)?;
        let slots = context.create_slots(CODEBOOKS, SlotCapacity::new().history(FRAMES))?;
        let scratch = context.create_buffer(sampler.scratch_bytes())?;

        let map = context.create_buffer(4 * CODEBOOKS as u64)?;
        let in_order: Vec<_> = (0..CODEBOOKS as u32).collect();
        model.queue.write_buffer(&map, 0, bytemuck::cast_slice(&in_order));
        let (logits, results) = (model.logits.slice(..), model.last_token.slice(..));
        let buffers =
            SamplerBuffers::new(logits, shape, &slots, results).scratch(scratch.slice(..));
        let bind = |codebook| sampler.bind(&buffers.clone().slot_map(map.slice(4 * codebook..)));
        let steps = (0..CODEBOOKS as u64).map(bind).collect::<wavepick::Result<_>>()?;
        Ok(Self { slots, steps })
    }

    /// Every frame's codes, from one submit.
    pub fn generate(&self, model: &Model) -> Result<Vec<u32>> {
        model.feed(0);
        (0..CODEBOOKS).try_for_each(|codebook| self.slots.write(codebook, &request(codebook)))?;
        model.submit(|pass| {
            for step in self.steps.iter().cycle().take(FRAMES * CODEBOOKS) {
                model.record(pass);
                step.record_in(pass);
            }
        });
        let read = |codebook| self.slots.read(codebook).map(|progress| progress.history);
        let codes = (0..CODEBOOKS).map(read).collect::<wavepick::Result<Vec<_>>>()?;
        Ok((0..FRAMES).flat_map(|frame| codes.iter().map(move |codes| codes[frame])).collect())
    }
}
