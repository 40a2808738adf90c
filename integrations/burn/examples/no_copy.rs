//! Samples straight from a burn tensor's buffer, on burn's own wgpu device. Only the tokens come to
//! the host. To check them, it then also reads the logits back and samples on the CPU.

use anyhow::{Result, anyhow, ensure};
use burn::backend::wgpu::{AutoCompiler, Wgpu, WgpuBackend};
use burn::cubecl::wgpu::WgpuServer;
use burn::tensor::{DType, Device, Distribution, Tensor};
use wavepick::wgpu30::{Context, SamplerBuffers};
use wavepick::{ElementType, Logits, Picker, SamplerOptions, Sampling, Shape, SlotCapacity};

const BATCH: usize = 3;
const WIDTH: usize = 16;
const VOCABULARY: usize = 32_003;

fn main() -> Result<()> {
    let (device, setup) =
        Device::wgpu_options().graphics_api(WgpuBackend::Vulkan).init_with_setup()?;
    let context = Context::new(&setup.device, &setup.queue)?;
    println!("sharing {}", setup.adapter.get_info().name);

    let largest = Shape::new(BATCH, VOCABULARY);
    let options = SamplerOptions::new().promise_top_k(50);
    let sampler = context.prepare_sampler(ElementType::F32, largest, &options)?;
    let scratch = context.create_buffer(sampler.scratch_bytes())?;
    let results = context.create_buffer(sampler.result_bytes())?;
    let slots = context.create_slots(BATCH, SlotCapacity::new())?;
    let request = |seed| Sampling::new().temperature(0.8).top_k(50).top_p(0.9).seed(seed);
    let mut requests: Vec<_> = (0..BATCH as u64).map(request).collect();
    requests.iter().enumerate().try_for_each(|(slot, request)| slots.write(slot, request))?;

    let random = |shape| Tensor::<2>::random(shape, Distribution::Normal(0.0, 1.0), &device);
    let head = random([WIDTH, VOCABULARY]);
    for step in 0..4 {
        let logits = random([BATCH, WIDTH]).matmul(head.clone());

        // With burn's `fusion` feature this is a fusion handle, which has to be resolved first.
        let tensor =
            logits.clone().try_into_primitive::<Wgpu>().map_err(|error| anyhow!("{error:?}"))?;
        let strides = tensor.meta.strides();
        ensure!(tensor.dtype == DType::F32 && strides[1] == 1, "the rows must be dense f32");
        // While this lives, burn gives the memory to no other tensor.
        let memory =
            tensor.client.get_resource::<WgpuServer<AutoCompiler>>(tensor.handle.clone())?;
        let range = memory.resource();
        let slice = range.buffer.slice(range.offset..range.offset + range.size);

        // Burn may pad its rows, and reuses its buffers, so each step binds anew.
        let buffers =
            SamplerBuffers::new(slice, largest.with_stride(strides[0]), &slots, results.slice(..));
        let mut encoder = setup.device.create_command_encoder(&Default::default());
        sampler.bind(&buffers.scratch(scratch.slice(..)))?.record(&mut encoder);
        // Burn holds its work back, and it has to reach the queue first.
        device.flush()?;
        setup.queue.submit([encoder.finish()]);
        let draws = sampler.read_draws(results.slice(..), BATCH)?;
        println!("step {step}: {:?}", draws.iter().flat_map(|draw| draw.token).collect::<Vec<_>>());

        let on_host: Vec<f32> = logits.into_data().try_to_vec()?;
        let expected = Picker::cpu().sample(Logits::new(&on_host, largest), &requests)?;
        for ((draw, expected), request) in draws.iter().zip(&expected).zip(&mut requests) {
            ensure!(draw.token == expected.token, "{draw:?}, where the CPU gave {expected:?}");
            request.advance(draw);
        }
    }
    println!("the CPU draws the same tokens");
    Ok(())
}
