//! Runs a case on the CPU, doing a chained sampler's part between the calls.

use std::ops::Range;

use wavepick::probe::blank_draw;
use wavepick::{Draft, Element, Logits, NONE, Picker, Result, Sampling, Status};

use super::answer::{Answer, Failure};
use super::arrays::Tables;
use super::case::{Case, Operation, Spelling, widened};
use super::floats::{MarkovInputs, Noise, Quantised};
use super::matrix::{rows_of, words};
use super::on_shards::{self, Batch};
use super::oracle::Rings;
use super::script::{Edit, Script};

pub(super) fn run<T: Element>(case: &Case) -> Result<Answer, Failure> {
    let picker = &Picker::cpu();
    let values: Vec<T> = bytemuck::pod_collect_to_vec(&case.matrix.bytes());
    let mut logits = Logits::new(&values, case.matrix.shape);
    let [wide_starts, wide_lengths] =
        [&case.starts, &case.lengths].map(|list| widened(list.as_deref().unwrap_or_default()));
    let (Spelling { wide, has_ends }, each) = (case.spelling, case.sequences);
    if let Some(starts) = &case.starts {
        logits = if wide[0] { logits.starts_i64(&wide_starts) } else { logits.starts(starts) };
    }
    if let Some(lengths) = &case.lengths {
        logits = match (has_ends, wide[1]) {
            (true, true) => logits.ends_i64(&wide_lengths),
            (true, false) => logits.ends(lengths),
            (false, true) => {
                logits.sequence_lengths_i64(&wide_lengths, each.rows_each, each.compression)
            }
            (false, false) => logits.sequence_lengths(lengths, each.rows_each, each.compression),
        };
    }
    if let Some(pages) = &case.pages {
        let map = pages.map.as_deref().unwrap_or_default();
        logits = logits.page_table(pages.table(&pages.entries[..], map));
    }
    let floats: &[f32] = bytemuck::cast_slice(&case.matrix.words);
    let answer = match &case.operation {
        Operation::TopK(options) => {
            let options = options.build().paged(case.pages.is_some());
            let ranked = match &case.split {
                Some(split) => Ok(on_shards::top_k(split, &values, case.matrix.shape, &options)?),
                None => picker.top_k(logits, &options),
            };
            ranked.map(|ranked| Answer {
                values: words(T::TYPE, bytemuck::cast_slice(&ranked.values)),
                indices: ranked.indices,
                log_sum_exp: ranked.log_sum_exp,
                ..Answer::default()
            })
        }
        Operation::Sample(script) => return play(picker, &values, case, script),
        Operation::Score(options, ids) => {
            picker.score(logits, ids, &options.build()).map(|scores| Answer {
                indices: scores.ranks,
                floats: scores.log_probs,
                ..Answer::default()
            })
        }
        Operation::Head(inputs) => {
            let Quantised { shape, bytes } = &inputs.weights;
            let head = picker.load_head_with(
                *shape,
                bytes,
                &wavepick::HeadOptions::new().products(inputs.products),
            )?;
            let alone = values.chunks(shape.width).map(|state| head.logits_from(state));
            let alone = alone.collect::<Result<Vec<_>>>()?.concat();
            Ok(Answer { floats: head.logits_from(&values)?, alone, ..Answer::default() })
        }
        Operation::Markov(inputs) => {
            let MarkovInputs { embeddings, weights, first_token, noise, .. } = &**inputs;
            let markov = picker.load_markov(weights.shape, &embeddings.bytes, &weights.bytes)?;
            let indices = match noise {
                Noise::Of(request) => {
                    markov.draft_with_noise_of(logits, *first_token, &request.build())
                }
                _ => markov.draft(logits, *first_token),
            };
            Ok(Answer { indices: indices?, ..Answer::default() })
        }
        Operation::Attention(inputs) => {
            Ok(Answer { floats: picker.attention(&inputs.borrow(floats))?, ..Answer::default() })
        }
    };
    Ok(answer?)
}

