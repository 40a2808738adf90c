//! A script's steps, one sequence and one token at a time.

use std::ops::Range;

use super::{row, row_values};
use crate::conformance::answer::Answer;
use crate::conformance::case::Case;
use crate::conformance::script::Script;
use crate::ops::sample::Promise;
use crate::{Draw, NONE, SamplerOptions, Sampling, Status};

const MAX_DRAFT: usize = 255;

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
        } else if has_outgrown_ring(&ahead, script.capacity.history) {
            Draw::empty(Status::HISTORY_FULL)
        } else {
            row::draw(&row_values(case, row), mask_words(script, row), &ahead)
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

fn mask_words(script: &Script, row: usize) -> Option<&[u32]> {
    let (words, shape) = script.masks.as_ref()?;
    let mask = script.mask_map.as_ref().map_or(row as u32, |map| map[row]);
    let start = || shape.offset + mask as usize * shape.stride;
    (mask != NONE).then(|| &words.get(start()..).unwrap_or_default()[..shape.columns])
}

fn has_penalties(request: &Sampling) -> bool {
    let counts = request.frequency_penalty != 0.0 || request.presence_penalty != 0.0;
    request.penalty_window > 0 && (request.repetition_penalty != 1.0 || counts)
}

/// Whether the penalties need a token that a slot with room for `capacity` has dropped.
pub(in crate::conformance) fn has_outgrown_ring(request: &Sampling, capacity: usize) -> bool {
    let Some(last_dropped) = request.history.len().checked_sub(capacity + 1) else { return false };
    let is_in_prompt = last_dropped < request.prompt_length.unwrap_or(0);
    has_penalties(request)
        && request.penalty_window > capacity
        && (request.repetition_penalty != 1.0 || !is_in_prompt)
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
    let bans_stops = request.min_tokens > 0 && !request.stop_tokens.is_empty();
    let adjusts = has_penalties(request) || !request.bias.is_empty() || bans_stops;
    (request.temperature > 0.0 && filters_too_much)
        || (adjusts && !options.bias_and_penalties)
        || request.log_probs.map(|(_, best)| best) > options.log_probs
}
