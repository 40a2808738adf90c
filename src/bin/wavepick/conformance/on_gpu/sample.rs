//! Runs the steps of a script, each with results of its own. Only an edit parts them into submits.

use std::collections::BTreeSet;

use wavepick::dispatch::{Gpu, SamplerBuffers};
use wavepick::probe;
use wavepick::{NONE, Result, ResultArray, Shape};

use super::memory::Memory;
use super::{Run, narrowed};
use crate::conformance::answer::{Answer, Failure};
use crate::conformance::arrays::Tables;
use crate::conformance::matrix::{Matrix, rows_of};
use crate::conformance::script::{Edit, Script};

pub(super) fn run<G: Gpu>(run: &Run<G>, script: &Script) -> Result<Answer, Failure> {
    let Run { context, case, .. } = run;
    let vocabulary = script.vocabulary(&case.matrix);
    let largest = case.device.prepared_for.unwrap_or(Shape::new(script.most_rows(), vocabulary));
    let (element, options) =
        (case.matrix.element, &script.options.build().i64_tokens(case.has_i64_ids()));
    let capacity = script.capacity.build();
    let tables = script.arrays.as_ref().map(|layout| Tables::new(&script.requests, layout));
    let (sampler, requests) = match tables {
        Some(_) => {
            (context.prepare_sampler_for_arrays(element, largest, options, capacity)?, vec![])
        }
        None => (context.prepare_sampler(element, largest, options)?, script.built_requests()),
    };
    let slots = context.create_slots(requests.len(), capacity)?;
    probe::fill_slots(&slots, &requests)?;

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
    let outputs = vec![sampler.result_bytes() as usize; script.steps.len()];
    let memory = Memory::new(run, &inputs, &outputs, sampler.scratch_bytes())?;

    let mut steps = Vec::new();
    for (step, rows) in script.steps.iter().enumerate() {
        let shape = script.logits_of(&case.matrix, rows);
        let (logits, results) = (memory.logits(), memory.output(step));
        let mut buffers = match &tables {
            Some(_) => SamplerBuffers::without_slots(logits, shape, results),
            None => SamplerBuffers::new(logits, shape, &slots, results),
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
        steps.push(match &tables {
            Some(tables) => sampler
                .bind_arrays(&buffers, &tables.build(|place| memory.input(lists.len() + place)))?,
            None => sampler.bind(&buffers)?,
        });
    }
    let write_slots = || {
        probe::fill_slots(&slots, &requests)?;
        let mut spoilers = script.garbage.iter().chain(&script.noise).filter(|_| tables.is_none());
        spoilers.try_for_each(|&(slot, word, value)| probe::spoil_slot(&slots, slot, word, value))
    };
    let mut starts = BTreeSet::from([0, steps.len()]);
    starts.extend(script.edits.iter().map(|(step, _)| step));
    let parts = starts.iter().zip(starts.iter().skip(1));
    let submits = parts.map(|(&first, &end)| (run.submitter)(context, &steps[first..end]));
    let submits = submits.collect::<Result<Vec<_>>>()?;
    let play = || {
        for (turn, &step) in starts.iter().enumerate() {
            script.edits_before(step).try_for_each(|edit| match *edit {
                Edit::Append { slot, ref tokens } => slots.append(slot, tokens),
                Edit::Truncate { slot, length } => slots.truncate(slot, length),
                Edit::Fork { from, to, stream } => slots.fork(from, to, stream),
            })?;
            submits.get(turn).map_or(Ok(()), |submit| submit())?;
        }
        Ok(())
    };
    memory.run(Box::new(play), write_slots)?;

    let mut answer = Answer::default();
    for (step, rows) in script.steps.iter().enumerate() {
        answer.draws.append(&mut sampler.read_draws(memory.output(step), rows.len())?);
        let words: Vec<u32> = context.read(memory.output(step))?;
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
            let verified = sampler.read_verified(memory.output(step), rows.len())?;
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
    let watched = script.watched_slots().map(|slot| slots.read(slot));
    answer.progress = watched.collect::<Result<_>>()?;
    Ok(answer)
}