fn play<T: Element>(
    picker: &Picker,
    values: &[T],
    case: &Case,
    script: &Script,
) -> Result<Answer, Failure> {
    let (mut answer, mut requests) = (Answer::default(), script.built_requests());
    if let Some(layout) = &script.arrays {
        let tables = Tables::new(&script.requests, layout);
        requests = tables.build(|place| &tables.arrays[place].1[..]).requests(requests.len())?;
    }
    let unconditional: Option<Vec<T>> =
        script.unconditional.as_ref().map(|own| bytemuck::pod_collect_to_vec(&own.bytes()));
    let mut rings = Rings::new(script);
    for (number, step) in script.steps.iter().enumerate() {
        apply_edits(script, number, &mut requests, &mut rings)?;
        for (slot, rows) in script.sequences(step) {
            if slot != NONE {
                let mask_map: Vec<_> = rows.clone().map(|row| script.mask_of(row)).collect();
                let logits = |shape| {
                    let logits = Logits::new(values, shape);
                    let logits =
                        unconditional.iter().fold(logits, |own, other| own.unconditional(other));
                    with_maps_and_masks(logits, script, &rows, &mask_map)
                };
                let (shape, vocabulary) =
                    (script.logits_of(&case.matrix, &rows), script.vocabulary(&case.matrix));
                let draft = script.options.verify.then(|| {
                    let draft = Draft::new(script.draft(&rows));
                    let draft = script.parents(&rows).into_iter().fold(draft, Draft::parents);
                    [script.draft_probs(&rows, vocabulary).into_iter().fold(draft, Draft::probs)]
                });
                let request = &mut requests[slot as usize..][..1];
                let (draws, path) = match (&case.split, &draft) {
                    (Some(split), _) => {
                        let batch = Batch {
                            shape,
                            slot: slot as usize,
                            request,
                            draft: draft.as_ref().map(|own| &own[..]),
                        };
                        on_shards::sample(split, &batch, logits)?
                    }
                    (None, Some(draft)) => {
                        let verified =
                            picker.verify_drafts(logits(shape), request, draft)?.remove(0);
                        on_shards::sequence(verified)?
                    }
                    (None, None) => (picker.sample(logits(shape), request)?, Vec::new()),
                };
                if script.options.verify {
                    answer.accepted.push(path.len());
                    answer.paths.push(path.clone());
                }
                if script.options.chain {
                    draws.iter().for_each(|draw| request[0].advance(draw));
                }
                for (row, draw) in
                    [0].into_iter().chain(path.iter().map(|node| node + 1)).zip(draws)
                {
                    answer.draws.resize(rows.start + row as usize, blank_draw(Status::SKIPPED));
                    answer.draws.push(draw);
                }
            }
            answer.draws.resize(rows.end, blank_draw(Status::SKIPPED));
        }
    }
    apply_edits(script, script.steps.len(), &mut requests, &mut rings)?;
    answer.progress = rings.progress(|slot| requests[slot].progress());
    Ok(answer)
}

fn with_maps_and_masks<'a, T: Element>(
    logits: Logits<'a, T>,
    script: &'a Script,
    rows: &Range<usize>,
    mask_map: &'a [u32],
) -> Logits<'a, T> {
    let logits = script.row_map.iter().fold(logits, |own, map| own.row_map(&map[rows.clone()]));
    let logits = script.token_map.iter().fold(logits, |own, (map, all)| own.token_map(map, *all));
    match (&script.masks, &script.mask_map) {
        (Some((words, all)), None) => {
            logits.masks(words, rows_of(*all, rows.start.min(all.rows)..all.rows))
        }
        (Some((words, all)), Some(_)) => logits.masks(words, *all).mask_map(mask_map),
        (None, Some(_)) => logits.mask_map(mask_map),
        (None, None) => logits,
    }
}

fn apply_edits(
    script: &Script,
    step: usize,
    requests: &mut [Sampling],
    rings: &mut Rings,
) -> Result<()> {
    for edit in script.edits_before(step) {
        rings.follow(edit, |slot| requests[slot].progress().history.len());
        match *edit {
            Edit::Append { slot, ref tokens } => requests[slot].append(tokens)?,
            Edit::Truncate { slot, length } => requests[slot].truncate(length)?,
            Edit::Fork { from, to, stream } => requests[to] = requests[from].fork(stream),
        }
    }
    Ok(())
}
