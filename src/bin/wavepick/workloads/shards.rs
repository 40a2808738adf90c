//! The steps of a split vocabulary, each timed by itself on one shard.

use anyhow::{Result, bail, ensure};
use wavepick::dispatch::{Context, Gpu, SamplerBuffers, TopKBuffers};
use wavepick::{Exchange, Shape, Shard};

use super::selection::{self, Selection, Task, top_k_options};
use super::{Kind, Workload};

const SPLIT: [(&str, Exchange); 9] = [
    ("argmax-vocab", Exchange::Candidates),
    ("topk-vocab", Exchange::Candidates),
    ("sample-top-k", Exchange::Candidates),
    ("sample-top-k-batch", Exchange::Candidates),
    ("sample-plain-batch", Exchange::Candidates),
    ("sample-full-batch", Exchange::Candidates),
    ("sample-top-p", Exchange::Masses),
    ("sample-top-p-batch", Exchange::Masses),
    ("sample-top-p-batch", Exchange::Logits),
];

#[derive(Clone, Debug)]
pub(super) struct Step {
    selection: Selection,
    shards: usize,
    exchange: Exchange,
    /// How many gathers come before it.
    round: usize,
}

/// Each is named for its workload, its exchange, its shards and its step.
pub fn all() -> Vec<Workload> {
    let mut all = Vec::new();
    for Workload { name, shape, kind } in selection::all() {
        let Kind::Selection(selection) = kind else { continue };
        for (_, exchange) in SPLIT.into_iter().filter(|own| own.0 == name) {
            let steps = ["offer"].iter().chain(&["weigh", "merge"][2 - exchange.gathers()..]);
            for shards in [2, 4, 8] {
                all.extend(steps.clone().enumerate().map(|(round, step)| Workload {
                    name: format!("{name}/{exchange}/{shards}/{step}").leak(),
                    shape,
                    kind: Kind::Shard(Box::new(Step {
                        selection: *selection.clone(),
                        shards,
                        exchange,
                        round,
                    })),
                }));
            }
        }
    }
    all
}

fn whole_of<G: Gpu, const N: usize>(buffers: [&G::Buffer; N]) -> [G::Slice<'_>; N] {
    buffers.map(|buffer| G::slice(buffer, ..))
}

impl Step {
    /// Runs every shard's steps and checks the answer. Returns this step of the second shard, whose first
    /// token is the least aligned.
    pub fn load<G: Gpu>(&self, context: &Context<G>, name: &str) -> Result<G::Bound> {
        let Self { selection, shards, exchange, .. } = self;
        let (logits, whole) = (selection.logits(), selection.shape);
        let ((element, bytes), masks) = (logits.bytes(), selection.masks());
        let (input, width) = (context.upload(bytes)?, whole.columns / shards);
        let expected = selection.on_cpu(&logits)?;
        let (output, status) = (
            context.create_buffer(64 * expected.len() as u64)?,
            context.create_buffer(4 * whole.rows as u64)?,
        );
        let mask_words = context.upload(masks.as_ref().map_or(&[][..], |(words, _)| words))?;

        let (mut gathered, mut rounds, mut records) = (None, vec![Vec::new(); 3], Vec::new());
        for first in (0..*shards).map(|rank| rank * width) {
            let (shard, shape) = (
                Shard::new(first, whole.columns, *shards),
                Shape { columns: width, offset: first, ..whole },
            );
            let mut memory = |record_bytes: u64, scratch_bytes| -> Result<_> {
                let all = gathered
                    .take()
                    .map_or_else(|| context.create_buffer(*shards as u64 * record_bytes), Ok)?;
                records.push(context.create_buffer(record_bytes)?);
                let record = records[records.len() - 1].clone();
                Ok([record, gathered.insert(all).clone(), context.create_buffer(scratch_bytes)?])
            };
            let steps = match &selection.task {
                &Task::TopK(k) => {
                    let top_k =
                        context.prepare_shard_top_k(element, shape, &top_k_options(k), shard)?;
                    let memory = memory(top_k.record_bytes(shape.rows), top_k.scratch_bytes())?;
                    let [record, all, scratch] = whole_of::<G, 3>(memory.each_ref());
                    let [input, written, status] = whole_of::<G, 3>([&input, &output, &status]);
                    let buffers = || TopKBuffers::new(input, shape, written).scratch(scratch);
                    vec![
                        top_k.bind(&buffers().offer(record))?,
                        top_k.bind(&buffers().merge(all, status))?,
                    ]
                }
                Task::Sample(task) => {
                    let sampler = context.prepare_sampler(
                        element,
                        shape,
                        &task.options.clone().shard(shard, *exchange),
                    )?;
                    let slots = context.create_slots(shape.rows, task.capacity)?;
                    wavepick::probe::fill_slots(&slots, &task.requests(shape.rows))?;
                    let memory = memory(sampler.record_bytes(shape.rows), sampler.scratch_bytes())?;
                    let [record, all, scratch] = whole_of::<G, 3>(memory.each_ref());
                    let [input, written, mask_words] =
                        whole_of::<G, 3>([&input, &output, &mask_words]);
                    let buffers = || {
                        let buffers =
                            SamplerBuffers::new(input, shape, &slots, written).scratch(scratch);
                        masks.iter().fold(buffers, |own, (_, shape)| own.masks(mask_words, *shape))
                    };
                    let weigh =
                        (*exchange == Exchange::Masses).then(|| buffers().weigh(record, all));
                    let steps = [Some(buffers().offer(record)), weigh, Some(buffers().merge(all))];
                    steps
                        .iter()
                        .flatten()
                        .map(|step| sampler.bind(step))
                        .collect::<Result<_, _>>()?
                }
                Task::Score => bail!("scoring is not split"),
            };
            rounds.iter_mut().zip(steps).for_each(|(round, step)| round.push(step));
        }
        for round in &rounds[..=exchange.gathers()] {
            context.run(round)?;
            let sent = records.iter().map(|own| context.read::<u32>(G::slice(own, ..)));
            let sent = sent.collect::<Result<Vec<_>, _>>()?.concat();
            gathered.iter().try_for_each(|all| context.write(G::slice(all, ..), &sent))?;
        }
        let found: Vec<u32> = context.read(G::slice(&output, ..4 * expected.len() as u64))?;
        ensure!(found == expected, "{name} gave a wrong answer");
        Ok(rounds[self.round].swap_remove(1))
    }
}
