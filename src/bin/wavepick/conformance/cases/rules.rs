//! DRY, no-repeat-ngram, banned sequences and stop sequences, in one step, in chains and in drafts.

use super::chains::chained;
use super::*;
use crate::conformance::script::Edit::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    let sink: Sink = &mut |case| sink(with_every_stage(case));
    dry(sink);
    bans(sink);
    stops(sink);
    let rng = &mut Rng::with_seed(22);
    let lengths: &[_] =
        if tier == Tier::Full { &[9, 70, 1100, 8193, 40_000] } else { &[9, 70, 8193] };
    for &length in lengths {
        let count = if tier == Tier::Full { 200 } else { 30 } / (1 + length / 2000);
        let mut request = || random_rules(at(1.0).history(&repetitive(length, 200, rng)), rng);
        let requests =
            Vec::from_iter((0..count).map(|_| request().log_probs(LogProbs::Adjusted, 256)));
        let name = format!("random rules on {length} tokens");
        sink(Case::sample(name, Matrix::repeated(count, &[0.0; 200]), requests));
    }
    for (request, argument) in [
        (at(1.0).dry_multiplier(-1.0), "dry_multiplier"),
        (at(1.0).dry_base(NAN), "dry_base"),
        (at(1.0).dry_allowed_length(1025), "dry_allowed_length"),
        (at(1.0).no_repeat_ngram(1025), "no_repeat_ngram"),
        (at(1.0).stop_sequences(&[&[1; 8193]]), "stop_sequences"),
    ] {
        sink(draws("a bad rule", &[0.0], &request, 1).gives_error(argument));
    }
}

fn dry(sink: Sink) {
    let request =
        at(1.0).dry_multiplier(0.5).dry_base(2.0).history(&[0, 1, 2, 3, 1, 2, 4, 0, 1, 2]);
    let mut add =
        |name, request, logits: [f32; 5]| sink(adjusting(name, &[0.0; 5], request, &logits));
    add("DRY", request.clone(), [0.0, 0.0, 0.0, -1.0, -0.5]);
    add("DRY's allowed length", request.clone().dry_allowed_length(3), [0.0, 0.0, 0.0, -0.5, 0.0]);
    add("DRY's window cuts a repeat", request.clone().dry_window(9), [0.0, 0.0, 0.0, -0.5, -0.5]);
    add(
        "a breaker cuts a repeat",
        request.clone().dry_breakers(&[9, 0]),
        [0.0, 0.0, 0.0, -0.5, -0.5],
    );
    add("a breaker is spared", request.clone().dry_breakers(&[3]), [0.0, 0.0, 0.0, 0.0, -0.5]);
    let two = request.clone().dry_breaker_sequences(&[&[3, 0], &[4, 0]]);
    add("a breaker of two tokens", two, [0.0, 0.0, 0.0, -0.5, -0.5]);
    let penalised = request.clone().presence_penalty(-2.0).repetition_penalty(2.0);
    add("DRY follows the penalties", penalised, [2.0, 2.0, 2.0, 1.0, 1.5]);
    add("DRY saturates", request.clone().history(&[1; 900]), [0.0, f32::MIN / 2.0, 0.0, 0.0, 0.0]);
    let slow = request.dry_base(1.0 + 2f32.powi(-10)).history(&[1; 3000]);
    let amount = 0.5 * (1.0 + 2f64.powi(-10)).powi(1022);
    sink(
        draws(
            "a repeat counts up to 1,024",
            &[0.0, 0.0],
            &slow.log_probs(LogProbs::Adjusted, 2),
            1,
        )
        .where_answer(move |answer| {
            (f64::from(answer.draws[0].best[1].logit) + amount).abs() < 1e-4
        }),
    );
}

fn bans(sink: Sink) {
    let request = at(1.0).history(&[0, 1, 2, 3, 1, 0, 1]);
    let mut add = |name, request, tokens: &[u32]| sink(keeping(name, &[0.0; 5], request, tokens));
    add("no token twice", request.clone().no_repeat_ngram(1), &[4]);
    add("no pair twice", request.clone().no_repeat_ngram(2), &[1, 3, 4]);
    add("no three twice", request.clone().no_repeat_ngram(3), &[0, 1, 3, 4]);
    add("an n-gram longer than the text", request.clone().no_repeat_ngram(9), &[0, 1, 2, 3, 4]);
    let too_long = [9, 0, 1, 2, 3, 1, 0, 1, 1];
    add(
        "banned sequences",
        request.banned_sequences(&[&[0], &[0, 1, 4], &[3, 1, 2], &too_long, &[99]]),
        &[1, 2, 3],
    );

    let falling = |steps| Matrix::repeated(steps, &[3.0, 2.0, 1.0]);
    let request = at(0.0).no_repeat_ngram(2);
    sink(
        chained("no pair twice, in a chain", falling(6), vec![request.clone()], 9)
            .gives_tokens([0, 0, 1, 0, 2, 0]),
    );
    sink(
        drafted("no pair twice, in a draft", falling(6), request.clone(), &[0, 0, 1, 0, 2])
            .gives_tokens([0, 0, 1, 0, 2, 0]),
    );
    sink(chained("an n-gram outgrows its slot", falling(4), vec![request], 2).where_answer(
        |answer| answer.statuses() == [Status::OK, Status::OK, Status::OK, Status::HISTORY_FULL],
    ));
}

fn drafted(name: &str, matrix: Matrix, request: Sampling, draft: &[u32]) -> Case {
    let rows = matrix.shape.rows;
    chained(name, matrix, vec![request], 9).with(|script| {
        (script.options.verify, script.steps) = (true, std::iter::once(0..rows).collect());
        (script.slot_map, script.drafts) = (Some(vec![0; rows]), Some(draft.to_vec()));
    })
}

fn stops(sink: Sink) {
    let falling = |steps| Matrix::repeated(steps, &[5.0, 4.0, 3.0, 2.0, 1.0]);
    let request = at(0.0).presence_penalty(9.0).stop_sequences(&[&[3, 2], &[1, 2]]);
    let stops_at = |case: Case, step: Option<usize>| {
        case.where_answer(move |answer| {
            answer.statuses().iter().position(|&own| own == Status::STOPPED) == step
        })
    };
    let chain = |name, request| chained(name, falling(5), vec![request], 9);
    sink(stops_at(chain("a stop sequence", request.clone()), Some(2)));
    sink(stops_at(
        drafted("a stop sequence in a draft", falling(5), request.clone(), &[0, 1, 2, 3]),
        Some(2),
    ));
    sink(stops_at(
        chain("a stop sequence that starts in the prompt", request.clone().history(&[0, 1])),
        None,
    ));
    sink(stops_at(
        chain("a stop sequence at the least length", request.clone().min_tokens(2)),
        Some(2),
    ));
    sink(stops_at(
        chain("a stop sequence that comes too soon", request.clone().min_tokens(3)),
        None,
    ));
    let repeats = |case: Case| {
        case.where_answer(|answer| answer.statuses()[4] == Status::STOPPED | Status::SKIPPED)
    };
    sink(repeats(chain(
        "a given text that ends in a stop sequence",
        request.clone().history(&[3, 2]).prompt_length(0),
    )));
    let edits =
        vec![(1, Append { slot: 0, tokens: vec![3] }), (1, Append { slot: 0, tokens: vec![2] })];
    sink(repeats(chain("an appended stop sequence", request).with(|script| script.edits = edits)));
}
