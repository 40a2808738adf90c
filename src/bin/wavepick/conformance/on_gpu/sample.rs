//! Runs the steps of a script, each with results of its own. Only an edit or a gather parts them into
//! submits.

use std::collections::BTreeSet;

use wavepick::dispatch::{Gpu, PreparedSampler, SamplerBuffers, Slots};
use wavepick::probe;
use wavepick::{NONE, Result, ResultArray, Shape};

use super::memory::Memory;
use super::shards::in_rounds;
use super::{Run, narrowed};
use crate::conformance::answer::{Answer, Failure};
use crate::conformance::arrays::Tables;
use crate::conformance::matrix::{Matrix, rows_of};
use crate::conformance::on_shards::agreed;
use crate::conformance::script::{Edit, Script};

/// The sampler of the whole rows, or of one shard, with slots of its own.
struct Rank<G: Gpu> {
    sampler: PreparedSampler<G>,
    slots: Slots<G>,
    requests: Vec<wavepick::Sampling>,
}

fn prepare<G: Gpu>(
    Run { context, case, .. }: &Run<G>,
    script: &Script,
    rank: usize,
) -> Result<Rank<G>> {
    let (element, vocabulary) = (case.matrix.element, script.vocabulary(&case.matrix));
    let mut largest =
        case.device.prepared_for.unwrap_or(Shape::new(script.most_rows(), vocabulary));
    let mut options = script.options.build().i64_tokens(case.has_i64_ids());
    let (capacity, mut requests) = (script.capacity.build(), script.built_requests());
    if let Some(split) = &case.split {
        (largest, requests) = (split.columns(rank, largest), split.requests(rank, script));
        options = options.shard(split.shard(rank, vocabulary), split.exchange);
    }
    requests.retain(|_| script.arrays.is_none());
    let sampler = match script.arrays {
        Some(_) => context.prepare_sampler_for_arrays(element, largest, &options, capacity)?,
        None => context.prepare_sampler(element, largest, &options)?,
    };
    let slots = context.create_slots(requests.len(), capacity)?;
    probe::fill_slots(&slots, &requests)?;
    Ok(Rank { sampler, slots, requests })
}

