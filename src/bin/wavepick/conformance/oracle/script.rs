//! A script's steps, one sequence and one token at a time.

use std::ops::Range;

use wavepick::probe::blank_draw;
use wavepick::{Draw, NONE, Progress, Status};

use super::{Rings, maps, row, rules, transform};
use crate::conformance::answer::Answer;
use crate::conformance::case::Case;
use crate::conformance::script::{Edit, Script};
use crate::conformance::settings::{Promise, SamplerOptions, Sampling};

const MAX_DRAFT: usize = 255;

pub(super) fn play(case: &Case, script: &Script) -> Answer {
    let mut answer = Answer::default();
    let (mut requests, mut rings) = (script.requests.clone(), Rings::new(script));
    for (number, step) in script.steps.iter().enumerate() {
        apply_edits(script, number, &mut requests, &mut rings);
        let sequences = script.sequences(step);
        for (slot, rows) in &sequences {
            let shared = script.options.chain
                && sequences.iter().any(|(other, theirs)| other == slot && theirs != rows);
            let mut parents = (0..).zip(script.parents(rows).unwrap_or_default());
            let points_forwards = parents.any(|(own, &parent)| parent != NONE && parent >= own);
            let (draws, path) = match requests.get_mut(*slot as usize) {
                _ if *slot == NONE => Default::default(),
                _ if shared || points_forwards || rows.len() > MAX_DRAFT + 1 => {
                    (vec![blank_draw(Status::BAD_MAP); rows.len()], Vec::new())
                }
                None => (vec![blank_draw(Status::BAD_MAP)], Vec::new()),
                Some(request) => sequence(case, script, &rings, rows, *slot as usize, request),
            };
            if script.options.verify && *slot != NONE {
                answer.accepted.push(path.len());
                answer.paths.push(path);
            }
            answer.draws.extend(draws);
            answer.draws.resize(rows.end, blank_draw(Status::SKIPPED));
        }
    }
    apply_edits(script, script.steps.len(), &mut requests, &mut rings);
    answer.progress = rings.progress(|slot| progress(&requests[slot]));
    answer
}

/// A draw for each row up to the last that is reached, and the drafts that were accepted.
fn sequence(
    case: &Case,
    script: &Script,
    rings: &Rings,
    rows: &Range<usize>,
    slot: usize,
    request: &mut Sampling,
) -> (Vec<Draw>, Vec<u32>) {
    let mut ahead = request.clone();
    let (mut draws, mut path, vocabulary) =
        (Vec::new(), Vec::new(), script.vocabulary(&case.matrix));
    loop {
        let row = rows.start + draws.len();
        let logits = maps::row(&case.matrix, script, row);
        let (is_unmapped, logits) = (logits.is_none(), logits.unwrap_or_default());
        let mask_count = script.masks.as_ref().map_or(0, |(_, shape)| shape.rows);
        let mask = script.mask_map.as_ref().map_or(NONE, |map| map[row]);
        let draw = if is_unmapped || (mask != NONE && mask as usize >= mask_count) {
            blank_draw(Status::BAD_MAP)
        } else if script.is_spoiled(slot) || stop_token(&ahead) >= Some(vocabulary as u32) {
            blank_draw(Status::BAD_SETTINGS)
        } else if let Some(stop) = stop_token(&ahead) {
            let mut repeat = blank_draw(Status::STOPPED | Status::SKIPPED);
            repeat.token = Some(stop);
            repeat
        } else if row::generated(&ahead) >= ahead.max_tokens as i128 {
            blank_draw(Status::MAX_TOKENS | Status::SKIPPED)
        } else if breaks(&script.options, &ahead, vocabulary) {
            blank_draw(Status::BROKEN_PROMISE)
        } else if rings.is_outgrown(slot, ahead.history.len()) {
            blank_draw(Status::HISTORY_FULL)
        } else {
            let other = script.unconditional.as_ref().and_then(|all| maps::row(all, script, row));
            let values = transform::applied(logits, other, &ahead);
            let probs = script.draft_probs(&(row..rows.end), vocabulary);
            let draft = script.draft(&(row..rows.end)).first().copied().zip(probs);
            let draft = draft.map(|(token, probs)| (token, &probs[..vocabulary]));
            row::draw_against(&values, mask_words(script, row), &ahead, draft)
        };
        let (token, status) = (draw.token, draw.status);
        ahead.state = draw.state.or(ahead.state);
        draws.push(draw);
        let Some(token) = token.filter(|_| !status.contains(Status::SKIPPED)) else { break };
        ahead.append(token);
        let follows = |node: u32| match script.parents(rows) {
            Some(parents) => parents[node as usize] == *path.last().unwrap_or(&NONE),
            None => node as usize == path.len(),
        };
        let child =
            (0..).zip(script.draft(rows)).find(|&(node, &own)| own == token && follows(node));
        let goes_on = stop_token(&ahead).is_none() && !status.contains(Status::MAX_TOKENS);
        let Some((node, _)) = child.filter(|_| goes_on) else { break };
        path.push(node);
        draws.resize(node as usize + 1, blank_draw(Status::SKIPPED));
    }
    if script.options.chain {
        *request = ahead;
    }
    (draws, path)
}

