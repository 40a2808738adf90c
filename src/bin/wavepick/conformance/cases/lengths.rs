//! What follows from a history's length: the position, the least and most tokens, and a full ring.

use super::chains::chained;
use super::drafts::verified;
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    let add: EveryPath = &mut |make| on_every_path(make, sink);
    positions(add);
    minimum(add);
    maximum(add);
    full_rings(add);
    let promises = [Promise::Nothing, Promise::TopK(256), Promise::NoFilters];
    for promise in promises.into_iter().take(if tier == Tier::Full { 3 } else { 1 }) {
        sink(one_other_token_far_away(promise));
    }
}

/// Each row's token, or `NONE`, and its status.
fn gives(case: Case, rows: &[(u32, Status)]) -> Case {
    let rows = rows.to_vec();
    case.where_answer(move |answer| outcomes(answer) == rows)
}

fn outcomes(answer: &Answer) -> Vec<(u32, Status)> {
    answer.draws.iter().map(|draw| (draw.token.unwrap_or(NONE), draw.status)).collect()
}

const OK: Status = Status::OK;
const STOPPED: Status = Status::STOPPED;
const SKIPPED: Status = Status::SKIPPED;
const MAX_TOKENS: Status = Status::MAX_TOKENS;
const HISTORY_FULL: Status = Status::HISTORY_FULL;

fn positions(add: EveryPath) {
    add(&|| {
        let text = at(1.0).seed(7).history(&[4, 4, 4]);
        let requests = vec![text.clone(), at(1.0).seed(7).position(3), text.position(0)];
        let matrix = Matrix::repeated(9, &[0.0; 290]);
        chained("the position is the history's length", matrix, requests, 0).where_answer(
            |answer| {
                answer.tokens().chunks(3).all(|step| step[0] == step[1] && step[0] != step[2])
                    && answer.progress.iter().map(|slot| slot.position).eq([6, 6, 3])
            },
        )
    });
}

fn minimum(add: EveryPath) {
    let rows = |count| Matrix::repeated(count, &[5.0, 1.0]);
    let least = |tokens| at(0.0).stop_tokens(&[0]).min_tokens(tokens);
    let two_then_stop = [(1, OK), (1, OK), (0, STOPPED)];
    add(&|| gives(chained("a minimum over steps", rows(3), vec![least(2)], 0), &two_then_stop));
    add(&|| {
        let case =
            verified("a minimum in a draft", rows(4), vec![least(2)], &[vec![(0, vec![1; 3])]]);
        gives(case, &[&two_then_stop[..], &[(NONE, SKIPPED)]].concat())
    });
    add(&|| {
        let text = || least(2).history(&[1, 1, 1]);
        let requests = vec![text(), text().prompt_length(2), text().prompt_length(1)];
        gives(Case::sample("a minimum never counts the prompt", rows(3), requests), &two_then_stop)
    });
    add(&|| {
        let matrix = Matrix::rows(5, &[5.0, 1.0, 5.0, -INF, 5.0, NAN, NAN, 1.0, -INF, -INF]);
        let (nan, nothing) = (Status::HAD_NAN, Status::NOTHING_KEPT);
        let mut requests = vec![least(9); 5];
        requests[0] = least(9).bias(&[(1, 2.0), (1, -INF)]);
        let stated = [(0, STOPPED), (0, STOPPED), (0, STOPPED | nan), (1, nan), (NONE, nothing)];
        gives(Case::sample("a minimum yields to bans", matrix, requests), &stated)
    });
    add(&|| {
        let case = verified(
            "a minimum yields to a mask",
            rows(3),
            vec![least(9)],
            &[vec![(0, vec![1; 2])]],
        )
        .with_masks(&[0b01, 0b11, 0b10], 1)
        .with(|script| script.mask_map = Some(vec![1, NONE, 0]));
        gives(case, &two_then_stop)
    });
    add(&|| {
        let request = |position: u32| {
            let stops = at(1.0).stop_tokens(&[2, 77, 0]).frequency_penalty(0.5).history(&[2]);
            stops.position(position / 2).log_probs(LogProbs::Adjusted, 3)
        };
        let requests = (0..40).map(|row: u32| request(row).min_tokens(row as usize % 2)).collect();
        Case::sample(
            "a minimum that yields changes no draw",
            Matrix::repeated(40, &[1.0; 3]),
            requests,
        )
        .with_masks(&[0b101; 40], 1)
        .where_answer(|answer| {
            answer.draws.chunks(2).all(|pair| pair[0] == pair[1])
                && [0, 2].iter().all(|&stop| answer.tokens().contains(&Some(stop)))
        })
    });
}