pub(super) async fn run<G: Gpu>(run: &Run<'_, G>, script: &Script) -> Result<Answer, Failure> {
    let Run { context, case, .. } = run;
    let (vocabulary, split) = (script.vocabulary(&case.matrix), case.split.as_ref());
    let tables = script.arrays.as_ref().map(|layout| Tables::new(&script.requests, layout));
    let ranks =
        (0..split.map_or(1, |split| split.parts.len())).map(|rank| prepare(run, script, rank));
    let ranks = ranks.collect::<Result<Vec<_>>>()?;

    let mask_words = script.masks.as_ref().map(|(words, _)| words);
    let token_map = script.token_map.as_ref().map(|(map, _)| map);
    let probs = script.draft_probs.as_deref().map(bytemuck::pod_collect_to_vec);
    let Script { slot_map, mask_map, drafts, parents, row_map, .. } = script;
    let [slot_map, mask_map, drafts, parents, row_map] =
        [slot_map, mask_map, drafts, parents, row_map].map(Option::as_ref);
    let lists =
        [slot_map, mask_map, drafts, parents, row_map, token_map, mask_words, probs.as_ref()];
    let inputs = lists.map(|list| list.map_or(&[][..], |words| bytemuck::cast_slice(words)));
    let arrays = tables.iter().flat_map(|tables| &tables.arrays).map(|(_, bytes, ..)| &bytes[..]);
    let unconditional = script.unconditional.as_ref().map(Matrix::bytes);
    let inputs = Vec::from_iter(inputs.into_iter().chain(arrays).chain(unconditional.as_deref()));
    // A rank has the results of each step, and then its record.
    let record_bytes = |rows| ranks[0].sampler.record_bytes(rows) as usize;
    let mut outputs = vec![ranks[0].sampler.result_bytes() as usize; script.steps.len()];
    outputs.push(record_bytes(script.most_rows()));
    let scratch = ranks.iter().map(|own| own.sampler.scratch_bytes()).fold(0, u64::max);
    let memory = Memory::new(run, &inputs, &outputs.repeat(ranks.len()), scratch)?;
    let output = |rank: usize, step: usize| memory.output(rank * outputs.len() + step);
    let record = |rank| output(rank, script.steps.len());
    let gathered =
        context.create_buffer((ranks.len() * record_bytes(script.most_rows())) as u64)?;

    let bind = |rank: usize, step: usize, round: usize| {
        let (Rank { sampler, slots, .. }, rows) = (&ranks[rank], &script.steps[step]);
        let shape = script.logits_of(&case.matrix, rows);
        let shape = split.map_or(shape, |split| split.columns(rank, shape));
        let (logits, results) = (memory.logits(), output(rank, step));
        let mut buffers = match &tables {
            Some(_) => SamplerBuffers::without_slots(logits, shape, results),
            None => SamplerBuffers::new(logits, shape, slots, results),
        }
        .scratch(memory.scratch());
        let by_row = |list: usize| lists[list].map(|_| memory.input_from(list, 4 * rows.start));
        let setters = [
            SamplerBuffers::slot_map,
            SamplerBuffers::mask_map,
            SamplerBuffers::drafts,
            SamplerBuffers::parents,
        ];
        for (list, set) in setters.into_iter().enumerate() {
            buffers = by_row(list).into_iter().fold(buffers, set);
        }
        if let Some(map) = by_row(4) {
            buffers = buffers.row_map(map, rows.len());
        }
        if token_map.is_some() {
            buffers = buffers.token_map(memory.input(5), vocabulary);
        }
        if probs.is_some() {
            buffers = buffers.draft_probs(memory.input_from(7, 4 * rows.start * vocabulary));
        }
        if unconditional.is_some() {
            buffers = buffers.unconditional(memory.input(inputs.len() - 1));
        }
        if let Some((_, masks)) = script.masks {
            let skipped = if script.mask_map.is_some() { 0 } else { rows.start };
            buffers = buffers.masks(memory.input(6), rows_of(masks, skipped..masks.rows));
        }
        buffers = match (split, round) {
            (None, _) => buffers,
            (_, 0) => buffers.offer(record(rank)),
            (Some(split), 1) if split.weighs() => {
                buffers.weigh(record(rank), G::slice(&gathered, ..))
            }
            _ => buffers.merge(G::slice(&gathered, ..)),
        };
        match &tables {
            Some(tables) => sampler
                .bind_arrays(&buffers, &tables.build(|place| memory.input(lists.len() + place))),
            None => sampler.bind(&buffers),
        }
    };
    let mut starts = BTreeSet::from([0, script.steps.len()]);
    starts.extend(script.edits.iter().map(|(step, _)| step));
    starts.extend((0..script.steps.len()).filter(|_| split.is_some()));
    let rounds = |(&first, &end): (&usize, &usize)| {
        let round = |round| {
            let all = (first..end).flat_map(|step| (0..ranks.len()).map(move |rank| (rank, step)));
            all.map(|(rank, step)| bind(rank, step, round)).collect::<Result<Vec<_>>>()
        };
        (0..split.map_or(1, |split| 2 + usize::from(split.weighs()))).map(round).collect()
    };
    let work =
        starts.iter().zip(starts.iter().skip(1)).map(rounds).collect::<Result<Vec<Vec<_>>>>()?;
    let submits = work.iter().zip(&starts).map(|(rounds, &step)| {
        let (records, bytes) =
            ((0..ranks.len()).map(record), record_bytes(script.steps[step].len()));
        in_rounds(run, rounds, records.collect(), bytes, &gathered)
    });
    let submits = submits.collect::<Result<Vec<_>>>()?;
    let write_slots = |Rank { slots, requests, .. }: &Rank<G>| {
        probe::fill_slots(slots, requests)?;
        let mut spoilers = script.garbage.iter().chain(&script.noise).filter(|_| tables.is_none());
        spoilers.try_for_each(|&(slot, word, value)| probe::spoil_slot(slots, slot, word, value))
    };
    let play = async || {
        for (turn, &step) in starts.iter().enumerate() {
            for Rank { slots, .. } in &ranks {
                script.edits_before(step).try_for_each(|edit| match *edit {
                    Edit::Append { slot, ref tokens } => slots.append(slot, tokens),
                    Edit::Truncate { slot, length } => slots.truncate(slot, length),
                    Edit::Fork { from, to, stream } => slots.fork(from, to, stream),
                })?;
            }
            if let Some(submit) = submits.get(turn) {
                submit().await?;
            }
        }
        Ok(())
    };
    memory.run(play, || ranks.iter().try_for_each(write_slots)).await?;

    let mut answers = Vec::new();
    for (rank, own) in ranks.iter().enumerate() {
        answers.push(read(run, script, own, |step| output(rank, step)).await?);
    }
    // A shard that dissents has other requests to read back.
    if let [first, .., last] = &mut answers[..]
        && split.is_some_and(|split| split.dissent.is_some())
    {
        last.progress.clone_from(&first.progress);
    }
    agreed(answers)
}

async fn read<'a, G: Gpu>(
    Run { context, case, .. }: &Run<'_, G>,
    script: &Script,
    Rank { sampler, slots, .. }: &Rank<G>,
    output: impl Fn(usize) -> G::Slice<'a>,
) -> Result<Answer, Failure> {
    let mut answer = Answer::default();
    for (step, rows) in script.steps.iter().enumerate() {
        answer.draws.append(&mut sampler.read_draws_async(output(step), rows.len()).await?);
        let words: Vec<u32> = context.read_async(output(step)).await?;
        let best = script.options.log_probs.unwrap_or(0);
        for (array, width) in [
            (ResultArray::Tokens, 1),
            (ResultArray::NextTokens, 1),
            (ResultArray::BestTokens, best),
        ] {
            if let Some(bytes) = sampler.result_range(array).filter(|_| case.has_i64_ids()) {
                narrowed(
                    case,
                    words[bytes.start as usize / 4..][..2 * width * rows.len()].to_vec(),
                )?;
            }
        }
        if script.options.verify {
            let verified = sampler.read_verified_async(output(step), rows.len()).await?;
            answer.accepted.extend(verified.iter().map(|sequence| sequence.accepted));
            if let Some(bytes) = sampler.result_range(ResultArray::Paths) {
                let entries = words[bytes.start as usize / 4..][..rows.len()].iter();
                let steps = verified.iter().flat_map(|sequence| &sequence.path);
                if !entries.filter(|&&entry| entry != NONE).eq(steps) {
                    return Err(Failure::Fault("a row past its path is not NONE".into()));
                }
            }
            answer.paths.extend(verified.into_iter().map(|sequence| sequence.path));
        }
    }
    for slot in script.watched_slots() {
        answer.progress.push(slots.read_async(slot).await?);
    }
    Ok(answer)
}
