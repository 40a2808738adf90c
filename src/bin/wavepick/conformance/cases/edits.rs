//! Appending, truncating and forking, between the steps of a chain.

use super::adjustments::random_adjustments;
use super::chains::chained;
use super::*;
use crate::conformance::script::Edit::{self, *};

pub(super) fn each(tier: Tier, sink: Sink) {
    // An edit is the same whichever kernels draw.
    let sink: Sink = &mut |case| {
        let shared = |script: &mut Script| {
            script.options.bias_and_penalties = true;
            share_stages(&mut script.options);
        };
        sink(case.with(shared).prepared_for(2, SHORT));
    };
    appends(sink);
    truncations(sink);
    forks(sink);
    for seed in 0..if tier == Tier::Full { 300 } else { 30 } {
        sink(random(seed));
    }
}

/// Greedy, and never the same token twice while it remembers.
fn fresh() -> Sampling {
    at(0.0).presence_penalty(9.0)
}

fn edited(
    name: &str,
    steps: usize,
    requests: &[Sampling],
    ring: usize,
    edits: &[(usize, Edit)],
) -> Case {
    let falling = Matrix::repeated(steps * requests.len(), &[6.0, 5.0, 4.0, 3.0, 2.0, 1.0]);
    chained(name, falling, requests.to_vec(), ring).with(|script| script.edits = edits.to_vec())
}

fn append(tokens: &[u32]) -> Edit {
    Append { slot: 0, tokens: tokens.to_vec() }
}

fn truncate(length: usize) -> Edit {
    Truncate { slot: 0, length }
}

fn appends(sink: Sink) {
    let edits = [(1, append(&[1, 3])), (2, append(&[]))];
    let case = edited("appended tokens are seen", 3, &[fresh().position(7)], 8, &edits);
    sink(case.where_answer(|Answer { progress, .. }| {
        progress[0].history == [0, 1, 3, 2, 4] && progress[0].position == 12
    }));

    let (stops, repeats) = ([fresh().stop_tokens(&[9, 5])], Status::STOPPED | Status::SKIPPED);
    let edits = [(1, append(&[5])), (2, append(&[5, 1]))];
    let case = edited("only the last appended token stops", 3, &stops, 8, &edits);
    sink(case.where_answer(move |answer| {
        answer.tokens() == [0, 5, 2].map(Some) && answer.draws[1].status == repeats
    }));
    let prompt = [stops[0].clone().prompt_length(2)];
    let case = edited("an appended prompt does not stop", 1, &prompt, 8, &[(0, append(&[0, 5]))]);
    sink(case.gives_tokens([0]));
    let short = [fresh().max_tokens(2)];
    let case = edited("appended tokens count", 2, &short, 8, &[(1, append(&[4, 4]))]);
    sink(case.where_answer(|answer| answer.tokens() == [Some(0), None]));

    for (ring, count) in [(0, 9), (1, 1), (7, 7), (7, 30), (4097, 4097), (9001, 8193), (9001, 9500)]
    {
        let tokens = Vec::from_iter(10..10 + count);
        let name = format!("{count} tokens into a ring of {ring}");
        let requests = [at(0.0).history(&[1, 2, 3]), at(0.0).history(&[4])];
        let case = edited(&name, 1, &requests, ring, &[(1, append(&tokens))]);
        sink(case.where_answer(move |answer| {
            let own = &answer.progress[0];
            own.position == count + 4
                && own.history.ends_with(&tokens[tokens.len().saturating_sub(ring)..])
        }));
    }
}