/// The stop tokens lie in several tiles, and each row has at most one other token, in any of them.
fn one_other_token_far_away(promise: Promise) -> Case {
    const COLUMNS: usize = 20_001;
    let (stops, others) = ([3, 2047, 2048, 20_000], [0, 2049, 8191, 19_999, NONE]);
    let mut values = vec![-INF; others.len() * COLUMNS];
    for (row, other) in values.chunks_mut(COLUMNS).zip(others) {
        stops.iter().for_each(|&stop| row[stop as usize] = stop as f32);
        row.get_mut(other as usize).into_iter().for_each(|logit| *logit = -9.0);
    }
    let requests = vec![at(0.0).stop_tokens(&stops).min_tokens(1); others.len()];
    let name = format!("one other token far away, {promise:?}");
    let case = Case::sample(name, Matrix::rows(others.len(), &values), requests).with(|script| {
        script.options.promise = promise;
        share_stages(&mut script.options);
    });
    case.prepared_for(1, LONG).gives_tokens([0, 2049, 8191, 19_999, 20_000])
}

fn maximum(add: EveryPath) {
    let rows = |count| Matrix::repeated(count, &[1.0, 5.0]);
    let most = |tokens| at(0.0).history(&[0, 0]).max_tokens(tokens);
    let (last, after) = ((1, MAX_TOKENS), (NONE, MAX_TOKENS | SKIPPED));
    add(&|| {
        chained("a maximum over steps", rows(4), vec![most(2)], 8).where_answer(move |answer| {
            let slot = &answer.progress[0];
            outcomes(answer) == [(1, OK), last, after, after]
                && (slot.generated, slot.position, slot.ended) == (2, 4, Some(MAX_TOKENS))
        })
    });
    add(&|| {
        let steps = [vec![(0, vec![1; 3])], vec![(0, vec![1])]];
        let requests = vec![most(2).log_probs(LogProbs::Raw, 1)];
        verified("a maximum in a draft", rows(6), requests, &steps).where_answer(move |answer| {
            let blank = (NONE, SKIPPED);
            outcomes(answer) == [(1, OK), last, blank, blank, after, blank]
                && answer.accepted == [1, 0]
                && answer.progress[0].history == [0, 0, 1, 1]
        })
    });
    add(&|| {
        let from = |prompt_length| most(2).prompt_length(prompt_length);
        let requests = vec![most(0), from(2), from(1), from(0), most(1).stop_tokens(&[1])];
        let case = Case::sample("a maximum never counts the prompt", rows(5), requests);
        gives(case, &[after, (1, OK), last, after, (1, STOPPED | MAX_TOKENS)])
    });
    add(&|| {
        let text = || at(0.0).history(&[1, 0]).stop_tokens(&[0]);
        let requests = vec![text(), text().prompt_length(2), text().prompt_length(1)];
        let case = Case::sample("a stop token ends a text, and not a prompt", rows(3), requests);
        gives(case, &[(1, OK), (1, OK), (0, STOPPED | SKIPPED)])
    });
    add(&|| {
        let ending = |stop| at(0.0).history(&[stop]).prompt_length(0).stop_tokens(&[stop]);
        let case = Case::sample(
            "a stop outside the row is never repeated",
            rows(2),
            vec![ending(999), ending(NONE)],
        );
        gives(case, &[(NONE, Status::BAD_SETTINGS), (1, OK)])
    });
}

fn full_rings(add: EveryPath) {
    let falling = |steps| Matrix::repeated(steps, &[8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0]);
    let fresh = || at(0.0).presence_penalty(100.0);
    let three_then_full = [(0, OK), (1, OK), (2, OK), (NONE, HISTORY_FULL)];
    add(&|| {
        chained("a ring never forgets in silence", falling(5), vec![fresh()], 2).where_answer(
            move |answer| {
                outcomes(answer) == [&three_then_full[..], &three_then_full[3..]].concat()
                    && answer.progress[0].ended == Some(HISTORY_FULL)
            },
        )
    });
    add(&|| {
        let steps = [vec![(0, vec![0, 1, 2, 0])]];
        let case = verified("a draft fills the ring", falling(5), vec![fresh()], &steps);
        let stated = [&three_then_full[..], &[(NONE, SKIPPED)]].concat();
        gives(case.with(|script| script.capacity.history = 2), &stated)
    });
    add(&|| {
        let request = fresh().history(&[0; 9]).prompt_length(9);
        let case = chained("a dropped prompt that no penalty sees", falling(4), vec![request], 2);
        gives(case, &three_then_full)
    });
}
