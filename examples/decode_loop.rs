//! A decode loop at the engine level: prepare and bind once, then record for every step.
//!
//! Each step advances the slot's position and extends its history.
//! An engine's own kernels would write the logits, and read the token from the result buffer.

use wavepick::wgpu31::{Context, SamplerBuffers, device_descriptor, wgpu};
use wavepick::{ElementType, SamplerOptions, Sampling, Shape, SlotCapacity, Status};

const VOCABULARY: usize = 32_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&device_descriptor(&adapter)))?;
    let context = Context::new(&device, &queue)?;

    let shape = Shape::new(1, VOCABULARY);
    let options = SamplerOptions::new().bias_and_penalties(true);
    let sampler = context.prepare_sampler(ElementType::F32, shape, &options)?;
    let logits = context.create_buffer(4 * VOCABULARY as u64)?;
    let scratch = context.create_buffer(sampler.scratch_bytes())?;
    let results = context.create_buffer(sampler.result_bytes())?;
    let slots = context.create_slots(1, SlotCapacity::new().history(4096).stop_tokens(4))?;
    let request = Sampling::new().temperature(0.8).top_k(50).top_p(0.9).seed(7);
    slots.write(0, &request.history(&[1000]).presence_penalty(1.0).stop_tokens(&[990]))?;
    let buffers = SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..));
    let step = sampler.bind(&buffers.scratch(scratch.slice(..)))?;

    let mut token = 1000;
    for position in 1..=20 {
        // A stand-in for a model, which likes tokens near the last one.
        let row: Vec<_> =
            (0..VOCABULARY as u32).map(|next| -0.1 * next.abs_diff(token) as f32).collect();
        queue.write_buffer(&logits, 0, bytemuck::cast_slice(&row));

        let mut encoder = device.create_command_encoder(&Default::default());
        step.record(&mut encoder);
        queue.submit([encoder.finish()]);

        let draw = &sampler.read_draws(results.slice(..), 1)?[0];
        token = draw.token.ok_or(format!("no token: {}", draw.status))?;
        println!("position {position}: token {token}");
        if draw.status.contains(Status::STOPPED) {
            break;
        }
    }
    Ok(())
}
