//! Times a workload, after checking its answer: by GPU timestamps, or on the CPU by the clock.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::{Task, Workload};
use crate::wgpu31::backend::{adapters, context::guard};
use crate::wgpu31::{Bound, Context, ContextOptions, SampleBuffers, TopKBuffers};
use crate::wgpu31::{SlotCapacity, device_descriptor, wgpu};
use crate::{Backend, DeviceInfo, ElementType, Error, Logits, NONE, Picker, Result};

const BATCH: Duration = Duration::from_millis(2);
const BUSY_FOR: Duration = Duration::from_secs(1);
// These two bound the size of a command buffer.
const MOST_CALLS_A_PASS: u64 = 200;
const MOST_PASSES: usize = 1000;

/// A device that workloads can be timed on.
#[derive(Debug)]
pub struct Bench {
    context: Option<Context>,
}

/// A workload that gave the reference's answer, with its input resident on the device.
#[derive(Debug)]
pub struct Timer<'a>(Subject<'a>);

#[derive(Debug)]
enum Subject<'a> {
    Cpu(&'a Workload, Vec<f32>),
    Gpu(&'a Context, Bound),
}

impl Bench {
    /// Opens a device with all that it offers. A GPU must have timestamp queries.
    pub fn new(device: &DeviceInfo) -> Result<Self> {
        let with_timestamps = |adapter: &wgpu::Adapter| {
            let mut descriptor = device_descriptor(adapter);
            descriptor.required_features |= wgpu::Features::TIMESTAMP_QUERY;
            descriptor
        };
        let open = || adapters::open(device, with_timestamps, &ContextOptions::new());
        Ok(Self { context: (device.backend == Backend::Wgpu).then(open).transpose()? })
    }

    /// Makes the input, and runs the workload once to check it against the reference.
    pub fn load<'a>(&'a self, workload: &'a Workload) -> Result<Timer<'a>> {
        let logits = workload.logits();
        let Some(context) = &self.context else {
            return Ok(Timer(Subject::Cpu(workload, logits)));
        };
        let expected = on_cpu(workload, &logits)?;
        let (bound, output) = bind(context, workload, &logits)?;
        context.submit(|encoder| bound.record(encoder))?;
        if context.read::<u32>(output.slice(..4 * expected.len() as u64))? != expected {
            return Err(Error::device(format!("{} gave a wrong answer", workload.name)));
        }
        Ok(Timer(Subject::Gpu(context, bound)))
    }
}

impl Timer<'_> {
    /// The time of back-to-back calls. They share one output and scratch, so they cannot overlap.
    pub fn time(&self, calls: u64) -> Result<Duration> {
        match &self.0 {
            Subject::Cpu(workload, logits) => {
                let start = Instant::now();
                for _ in 0..calls {
                    black_box(on_cpu(workload, black_box(logits))?);
                }
                Ok(start.elapsed())
            }
            Subject::Gpu(context, bound) => {
                let passes = calls.div_ceil(MOST_CALLS_A_PASS).max(1);
                let sizes: Vec<_> = (0..passes).map(|pass| (calls + pass) / passes).collect();
                let submits =
                    sizes.chunks(MOST_PASSES).map(|sizes| time_passes(context, bound, sizes));
                submits.map(|times| Ok(times?.iter().sum::<Duration>())).sum()
            }
        }
    }

    /// The median time of a call.
    ///
    /// A GPU slows its clock whenever it waits for the host. So it gets up to a second of batches
    /// in one submit, and the first two thirds are warm-up. The CPU times 3 to 21 single calls.
    pub fn median(&self) -> Result<Duration> {
        let how_many = |budget: Duration, each: Duration, least: f64, most: f64| {
            budget.div_duration_f64(each).clamp(least, most) as usize
        };
        let once = self.time(1)?.max(Duration::from_micros(1));
        let (mut times, calls) = match &self.0 {
            Subject::Cpu(..) => {
                let runs = 0..how_many(BUSY_FOR, once, 3.0, 21.0);
                (runs.map(|_| self.time(1)).collect::<Result<_>>()?, 1)
            }
            Subject::Gpu(context, bound) => {
                let calls = how_many(BATCH, once, 1.0, MOST_CALLS_A_PASS as f64) as u64;
                let batch = self.time(calls)?.max(once);
                let batches = how_many(BUSY_FOR, batch, 6.0, MOST_PASSES as f64);
                let mut times = time_passes(context, bound, &vec![calls; batches])?;
                (times.split_off(batches * 2 / 3), calls)
            }
        };
        times.sort_unstable();
        Ok(times[times.len() / 2] / calls as u32)
    }
}

/// The indices or the tokens.
fn on_cpu(workload: &Workload, logits: &[f32]) -> Result<Vec<u32>> {
    let logits = Logits::new(logits, workload.shape);
    match &workload.task {
        Task::TopK(options) => Ok(Picker::cpu().top_k(logits, options)?.indices),
        Task::Sample(request, _) => {
            let masks = workload.masks();
            let logits = masks.iter().fold(logits, |all, (words, shape)| all.masks(words, *shape));
            let draws = Picker::cpu().sample(logits, &workload.requests(request))?;
            Ok(draws.iter().map(|draw| draw.token.unwrap_or(NONE)).collect())
        }
    }
}

/// The bound work, and the buffer that starts with its indices or tokens.
fn bind(context: &Context, workload: &Workload, logits: &[f32]) -> Result<(Bound, wgpu::Buffer)> {
    let (input, shape) = (context.upload(logits)?, workload.shape);
    match &workload.task {
        Task::TopK(options) => {
            let top_k = context.prepare_top_k(ElementType::F32, shape, options)?;
            let scratch = context.create_buffer(top_k.scratch_bytes())?;
            let indices = context.create_buffer((4 * shape.rows * options.k) as u64)?;
            let buffers = TopKBuffers::new(input.slice(..), shape, indices.slice(..));
            Ok((top_k.bind(&buffers.scratch(scratch.slice(..)))?, indices))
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
            Ok((sampler.bind(&buffers.scratch(scratch.slice(..)))?, results))
        }
    }
}

/// Submits a pass of so many calls for each size, all at once, and returns each pass's time.
fn time_passes(context: &Context, bound: &Bound, sizes: &[u64]) -> Result<Vec<Duration>> {
    let count = 2 * sizes.len() as u32;
    let descriptor =
        wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
    let queries = guard(&context.device, || context.device.create_query_set(&descriptor))?;
    let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
    let stamps = context.allocate(8 * u64::from(count), usage)?;
    context.submit(|encoder| {
        for (first, &calls) in (0..).step_by(2).zip(sizes) {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set: &queries,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = encoder.begin_compute_pass(&descriptor);
            (0..calls).for_each(|_| bound.record_in(&mut pass));
        }
        encoder.resolve_query_set(&queries, 0..count, &stamps, 0);
    })?;
    let period = f64::from(context.queue.get_timestamp_period());
    let elapsed = |[start, end]: [u64; 2]| {
        Duration::from_nanos((end.saturating_sub(start) as f64 * period) as u64)
    };
    Ok(context.read(stamps.slice(..))?.into_iter().map(elapsed).collect())
}
