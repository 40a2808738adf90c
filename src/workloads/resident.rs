//! Puts a workload on a GPU. Each GPU backend builds this one source over its own types.

use super::gpu::{Bound, Context, SampleBuffers, SlotCapacity, TopKBuffers};
use crate::workloads::{Task, Workload};
use crate::{ElementType, Error, Result};

/// The bound work, after it has given the reference's answer once.
pub(super) fn load(context: &Context, workload: &Workload) -> Result<Bound> {
    let logits = workload.logits();
    let (input, shape) = (context.upload(&logits)?, workload.shape);
    let (bound, output) = match &workload.task {
        Task::TopK(options) => {
            let top_k = context.prepare_top_k(ElementType::F32, shape, options)?;
            let scratch = context.create_buffer(top_k.scratch_bytes())?;
            let indices = context.create_buffer((4 * shape.rows * options.k) as u64)?;
            let buffers = TopKBuffers::new(input.slice(..), shape, indices.slice(..));
            (top_k.bind(&buffers.scratch(scratch.slice(..)))?, indices)
        }
        Task::Sample(request, options) => {
            let sampler = context.prepare_sampler(ElementType::F32, shape, options)?;
            let scratch = context.create_buffer(sampler.scratch_bytes())?;
            let results = context.create_buffer(sampler.result_bytes())?;
            let requests = workload.requests(request);
            let slots = context.slots_for(&requests, SlotCapacity::least_for(&requests, 0))?;
            let mut buffers = SampleBuffers::new(input.slice(..), shape, &slots, results.slice(..));
            let masks;
            if let Some((words, mask_shape)) = workload.masks() {
                masks = context.upload(&words)?;
                buffers = buffers.masks(masks.slice(..), mask_shape);
            }
            (sampler.bind(&buffers.scratch(scratch.slice(..)))?, results)
        }
    };
    let expected = workload.on_cpu(&logits)?;
    context.run(&bound)?;
    if context.read::<u32>(output.slice(..4 * expected.len() as u64))? != expected {
        return Err(Error::device(format!("{} gave a wrong answer", workload.name)));
    }
    Ok(bound)
}
