//! Dynamic temperature, mirostat and adaptive-p, and their state through a chain.

use super::chains::chained;
use super::*;
use crate::conformance::script::Edit::Fork;

pub(super) fn each(sink: Sink) {
    let sink: Sink = &mut |case| sink(with_every_stage(case));
    let row = logs(&[0.5, 0.25, 0.125, 0.125]);
    // The entropy is 1.75 bits.
    let dynamic = at(1.0).dynatemp_range(0.5).order(Order::LLAMA_CPP).log_probs(LogProbs::Final, 2);
    for (name, row, request, temperature) in [
        ("dynamic temperature", row.clone(), dynamic.clone(), 1.375),
        ("its exponent", row.clone(), dynamic.clone().dynatemp_exponent(2.0), 0.5 + 0.875 * 0.875),
        ("it warms a greedy request", row.clone(), dynamic.clone().temperature(0.0), 0.4375),
        ("it counts banned tokens", [&row[..], &[-INF; 12]].concat(), dynamic.clone(), 0.9375),
        ("until a filter drops them", [&row[..], &[-INF; 12]].concat(), dynamic.min_p(0.01), 1.375),
    ] {
        sink(draws(name, &row, &request, 1).where_answer(move |answer| {
            let best = &answer.draws[0].best;
            (2_f32.ln() / (best[0].log_prob - best[1].log_prob) - temperature).abs() < 1e-3
        }));
    }

    let second = at(1.0).mirostat(2).top_k(1);
    sink(keeping("mirostat 2 replaces the filters", &row, second.clone().state(2.5), &[0, 1]));
    for (state, kept) in [(2.0, &[0, 1][..]), (2.0 - 3e-5, &[0])] {
        sink(keeping("floats cannot prove mirostat 2", &row, second.clone().state(state), kept));
    }
    sink(keeping("mirostat 2 keeps one token", &[0.0; 4], second.clone().state(1.0), &[0]));
    let case = draws("mirostat's μ starts at 2τ", &row, &second.clone().mirostat_tau(0.75), 1);
    sink(case.where_answer(|answer| (answer.draws[0].state.unwrap_or(NAN) - 1.575).abs() < 1e-5));
    let zipf = |s: f32| Vec::from_iter((1..=3000).map(|rank| -s * (rank as f32).ln()));
    for (s, mu, k) in [(2.0, 10.5, 38), (1.0, 12.0, 511), (0.5, 11.0, 362)] {
        sink(keeps(
            draws("mirostat 1 on Zipf's law", &zipf(s), &at(1.0).mirostat(1).state(mu), 1),
            k,
        ));
    }

    const STEPS: usize = 150;
    let requests = vec![
        at(1.0).mirostat(1).mirostat_tau(3.0).log_probs(LogProbs::Final, 0),
        at(1.0).mirostat(2).mirostat_tau(3.0).log_probs(LogProbs::Final, 0),
        at(1.0).top_k(20).adaptive_target(0.1).log_probs(LogProbs::Final, 0),
    ];
    let case = chained(
        "each reaches its target",
        Matrix::repeated(3 * STEPS, &zipf(1.1)[..300]),
        requests,
        0,
    );
    sink(case.where_answer(|answer| {
        let mean = |slot: usize, of: fn(f32) -> f32| {
            let later = answer.draws.iter().skip(slot).step_by(3).skip(STEPS / 3);
            later.map(|draw| of(draw.log_prob.unwrap_or(NAN))).sum::<f32>()
                / (STEPS - STEPS / 3) as f32
        };
        (0..2).all(|slot| (mean(slot, |own| -own / 2_f32.ln()) - 3.0).abs() < 0.3)
            && (mean(2, f32::exp) - 0.1).abs() < 0.04
    }));
    let case = chained(
        "a fork takes the state",
        Matrix::repeated(4, &row),
        vec![second.clone(), at(1.0)],
        0,
    );
    sink(
        case.with(|script| script.edits = vec![(1, Fork { from: 0, to: 1, stream: 0 })])
            .where_answer(|answer| {
                answer.progress[0].state.is_some()
                    && answer.progress[0].state == answer.progress[1].state
            }),
    );
    sink(
        draws("mirostat cannot be verified", &row, &second, 1)
            .with(|script| {
                script.options.verify = true;
                (script.slot_map, script.drafts) = (Some(vec![0]), Some(Vec::new()));
            })
            .where_answer(|answer| answer.statuses() == [Status::BROKEN_PROMISE]),
    );

    for (request, argument) in [
        (at(1.0).mirostat(3), "mirostat"),
        (at(1.0).mirostat(1).adaptive_target(0.5), "adaptive_target"),
        (at(1.0).adaptive_target(1.5), "adaptive_target"),
        (at(1.0).dynatemp_range(-1.0), "dynatemp_range"),
        (at(1.0).mirostat(2).state(INF), "state"),
    ] {
        sink(draws("a bad draw", &[0.0], &request, 1).gives_error(argument));
    }
}
