//! Puts a workload on a GPU.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wavepick::dispatch::{AttentionBuffers, Context, Gpu, HeadBuffers, MarkovBuffers};
use wavepick::dispatch::{SamplerBuffers, ScoreBuffers, TopKBuffers};
use wavepick::{ElementType, HeadOptions, Scoring, SlotCapacity};

use super::floats::Inputs;
use super::selection::{Selection, Task, settle, top_k_options};
use super::timer::{Batch, Batches, Call, OnDevice};
use super::{Kind, Sweep, Workload, resident_sweep};
use crate::conformance::floats::Noise;

/// What each job runs in a turn.
pub(super) type Jobs<Bound> = [Vec<Bound>];

/// What timing needs of a backend, beyond the engine level.
pub(super) trait Clock: Gpu {
    /// A new buffer, filled on the device with copies of another.
    fn repeated(
        _: &Context<Self>,
        source: &Self::Buffer,
        bytes: u64,
    ) -> wavepick::Result<Self::Buffer>;
    fn output_for_host(context: &Context<Self>, bytes: u64) -> wavepick::Result<Self::Buffer> {
        context.create_buffer(bytes)
    }
    /// A call that gives the first bytes of its output.
    fn round_trip(
        context: &Context<Self>,
        bound: Self::Bound,
        output: Self::Buffer,
        bytes: u64,
    ) -> wavepick::Result<Call<'_>> {
        let work = [bound];
        Ok(Box::new(move || {
            context.run(&work).and_then(|()| context.read(Self::slice(&output, ..bytes)))
        }))
    }
    /// Runs batches back to back, and returns each one's time on the device.
    fn time(
        _: &Context<Self>,
        _: &Jobs<Self::Bound>,
        _: &[Batch],
    ) -> wavepick::Result<Vec<Duration>>;
}

/// Makes an output of so many bytes.
type NewOutput<G, Buffer> = fn(&Context<G>, u64) -> wavepick::Result<Buffer>;

impl<G: Clock> OnDevice for Context<G> {
    fn load(&self, workload: &Workload) -> Result<Batches<'_>> {
        let jobs = vec![vec![load(self, workload, Self::create_buffer)?.bound]];
        Ok(Box::new(move |batches| Ok(G::time(self, &jobs, batches)?)))
    }

    fn load_sweep(&self, sweep: &Sweep, flush_bytes: usize) -> Result<Batches<'_>> {
        let jobs = resident_sweep::load(self, sweep, flush_bytes)?;
        Ok(Box::new(move |batches| Ok(G::time(self, &jobs, batches)?)))
    }

    fn load_for_host(&self, workload: &Workload) -> Result<(Duration, Call<'_>)> {
        let Loaded { bound, preparing, output, answer_words } =
            load(self, workload, G::output_for_host)?;
        Ok((preparing, G::round_trip(self, bound, output, 4 * answer_words)?))
    }
}

/// Bound work that has given a right answer once.
struct Loaded<G: Gpu> {
    bound: G::Bound,
    preparing: Duration,
    output: G::Buffer,
    answer_words: u64,
}

impl<G: Gpu> Loaded<G> {
    fn answer(&self, context: &Context<G>) -> Result<Vec<u32>> {
        context.run(std::slice::from_ref(&self.bound))?;
        Ok(context.read(G::slice(&self.output, ..4 * self.answer_words))?)
    }
}

fn timed<T>(time: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let value = work();
    *time = start.elapsed();
    value
}

fn load<G: Clock>(
    context: &Context<G>,
    workload: &Workload,
    new_output: NewOutput<G, G::Buffer>,
) -> Result<Loaded<G>> {
    match &workload.kind {
        Kind::Selection(selection) => load_selection(context, workload.name, selection, new_output),
        Kind::Floats(task) => load_floats(context, workload, &Inputs::new(*task, workload.shape)),
        Kind::Shard(step) => {
            let (bound, output) = (step.load(context, workload.name)?, new_output(context, 0)?);
            Ok(Loaded { bound, preparing: Duration::ZERO, output, answer_words: 0 })
        }
    }
}

