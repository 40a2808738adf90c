//! Serving at the engine level: requests join, change and leave while one binding keeps running.
//!
//! Each request has a slot. Two maps say which slot and which grammar mask each row uses, and like
//! the slots they are read when the step runs.

use wavepick::wgpu31::{Context, SamplerBuffers, device_descriptor, wgpu};
use wavepick::{ElementType, LogProbs, NONE, SamplerOptions, Sampling, Shape, SlotCapacity};

const ROWS: usize = 2;
const VOCABULARY: usize = 1024;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&device_descriptor(&adapter)))?;
    let context = Context::new(&device, &queue)?;

    let shape = Shape::new(ROWS, VOCABULARY);
    let options = SamplerOptions::new().slot_map(true).masks(true).log_probs(2);
    let sampler = context.prepare_sampler(ElementType::F32, shape, &options)?;
    let slots = context.create_slots(8, SlotCapacity::new().history(64))?;
    // A stand-in for a model, which likes low tokens, and a grammar that allows only odd ones.
    let row = (0..VOCABULARY).map(|token| (-0.2 * token as f32).to_bits());
    let logits = context.upload(&row.cycle().take(ROWS * VOCABULARY).collect::<Vec<_>>())?;
    let masks = context.upload(&[0xAAAA_AAAA_u32; VOCABULARY / 32])?;
    let (slot_map, mask_map) = (context.upload(&[NONE; ROWS])?, context.upload(&[NONE; ROWS])?);
    let scratch = context.create_buffer(sampler.scratch_bytes())?;
    let results = context.create_buffer(sampler.result_bytes())?;
    let bound = sampler.bind(
        &SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..))
            .scratch(scratch.slice(..))
            .slot_map(slot_map.slice(..))
            .masks(masks.slice(..), Shape::new(1, VOCABULARY / 32))
            .mask_map(mask_map.slice(..)),
    )?;

    let step = |row_slots: [u32; ROWS], row_masks: [u32; ROWS]| -> wavepick::Result<()> {
        queue.write_buffer(&slot_map, 0, bytemuck::cast_slice(&row_slots));
        queue.write_buffer(&mask_map, 0, bytemuck::cast_slice(&row_masks));
        let mut encoder = device.create_command_encoder(&Default::default());
        bound.record(&mut encoder);
        queue.submit([encoder.finish()]);
        for (slot, draw) in row_slots.iter().zip(sampler.read_draws(results.slice(..), ROWS)?) {
            if let Some(token) = draw.token {
                println!("slot {slot}: token {token}, log-probability {:?}", draw.log_prob);
            }
        }
        Ok(())
    };

    let chat = Sampling::new().top_p(0.9).seed(1).log_probs(LogProbs::Raw, 2);
    slots.write(5, &chat)?;
    step([5, NONE], [NONE, NONE])?;

    // A request with the grammar joins, and the first moves to the other row.
    slots.write(2, &Sampling::new().top_k(10).seed(2))?;
    step([2, 5], [0, NONE])?;

    // The first turns greedy. Its position and history stay.
    slots.write_settings(5, &chat.temperature(0.0))?;
    step([2, 5], [0, NONE])?;

    let finished = slots.read(5)?.history;
    slots.clear(5)?;
    step([2, NONE], [0, NONE])?;

    let constrained = slots.read(2)?.history;
    println!("the texts are {finished:?} and {constrained:?}");
    assert_eq!((finished.len(), finished.last()), (3, Some(&0)));
    assert!(constrained.len() == 3 && constrained.iter().all(|token| token % 2 == 1));
    Ok(())
}
