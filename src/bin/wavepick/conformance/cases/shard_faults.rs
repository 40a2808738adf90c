//! Shards that overlap, leave a gap, disagree or send too little, which must never give a token.

use wavepick::Exchange::{self, *};

use super::shards::{split_at, staged};
use super::*;
use crate::conformance::oracle::arithmetic::{gumbel, word};
use crate::conformance::split::Split;

pub(super) fn each(sink: Sink) {
    tilings(sink);
    dissents(sink);
    too_little(sink);
}

/// A device gives every row this status and no token, and leaves the slots as they were. The host names
/// this argument.
fn refused(case: Case, status: Status, argument: &'static str) -> Case {
    Case { refused: true, ..case }.where_answer(move |answer| match answer.is_from_device {
        true => {
            answer.draws.iter().all(|draw| (draw.token, draw.status) == (None, status))
                && answer.progress.iter().all(|own| own.generated == 0)
        }
        false => answer.blames(argument),
    })
}

fn level(name: &str, requests: Vec<Sampling>) -> Case {
    let case = Case::sample(name, Matrix::repeated(requests.len(), &[0.5; 1200]), requests);
    case.with(|script| script.options = script.options.clone().chain(true).count_kept(false))
}

/// With the kernels of the other cases of its exchange.
fn in_halves(case: Case, exchange: Exchange) -> Case {
    split_at(
        if exchange == Masses { staged(case) } else { case },
        vec![0..608, 608..1200],
        exchange,
    )
}

fn with_split(mut case: Case, change: impl FnOnce(&mut Split)) -> Case {
    case.split.iter_mut().zip([change]).for_each(|(split, change)| change(split));
    case
}

fn tilings(sink: Sink) {
    let faults = [
        ("a gap", vec![0..400, 408..1200]),
        ("an overlap", vec![0..408, 400..1200]),
        ("an overlap as long as a gap", vec![0..408, 400..800, 808..1200]),
        ("a shard twice", vec![0..600, 0..600]),
        ("no first token", vec![8..600, 600..1200]),
        ("no last token", vec![0..600, 600..1199]),
    ];
    for (name, parts) in faults {
        for exchange in [Candidates, Masses, Logits] {
            let case = split_at(level(name, vec![at(0.0), at(1.0)]), parts.clone(), exchange);
            sink(refused(case, Status::BAD_SHARDS, "shards"));
        }
        let case =
            Case::top_k(name, Matrix::repeated(2, &[0.5; 1200]), TopK::new(50).log_sum_exp(1.0));
        sink(split_at(case, parts, Candidates).gives_status(Status::BAD_SHARDS, "shards"));
    }
}

/// Each row's request differs on the last shard in one thing.
fn dissents(sink: Sink) {
    let history = Vec::from_iter(0..3000);
    let request = at(0.8).top_k(9).history(&history).presence_penalty(0.1).bias(&[(7, 1.0)]);
    let request = request.stop_tokens(&[9]).banned_sequences(&[&[1, 2]]).soft_cap(9.0);
    let other = || request.clone();
    let others = vec![
        other().temperature(0.9),
        other().top_k(8),
        other().top_p(0.99),
        other().seed(1),
        other().stream(1),
        other().position(1),
        other().max_tokens(0),
        other().presence_penalty(0.2),
        other().soft_cap(8.0),
        other().order(Order::LLAMA_CPP),
        other().bias(&[(7, 1.5)]),
        other().stop_tokens(&[10]),
        other().banned_sequences(&[&[2, 1]]),
        other().history(&[&[1], &history[1..]].concat()),
    ];
    for exchange in [Masses, Logits] {
        // The host stops at the first row that differs, so each comes first once.
        for first in (0..others.len()).filter(|&first| exchange == Masses || first == 0) {
            let mut others = others.clone();
            others.rotate_left(first);
            others.truncate(if first == 0 { usize::MAX } else { 1 });
            let case =
                staged(level(&format!("dissent {first}"), vec![request.clone(); others.len()]));
            let case = with_split(in_halves(case, exchange), |split| split.dissent = Some(others));
            sink(refused(case, Status::BAD_SHARDS, "gathered"));
        }
    }
    let unseeded = in_halves(level("greedy rows with other seeds", vec![at(0.0)]), Candidates);
    let unseeded = with_split(unseeded, |split| split.dissent = Some(vec![at(0.0).seed(5)]));
    sink(unseeded.with(|script| script.options.chain = false).gives_tokens([0]));
}

fn too_little(sink: Sink) {
    let broken = |case| refused(case, Status::BROKEN_PROMISE, "exchange");
    let needs_masses = vec![
        at(1.0).top_p(0.9),
        at(1.0).top_k(257),
        at(1.0).top_k(9).top_p(0.9).order(Order::FISH),
    ];
    sink(broken(in_halves(level("rows that need masses", needs_masses.clone()), Candidates)));
    let needs_logits =
        vec![at(1.0).top_k(257).top_p(0.9), at(1.0).min_p(0.1).log_probs(LogProbs::Final, 0)];
    sink(broken(in_halves(level("rows that need logits", needs_logits), Masses)));
    let hasty = in_halves(level("a merge after one gather", needs_masses), Masses);
    sink(refused(
        with_split(hasty, |split| split.skips_weighing = true),
        Status::BAD_SHARDS,
        "gathered",
    ));

    // A logit falls as its token's noise rises, but by less, so each wins against all those ahead.
    let follows_noise = |token| gumbel(word(0, 0, 0, token)) as f32 * -1e-9;
    let row = Matrix::row(&Vec::from_iter((0..1200).map(follows_noise)));
    let long_front =
        || Case { matrix: row.clone(), ..level("a long front", vec![at(1.0).top_p(0.01)]) };
    sink(broken(in_halves(long_front(), Masses)));
    sink(in_halves(long_front(), Logits));
}