fn truncations(sink: Sink) {
    let edits = [(3, truncate(1)), (4, truncate(2)), (4, truncate(usize::MAX))];
    sink(edited("rolling back forgets", 5, &[fresh()], 8, &edits).gives_tokens([0, 1, 2, 1, 2]));

    let flat = Matrix::repeated(8, &[0.0; 200]);
    let case =
        chained("rolling back draws the same again", flat, vec![at(1.0).position(NONE - 1)], 0);
    sink(case.with(|script| script.edits = vec![(4, truncate(0))]).where_answer(|answer| {
        let tokens = answer.tokens();
        tokens[..4] == tokens[4..] && tokens[0] != tokens[1]
    }));

    let edits = [(2, truncate(2)), (3, truncate(1))];
    let case = edited("a stop is rolled back", 4, &[fresh().stop_tokens(&[1])], 8, &edits);
    sink(case.where_answer(|answer| {
        let (stops, repeats) = (Status::STOPPED, Status::STOPPED | Status::SKIPPED);
        answer.statuses() == [Status::OK, stops, repeats, stops]
    }));
    let given = [fresh().stop_tokens(&[1]).history(&[3, 1]).prompt_length(1)];
    let edits = [(0, append(&[4])), (0, truncate(2))];
    sink(edited("rolling back to a stop token", 1, &given, 8, &edits).gives_tokens([0]));

    let two = [fresh().penalty_window(2)];
    let case = edited("a ring with room to roll back", 5, &two, 3, &[(4, truncate(3))]);
    sink(case.gives_tokens([0, 1, 2, 0, 0]));
    let edits = [(4, truncate(2)), (5, append(&[0]))];
    sink(edited("a ring without", 6, &two, 3, &edits).where_answer(|answer| {
        answer.draws[4].status == Status::HISTORY_FULL && answer.draws[5].token == Some(2)
    }));

    let prompt = [fresh().history(&[1, 2])];
    sink(edited("into the prompt", 1, &prompt, 8, &[(1, truncate(1))]).gives_error("length"));
}

fn forks(sink: Sink) {
    let fork = |stream| Fork { from: 0, to: 1, stream };
    let requests = [fresh().bias(&[(2, -INF)]).stop_tokens(&[3]), at(1.0).history(&[5; 7])];
    let case = edited("a fork takes all", 3, &requests, 8, &[(1, fork(1))]);
    sink(case.where_answer(|Answer { progress, .. }| {
        progress[0].history == progress[1].history && progress[1].history == [0, 1, 3]
    }));
    for stream in [4, 5] {
        let (flat, requests) = (Matrix::repeated(8, &[0.0; 200]), vec![at(1.0).stream(4), at(0.0)]);
        let case = chained(&format!("a fork onto stream {stream}"), flat, requests, 4);
        sink(case.with(|script| script.edits = vec![(1, fork(stream))]).where_answer(
            move |Answer { progress, .. }| {
                (progress[0].history == progress[1].history) == (stream == 4)
            },
        ));
    }
    // More than the most workgroups copy in one turn.
    let (text, bias) =
        (Vec::from_iter(0..70_001), Vec::from_iter((0..9001).map(|t| (t, t as f32))));
    let long = at(0.0).history(&text).bias(&bias).stop_tokens(&text[6..30_000]);
    let case = edited("a long fork", 1, &[long, at(0.0)], 300_000, &[(0, fork(0))]);
    sink(case.where_answer(|answer| answer.progress[0].history == answer.progress[1].history));
}

fn random(seed: u64) -> Case {
    const STEPS: usize = 8;
    const COLUMNS: usize = 12;
    let rng = &mut Rng::with_seed(seed);
    let (ring, prompt) = (rng.usize(1..14), rng.usize(..4));
    let tokens = |count: usize, rng: &mut Rng| Vec::from_iter((0..count).map(|_| rng.u32(..14)));
    let mut request = || {
        let request = random_adjustments(at(1.5).seed(rng.u64(..)), COLUMNS, 4, rng);
        let request =
            request.history(&tokens(prompt, rng)).stop_tokens(&tokens(rng.usize(..3), rng));
        let prompt_length = rng.bool().then(|| rng.usize(..=prompt));
        let request = Sampling { prompt_length, ..request.penalty_window(rng.usize(..=ring)) };
        request.min_tokens(rng.usize(..4)).max_tokens(rng.usize(4..30))
    };
    let requests = vec![request(), request()];
    let matrix = rows::matrix(ElementType::F32, &[Pattern::Gaussian; 2 * STEPS], COLUMNS, 4, rng);
    let mut edit = |turn: usize| {
        let slot = rng.usize(..2);
        let edit = match rng.u8(..5) {
            0 => Fork { from: slot, to: 1 - slot, stream: rng.u32(..) },
            1 | 2 => Append { slot, tokens: tokens(rng.usize(..6), rng) },
            _ => Truncate { slot, length: prompt + rng.usize(..=turn) },
        };
        (turn * 3 / 4, edit)
    };
    let edits = (0..12).map(&mut edit).collect();
    chained(&format!("random edits {seed}"), matrix, requests, ring)
        .with(|script| script.edits = edits)
}
