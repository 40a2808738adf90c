//! Speculative decoding that never leaves the device, against plain decoding with the same seed.
//!
//! A round drafts five tokens with the Markov kernel, runs the model and the output head on six
//! rows, and verifies the draft. All the rounds go in one submit. The drafter sees only the last
//! token and knows no filter, so even with the request's noise it is often wrong. That never changes the text.

mod model;

use model::{Kernel, VOCABULARY, WEIGHTS, WIDTH, random_matrix, upload};
use wavepick::wgpu31::{Context, HeadBuffers, MarkovBuffers, SamplerBuffers};
use wavepick::wgpu31::{device_descriptor, wgpu};
use wavepick::{ElementType, SamplerOptions, Sampling, Shape, SlotCapacity, Status};

const DRAFT: usize = 5;
const ROUNDS: usize = 32;
const PROMPT: [u32; 2] = [17, 404];

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&device_descriptor(&adapter)))?;
    let engine = Engine::new(device, queue)?;

    let request = Sampling::new().temperature(0.8).top_k(50).seed(7).history(&PROMPT);
    let request = request.repetition_penalty(1.3);
    let speculative = engine.decode(&request, DRAFT, ROUNDS)?;
    let plain = engine.decode(&request, 0, speculative.len())?;
    println!("on {}: {speculative:?}", adapter.get_info().name);
    if speculative != plain {
        return Err(format!("plain decoding gave {plain:?}").into());
    }
    println!("{ROUNDS} rounds gave the same {} tokens as plain decoding", plain.len());
    Ok(())
}

struct Engine {
    device: wgpu::Device,
    queue: wgpu::Queue,
    context: Context,
    /// The output head's weights, which also serve as the drafter's W2.
    head: wgpu::Buffer,
    w1: wgpu::Buffer,
    embeddings: wgpu::Buffer,
}

impl Engine {
    fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let ((head, _), (w1, embeddings)) = (random_matrix(1), random_matrix(2));
        let [head, w1, embeddings] =
            [&head, &w1, bytemuck::cast_slice(&embeddings)].map(|bytes| upload(&device, bytes));
        Ok(Self { context: Context::new(&device, &queue)?, device, queue, head, w1, embeddings })
    }

    /// The tokens of so many rounds. With no draft, each is a step of plain decoding.
    fn decode(&self, request: &Sampling, draft: usize, rounds: usize) -> Result<Vec<u32>> {
        let Self { device, queue, context, .. } = self;
        let (rows, speculates) = (draft + 1, draft > 0);
        let shape = Shape::new(rows, VOCABULARY);
        let options = SamplerOptions::new().bias_and_penalties(true);
        let markov = context.prepare_markov(ElementType::F32, WEIGHTS, draft)?;
        let head = context.prepare_head(WEIGHTS, rows)?;
        let sampler =
            context.prepare_sampler(ElementType::F32, shape, &options.verify(speculates))?;

        let words = |count: usize| context.create_buffer(4 * count as u64);
        let buffers = [
            upload(device, bytemuck::bytes_of(&[PROMPT[1], PROMPT[0]])),
            // A real drafter's layers would write these logits. Here they stay 0.
            words(DRAFT * VOCABULARY)?,
            words(DRAFT)?,
            words(1)?,
            words(rows * WIDTH)?,
            words(rows * VOCABULARY)?,
            words(rows)?,
            context.create_buffer(sampler.result_bytes())?,
            context.create_buffer(sampler.scratch_bytes().max(markov.scratch_bytes()))?,
        ];
        let [recent, draft_logits, drafts, status, hidden, logits, all_slot_0, results, scratch] =
            buffers.each_ref().map(|buffer| buffer.slice(..));
        let slots =
            context.create_slots(1, SlotCapacity::new().history(PROMPT.len() + rows * rounds))?;
        slots.write(0, request)?;

        let drafting = MarkovBuffers {
            embeddings: self.w1.slice(..),
            weights: self.head.slice(..),
            logits: draft_logits,
            shape: Shape::new(draft, VOCABULARY),
            first_token: recent,
            tokens: drafts,
            status,
            scratch,
        };
        let drafting = markov.bind_with_noise_of(&drafting, &slots, 0)?;
        let forward =
            Kernel::new(device, "forward", &[recent, drafts, self.embeddings.slice(..), hidden]);
        let head = head.bind(&HeadBuffers::new([self.head.slice(..)], hidden, logits, shape))?;
        let mut sampling = SamplerBuffers::new(logits, shape, &slots, results).scratch(scratch);
        if speculates {
            sampling = sampling.slot_map(all_slot_0).drafts(drafts);
        }
        let sampling = sampler.bind(&sampling)?;
        let advance = Kernel::new(device, "advance", &[recent, results.slice(..4 * rows as u64)]);

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for _ in 0..rounds {
            if speculates {
                drafting.record_in(&mut pass);
            }
            forward.record_in(&mut pass, rows);
            head.record_in(&mut pass);
            sampling.record_in(&mut pass);
            advance.record_in(&mut pass, 1);
        }
        drop(pass);
        queue.submit([encoder.finish()]);

        match Status::from_bits(context.read(status)?[0]) {
            Status::OK => Ok(slots.read(0)?.history.split_off(PROMPT.len())),
            status => Err(format!("the draft failed: {status}").into()),
        }
    }
}
