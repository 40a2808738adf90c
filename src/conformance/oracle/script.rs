//! A script's steps, one sequence and one token at a time.

use std::ops::Range;

use super::{row, row_values};
use crate::conformance::answer::Answer;
use crate::conformance::case::Case;
use crate::conformance::script::Script;
use crate::ops::{sample::Promise, verify::MAX_DRAFT};
use crate::{Draw, NONE, SamplerOptions, Sampling, Status};

pub(super) fn play(case: &Case, script: &Script) -> Answer {
    let mut answer = Answer::default();
    let mut requests = script.requests.clone();
    for step in &script.steps {
        let sequences = script.sequences(step);
        for (slot, rows) in &sequences {
            let shared = script.options.chain
                && sequences.iter().any(|(other, theirs)| other == slot && theirs != rows);
            let draws = match requests.get_mut(*slot as usize) {
                _ if *slot == NONE => Vec::new(),
                _ if shared || rows.len() > MAX_DRAFT + 1 => {
                    vec![Draw::empty(Status::BAD_MAP); rows.len()]
                }
                None => vec![Draw::empty(Status::BAD_MAP)],
                Some(request) => sequence(case, script, rows, *slot as usize, request),
            };
            if script.options.verify && *slot != NONE {
                let accepted = draws[..draws.len() - 1].iter().flat_map(|draw| draw.token).count();
                answer.accepted.push(accepted);
            }
            answer.draws.extend(draws);
            answer.draws.resize(rows.end, Draw::empty(Status::SKIPPED));
        }
    }
    answer.set_progress(script, &requests);
    answer
}

fn sequence(
    case: &Case,
    script: &Script,
    rows: &Range<usize>,
    slot: usize,
    request: &mut Sampling,
) -> Vec<Draw> {
    let mut ahead = request.clone();
    let mut draws = Vec::new();
    for (row, guess) in rows.clone().zip(script.draft(rows).iter().chain([&NONE])) {
        let mask_count = script.masks.as_ref().map_or(0, |(_, shape)| shape.rows);
        let mask = script.mask_map.as_ref().map_or(NONE, |map| map[row]);
        let draw = if mask != NONE && mask as usize >= mask_count {
            Draw::empty(Status::BAD_MAP)
        } else if script.is_spoiled(slot)
            || stop_token(&ahead) >= Some(case.matrix.shape.columns as u32)
        {
            Draw::empty(Status::BAD_SETTINGS)
        } else if let Some(stop) = stop_token(&ahead) {
            Draw { token: Some(stop), ..Draw::empty(Status::STOPPED | Status::SKIPPED) }
        } else if row::generated(&ahead) >= ahead.max_tokens as i128 {
            Draw::empty(Status::MAX_TOKENS | Status::SKIPPED)
        } else if breaks(&script.options, &ahead, case.matrix.shape.columns) {
            Draw::empty(Status::BROKEN_PROMISE)
        } else if script.has_outgrown_ring(&ahead) {
            Draw::empty(Status::HISTORY_FULL)
        } else {
            row::draw(&row_values(case, row), script.masks().of_row(row), &ahead)
        };
        let (token, status) = (draw.token, draw.status);
        draws.push(draw);
        let Some(token) = token.filter(|_| !status.contains(Status::SKIPPED)) else { break };
        ahead.history = [&ahead.history[..], &[token]].concat().into();
        ahead.position = ahead.position.map(|position| position.wrapping_add(1));
        ahead.stopped_at = ahead.stop_tokens.contains(&token).then_some(token);
        if token != *guess || ahead.stopped_at.is_some() || status.contains(Status::MAX_TOKENS) {
            break;
        }
    }
    if script.options.chain {
        *request = ahead;
    }
    draws
}

fn stop_token(request: &Sampling) -> Option<u32> {
    let is_generated_stop = |last: &u32| {
        row::generated(request) > 0 && *last != NONE && request.stop_tokens.contains(last)
    };
    request.stopped_at.or(request.history.last().copied().filter(is_generated_stop))
}

/// Whether a request needs a stage that the options leave out.
pub(in crate::conformance) fn breaks(
    options: &SamplerOptions,
    request: &Sampling,
    columns: usize,
) -> bool {
    let left = if request.top_k == 0 { columns } else { request.top_k.min(columns) };
    let filters_too_much = match options.promise {
        Promise::Nothing => false,
        Promise::TopK(most) => left > most,
        Promise::NoFilters => left < columns || request.top_p < 1.0 || request.min_p > 0.0,
    };
    (request.temperature > 0.0 && filters_too_much)
        || (request.adjusts() && !options.bias_and_penalties)
        || request.log_probs.map(|(_, best)| best) > options.log_probs
}
