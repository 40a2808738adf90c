//! Chained decoding: many steps in one submit, with stop tokens and a ring of history.

use super::adjustments::random_adjustments;
use super::sample_paths::every_route;
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    const RING: usize = 5;
    stated(&mut |make| on_every_path(make, sink));

    let rng = &mut Rng::with_seed(7);
    let steps = if tier == Tier::Full { 40 } else { 6 };
    for (columns, room) in [(400, SHORT), (2500, LONG)] {
        for promise in [Promise::Nothing, Promise::TopK(256), Promise::NoFilters] {
            for adjusts in [false, true] {
                let mut requests = every_route(rng);
                for request in requests.iter_mut().filter(|_| adjusts) {
                    *request = random_adjustments(request.clone(), columns, 4, rng)
                        .log_probs(LogProbs::Final, 2)
                        .min_tokens(rng.usize(..steps / 2));
                    request.penalty_window = request.penalty_window.min(RING);
                }
                let stops: Vec<_> = (0..columns as u32).step_by(steps * 2).collect();
                let requests = requests.into_iter().map(|request| request.stop_tokens(&stops));
                let patterns = vec![Pattern::Gaussian; 13 * steps];
                let matrix = rows::matrix(ElementType::F32, &patterns, columns, 50, rng);
                let name = format!("a chain of {columns} on every route, {promise:?}, {adjusts}");
                let case = chained(&name, matrix, requests.collect(), RING).with(|script| {
                    script.options.promise = promise;
                    share_stages(&mut script.options);
                });
                sink(case.prepared_for(1, room));
            }
        }
    }
}

/// Each step has a row for each request.
pub(super) fn chained(name: &str, matrix: Matrix, requests: Vec<Sampling>, ring: usize) -> Case {
    let (rows, width) = (matrix.shape.rows, requests.len());
    Case::sample(name, matrix, requests).with(|script| {
        script.steps = (0..rows).step_by(width).map(|first| first..first + width).collect();
        script.options.chain = true;
        script.capacity.history = ring;
    })
}

fn stated(add: EveryPath) {
    let falling = |steps| Matrix::repeated(steps, &[4.0, 3.0, 2.0, 1.0]);
    let fresh = || at(0.0).presence_penalty(9.0);
    add(&|| {
        chained("each step sees the last", falling(5), vec![fresh().position(7)], 8).where_answer(
            |answer| {
                answer.progress[0].history == [0, 1, 2, 3, 0] && answer.progress[0].position == 12
            },
        )
    });
    add(&|| {
        chained("a full history is a ring", falling(7), vec![fresh().penalty_window(2)], 2)
            .where_answer(|answer| {
                answer.tokens() == [0, 1, 2, 0, 1, 2, 0].map(Some)
                    && answer.progress[0].history == [2, 0]
            })
    });
    add(&|| {
        let request = fresh().history(&[0, 0, 0, 0, 1]).prompt_length(4).penalty_window(3);
        chained("the prompt leaves the ring", falling(4), vec![request], 3)
            .gives_tokens([0, 2, 3, 1])
    });
    add(&|| {
        let requests = vec![fresh().stop_tokens(&[9, 1]).log_probs(LogProbs::Final, 1), fresh()];
        chained("a stop token repeats", falling(8), requests, 8).where_answer(|answer| {
            let repeats = Status::STOPPED | Status::SKIPPED;
            let own = answer.draws.iter().step_by(2).map(|draw| (draw.token, draw.status));
            let stated = [(0, Status::OK), (1, Status::STOPPED), (1, repeats), (1, repeats)];
            let [stopped, other] = &answer.progress[..] else { return false };
            own.eq(stated.map(|(token, status)| (Some(token), status)))
                && (stopped.stopped_at, stopped.position, &stopped.history[..])
                    == (Some(1), 2, &[0, 1])
                && (other.stopped_at, other.position) == (None, 4)
        })
    });
    add(&|| {
        let matrix = Matrix::rows(3, &[0.0, 1.0, -INF, -INF, 1.0, 0.0]);
        chained("a row with no token changes nothing", matrix, vec![at(0.0)], 8).where_answer(
            |answer| answer.progress[0].history == [1, 0] && answer.progress[0].position == 2,
        )
    });
    add(&|| {
        let request = at(1.0).position(u32::MAX - 1);
        chained(
            "the position wraps, with no ring",
            Matrix::repeated(4, &[0.0; 200]),
            vec![request],
            0,
        )
        .where_answer(|answer| answer.progress[0].position == 2)
    });
    add(&|| {
        chained("steps that are not chained", falling(2), vec![fresh().stop_tokens(&[0])], 8)
            .with(|script| script.options.chain = false)
            .where_answer(|answer| {
                answer.statuses() == [Status::STOPPED; 2] && answer.progress[0].history.is_empty()
            })
    });
}