fn mask_words(script: &Script, row: usize) -> Option<&[u32]> {
    let (words, shape) = script.masks.as_ref()?;
    let mask = script.mask_of(row);
    let start = || shape.offset + mask as usize * shape.stride;
    (mask != NONE).then(|| &words.get(start()..).unwrap_or_default()[..shape.columns])
}

fn apply_edits(script: &Script, step: usize, requests: &mut [Sampling], rings: &mut Rings) {
    for edit in script.edits_before(step) {
        rings.follow(edit, |slot| requests[slot].history.len());
        match *edit {
            Edit::Append { slot, ref tokens } => {
                for &token in tokens {
                    requests[slot].append(token);
                    requests[slot].goes_on = row::generated(&requests[slot]) <= 0;
                }
            }
            Edit::Truncate { slot, length } => {
                (length..requests[slot].history.len()).for_each(|_| requests[slot].remove_last());
            }
            Edit::Fork { from, to, stream } => {
                requests[to] = Sampling { stream, is_fork: true, ..requests[from].clone() };
            }
        }
    }
}

fn stop_token(request: &Sampling) -> Option<u32> {
    let is_generated = (request.drawn > 0 || row::generated(request) > 0) && !request.goes_on;
    let stops = |last: &u32| {
        is_generated
            && *last != NONE
            && rules::stops(request, &request.history, row::generated(request))
    };
    request.history.last().copied().filter(stops)
}

fn progress(request: &Sampling) -> Progress {
    let (mut progress, generated) = (wavepick::Sampling::new().progress(), row::generated(request));
    progress.position = request.position.unwrap_or(request.history.len() as u32);
    (progress.history, progress.seed) = (request.history.to_vec(), request.seed);
    (progress.generated, progress.stopped_at) = (generated.max(0) as usize, stop_token(request));
    progress.fork_stream = request.is_fork.then_some(request.stream);
    progress.state = request.state;
    progress.state_is_mean = request.adaptive_target >= 0.0;
    let at_most = (generated >= request.max_tokens as i128).then_some(Status::MAX_TOKENS);
    progress.ended = progress.stopped_at.map(|_| Status::STOPPED).or(at_most);
    progress
}

/// Whether a request needs a stage that the options leave out.
pub fn breaks(options: &SamplerOptions, request: &Sampling, columns: usize) -> bool {
    let left = if request.top_k == 0 { columns } else { request.top_k.min(columns) };
    let filters_too_much = match options.promise {
        Promise::Nothing => false,
        Promise::TopK(most) => left > most,
        Promise::NoFilters => left < columns || request.top_p < 1.0 || request.min_p > 0.0,
    };
    (request.temperature > 0.0 && filters_too_much)
        || (request.adjusts() && !options.bias_and_penalties && !options.history_rules)
        || (request.transforms() && !options.transforms && !options.guidance)
        || (request.guidance_scale != 1.0 && !options.guidance)
        || (request.has_rules() && !options.history_rules)
        || (request.has_extra_samplers() && !options.extra_samplers)
        || (request.is_stateful() && options.verify)
        || request.log_probs.map(|(_, best)| best) > options.log_probs
}
