//! One vocabulary on two backends: a shard in HIP, and a shard in WGSL.
#![cfg(feature = "wgpu31")]

use wavepick::dispatch::{Context, Gpu, SamplerBuffers};
use wavepick::wgpu31::{self, wgpu};
use wavepick::{
    ElementType, Exchange, Logits, Picker, SamplerOptions, Sampling, Shape, Shard, SlotCapacity,
    bf16, hip,
};

const ROWS: usize = 6;
const HALF: usize = 400;

/// Gives a shard's steps, each of which takes what was gathered. The last returns the tokens, and the others
/// its record.
fn shard_on<G: Gpu>(
    context: Context<G>,
    first: usize,
    logits: &[bf16],
    requests: &[Sampling],
) -> impl Fn(usize, &[u32]) -> Vec<u32> {
    let shape = Shape::new(ROWS, HALF).with_stride(2 * HALF).with_offset(first);
    let options = SamplerOptions::new().shard(Shard::new(first, 2 * HALF, 2), Exchange::Masses);
    let sampler = context.prepare_sampler(ElementType::Bf16, shape, &options).unwrap();
    let slots = context.create_slots(ROWS, SlotCapacity::new().stop_tokens(1)).unwrap();
    requests.iter().enumerate().for_each(|(slot, request)| slots.write(slot, request).unwrap());
    let (logits, bytes) = (context.upload(logits).unwrap(), sampler.record_bytes(ROWS));
    let memory = [bytes, 2 * bytes, sampler.scratch_bytes(), sampler.result_bytes()]
        .map(|size| context.create_buffer(size).unwrap());
    move |round, sent| {
        let [record, gathered, scratch, results] = memory.each_ref().map(|own| G::slice(own, ..));
        context.write(gathered, sent).unwrap();
        let buffers =
            SamplerBuffers::new(G::slice(&logits, ..), shape, &slots, results).scratch(scratch);
        let (step, output) = match round {
            0 => (buffers.offer(record), record),
            1 => (buffers.weigh(record, gathered), record),
            _ => (buffers.merge(gathered), G::slice(&memory[3], ..4 * ROWS as u64)),
        };
        context.run(&[sampler.bind(&step).unwrap()]).unwrap();
        context.read(output).unwrap()
    }
}

#[test]
fn their_records_mix() {
    let mut rng = fastrand::Rng::with_seed(1);
    let logits = Vec::from_iter((0..2 * HALF * ROWS).map(|_| bf16::from_f32(4.0 * rng.f32())));
    let seeded = |seed| Sampling::new().seed(seed).stop_tokens(&[9]);
    let requests = [
        seeded(0).temperature(0.0),
        seeded(1),
        seeded(2).top_k(50).top_p(0.9),
        seeded(3).min_p(0.5),
        seeded(4).top_p(0.2),
        seeded(5).top_k(257).temperature(9.0),
    ];
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()));
    let adapter = adapter.expect("the tests need a Vulkan device");
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let in_wgsl = shard_on(wgpu31::Context::new(&device, &queue).unwrap(), 0, &logits, &requests);
    let in_hip =
        shard_on(hip::Context::new(0, hip::Stream::DEFAULT).unwrap(), HALF, &logits, &requests);

    let tokens =
        (0..3).fold(Vec::new(), |all, round| [in_wgsl(round, &all), in_hip(round, &all)].concat());
    let whole = Picker::cpu().sample(Logits::new(&logits, Shape::new(ROWS, 2 * HALF)), &requests);
    let expected = Vec::from_iter(whole.unwrap().iter().map(|draw| draw.token.unwrap()));
    assert_eq!(tokens, expected.repeat(2));
}
