//! Runs a case on the CPU, doing a chained sampler's part between the calls.

use super::answer::Answer;
use super::case::{Case, Operation};
use super::floats::{MarkovInputs, Quantised};
use super::script::Script;
use crate::{Draw, Element, Logits, NONE, Picker, Result, Shape, Status};

pub(super) fn run<T: Element>(case: &Case) -> Result<Answer> {
    let picker = &Picker::cpu();
    let values: Vec<T> = case.matrix.words.iter().map(|&word| T::from_word(word)).collect();
    let logits = Logits { ranges: case.ranges(), ..Logits::new(&values, case.matrix.shape) };
    let floats: &[f32] = bytemuck::cast_slice(&case.matrix.words);
    match &case.operation {
        Operation::TopK(options) => picker.top_k(logits, options).map(Answer::from),
        Operation::Sample(script) => play(picker, logits, script),
        Operation::Head(inputs) => {
            let Quantised { shape, bytes } = &inputs.weights;
            let head = picker.load_head(*shape, bytes)?;
            let alone = floats.chunks(shape.width).map(|state| head.logits(state));
            let alone = alone.collect::<Result<Vec<_>>>()?.concat();
            Ok(Answer { floats: head.logits(floats)?, alone, ..Answer::default() })
        }
        Operation::Markov(inputs) => {
            let MarkovInputs { embeddings, weights, first_token, .. } = &**inputs;
            let markov = picker.load_markov(weights.shape, &embeddings.bytes, &weights.bytes)?;
            Ok(Answer { indices: markov.draft(logits, *first_token)?, ..Answer::default() })
        }
        Operation::Attention(inputs) => {
            Ok(Answer { floats: picker.attention(&inputs.borrow(floats))?, ..Answer::default() })
        }
    }
}

fn play<T: Element>(picker: &Picker, all: Logits<T>, script: &Script) -> Result<Answer> {
    let mut answer = Answer::default();
    let mut requests = script.requests.clone();
    script.masks().validate(all.shape.rows, |list| list.len() as u64)?;
    for (slot, rows) in script.steps.iter().flat_map(|step| script.sequences(step)) {
        if slot != NONE {
            let offset = all.shape.row_start(rows.start) as usize;
            let shape = Shape { rows: rows.len(), offset, ..all.shape };
            let mut logits = Logits { shape, masks: script.masks(), ..all };
            let own_masks = |row| script.mask_map.as_ref().map_or(row as u32, |map| map[row]);
            let mask_map: Vec<_> = rows.clone().map(own_masks).collect();
            logits.masks.map = logits.masks.bits.map(|_| &mask_map[..]);

            let request = &mut requests[slot as usize..][..1];
            let draws = if script.options.verify {
                let verified = picker.verify(logits, request, &[script.draft(&rows)])?.remove(0);
                answer.accepted.push(verified.accepted);
                verified.draws
            } else {
                picker.sample(logits, request)?
            };
            if script.options.chain {
                draws.iter().for_each(|draw| request[0].advance(draw));
            }
            answer.draws.extend(draws);
        }
        answer.draws.resize(rows.end, Draw::empty(Status::SKIPPED));
    }
    answer.set_progress(script, &requests);
    Ok(answer)
}