fn load_selection<G: Clock>(
    context: &Context<G>,
    name: &str,
    workload: &Selection,
    new_output: NewOutput<G, G::Buffer>,
) -> Result<Loaded<G>> {
    let logits = workload.logits();
    let (element, bytes) = logits.bytes();
    let (input, shape) = (context.upload(bytes)?, workload.shape);
    let mut preparing = Duration::ZERO;
    let (bound, output) = match &workload.task {
        &Task::TopK(k) => {
            let top_k =
                timed(&mut preparing, || context.prepare_top_k(element, shape, &top_k_options(k)))?;
            let scratch = context.create_buffer(top_k.scratch_bytes())?;
            let indices = new_output(context, (4 * shape.rows * k) as u64)?;
            let buffers = TopKBuffers::new(G::slice(&input, ..), shape, G::slice(&indices, ..));
            (top_k.bind(&buffers.scratch(G::slice(&scratch, ..)))?, indices)
        }
        Task::Score => {
            let scoring = timed(&mut preparing, || {
                context.prepare_scoring(element, shape, &Scoring::new(1))
            })?;
            let (ids, bytes) = (context.upload(&workload.ids())?, 4 * shape.rows as u64);
            let (log_probs, ranks) = (context.create_buffer(bytes)?, new_output(context, bytes)?);
            let scratch = context.create_buffer(scoring.scratch_bytes())?;
            let [input, ids, log_probs, written, scratch] =
                [&input, &ids, &log_probs, &ranks, &scratch].map(|buffer| G::slice(buffer, ..));
            (
                scoring.bind(
                    &ScoreBuffers::new(input, shape, ids, log_probs, written).scratch(scratch),
                )?,
                ranks,
            )
        }
        Task::Sample(task) => {
            let sampler =
                timed(&mut preparing, || context.prepare_sampler(element, shape, &task.options))?;
            let scratch = context.create_buffer(sampler.scratch_bytes())?;
            let results = new_output(context, sampler.result_bytes())?;
            let slots = context.create_slots(shape.rows, task.capacity)?;
            wavepick::probe::fill_slots(&slots, &task.requests(shape.rows))?;
            let mut buffers =
                SamplerBuffers::new(G::slice(&input, ..), shape, &slots, G::slice(&results, ..));
            let (masks, unconditional);
            if let Some(values) = workload.unconditional() {
                unconditional = context.upload(&values)?;
                buffers = buffers.unconditional(G::slice(&unconditional, ..));
            }
            if let Some((words, mask_shape)) = workload.masks() {
                masks = context.upload(&words)?;
                buffers = buffers.masks(G::slice(&masks, ..), mask_shape);
            }
            (sampler.bind(&buffers.scratch(G::slice(&scratch, ..)))?, results)
        }
    };
    let mut expected = workload.on_cpu(&logits)?;
    let loaded = Loaded { bound, preparing, output, answer_words: expected.len() as u64 };
    let mut found = loaded.answer(context)?;
    if let Task::TopK(k) = workload.task {
        [&mut found, &mut expected].into_iter().for_each(|all| settle(all, k, &top_k_options(k)));
    }
    ensure!(found == expected, "{name} gave a wrong answer");
    Ok(loaded)
}

fn load_floats<G: Clock>(
    context: &Context<G>,
    workload: &Workload,
    inputs: &Inputs,
) -> Result<Loaded<G>> {
    let shape = workload.shape;
    let words = if let Inputs::Markov(..) = inputs { shape.rows as u64 } else { shape.extent() };
    let (written, status) = (context.create_buffer(4 * words)?, context.create_buffer(4)?);
    let (output, status) = (G::slice(&written, ..), G::slice(&status, ..));
    let mut preparing = Duration::ZERO;
    let bound = match inputs {
        Inputs::Head(weights, products, hidden) => {
            let options = HeadOptions::new().products(*products);
            let head = timed(&mut preparing, || {
                context.prepare_head_with(weights.shape, shape.rows, &options)
            })?;
            ensure!(head.products() == *products, "the device has no matrix instructions to time");
            let (weights, hidden) = (context.upload(&weights.bytes)?, context.upload(hidden)?);
            let weights = [G::slice(&weights, ..)];
            head.bind(&HeadBuffers::new(weights, G::slice(&hidden, ..), output, shape))?
        }
        Inputs::Markov(inputs, logits) => {
            let markov = timed(&mut preparing, || {
                context.prepare_markov(ElementType::F32, inputs.weights.shape, shape.rows)
            })?;
            let given = [
                context.upload(&inputs.embeddings.bytes)?,
                context.upload(&inputs.weights.bytes)?,
                context.upload(logits)?,
                context.upload(&[inputs.first_token])?,
                context.create_buffer(markov.scratch_bytes())?,
            ];
            let [embeddings, weights, logits, first_token, scratch] =
                given.each_ref().map(|buffer| G::slice(buffer, ..));
            let buffers = MarkovBuffers {
                embeddings,
                weights,
                logits,
                shape,
                first_token,
                tokens: output,
                status,
                scratch,
            };
            match &inputs.noise {
                Noise::Of(request) => {
                    let slots = context.create_slots(1, SlotCapacity::new())?;
                    slots.write(0, &request.build())?;
                    markov.bind_with_noise_of(&buffers, &slots, 0)?
                }
                _ => markov.bind(&buffers)?,
            }
        }
        Inputs::Attention(inputs, queries) => {
            let attention = timed(&mut preparing, || context.prepare_attention(inputs.shape))?;
            let given = [
                context.upload(queries)?,
                context.upload(&inputs.kv)?,
                context.upload(&inputs.sinks)?,
                context.upload(&inputs.ring)?,
                context.create_buffer(attention.scratch_bytes())?,
            ];
            let [queries, kv, sinks, ring, scratch] =
                given.each_ref().map(|buffer| G::slice(buffer, ..));
            let shape = inputs.shape;
            let buffers =
                AttentionBuffers { shape, queries, kv, sinks, ring, output, status, scratch };
            attention.bind(&buffers)?
        }
    };
    let loaded = Loaded { bound, preparing, output: written, answer_words: words };
    inputs.check(workload, &loaded.answer(context)?)?;
    Ok(loaded)
}
