//! What the cases of transforms, rules and the extra samplers are built from.

use super::*;

/// A case with every stage, so that all of one element type share their kernels.
pub(super) fn with_every_stage(case: Case) -> Case {
    let Operation::Sample(script) = &case.operation else { return case };
    let unconditional = script.unconditional.clone().unwrap_or_else(|| case.matrix.clone());
    let case = case.with_unconditional(unconditional).with(|script| {
        script.options =
            script.options.clone().history_rules(true).extra_samplers(true).masks(true);
        share_stages(&mut script.options);
    });
    case.prepared_for(1, LONG)
}

/// Logits whose softmax is these shares.
pub(super) fn logs(shares: &[f32]) -> Vec<f32> {
    shares.iter().map(|share| share.ln()).collect()
}

/// A case that states which tokens a request keeps, best first.
pub(super) fn keeping(name: &str, values: &[f32], request: Sampling, tokens: &[u32]) -> Case {
    let tokens = tokens.to_vec();
    draws(name, values, &request.log_probs(LogProbs::Final, 256), 1).where_answer(move |answer| {
        answer.draws[0].best.iter().map(|best| best.token).eq(tokens.iter().copied())
    })
}

/// A case that states a row's adjusted logits, with −inf for a banned token.
pub(super) fn adjusting(name: &str, values: &[f32], request: Sampling, logits: &[f32]) -> Case {
    let logits = logits.to_vec();
    draws(name, values, &request.log_probs(LogProbs::Adjusted, 256), 1).where_answer(
        move |answer| {
            let mut found = vec![-INF; logits.len()];
            answer.draws[0].best.iter().for_each(|best| found[best.token as usize] = best.logit);
            found
                .iter()
                .zip(&logits)
                .all(|(a, b)| a == b || (a - b).abs() <= 1e-6 * b.abs().min(f32::MAX))
        },
    )
}

pub(super) fn one_of<T: Copy, const N: usize>(rng: &mut Rng, choices: [T; N]) -> T {
    choices[rng.usize(..N)]
}

/// A few tokens that the text goes on repeating, with slips.
pub(super) fn repetitive(length: usize, columns: usize, rng: &mut Rng) -> Vec<u32> {
    let (alphabet, slips) = (one_of(rng, [2, 5, columns as u32 + 3]), one_of(rng, [3, 40, 3000]));
    let phrase = Vec::from_iter((0..rng.usize(1..12)).map(|_| rng.u32(..alphabet)));
    let token = |&own: &u32| if rng.u32(..slips) == 0 { rng.u32(..alphabet) } else { own };
    phrase.iter().cycle().take(length).map(token).collect()
}

/// Rules that are likely to act on the request's history.
pub(super) fn random_rules(request: Sampling, rng: &mut Rng) -> Sampling {
    let history = request.history.clone();
    let sequences = |rng: &mut Rng| {
        let sequence = |rng: &mut Rng| {
            let end = history.len().saturating_sub(one_of(rng, [0, 0, 1, 7]));
            let start = &history[end.saturating_sub(rng.usize(..4))..end];
            [start, &[rng.u32(..5)]].concat()
        };
        Vec::from_iter((0..one_of(rng, [0, 0, 2, 9])).map(|_| sequence(rng)))
    };
    let breakers = Vec::from_iter(
        (0..one_of(rng, [0, 0, 1, 300])).map(|_| rng.u32(1..900) / one_of(rng, [1, 1, 200])),
    );
    let window = rng.usize(..=history.len());
    let request = request
        .dry_multiplier(one_of(rng, [0.0, 0.8, 0.8, 1e-30]))
        .dry_base(one_of(rng, [1.75, 1.75, 1.0, 1.01, 0.5, 1e9]))
        .dry_allowed_length(one_of(rng, [2, 2, 0, 1, 9]))
        .dry_window(one_of(rng, [usize::MAX, window]))
        .dry_breakers(&breakers)
        .no_repeat_ngram(one_of(rng, [0, 0, 0, 0, 1, 2, 4, 40, 1024]));
    Sampling {
        dry_breaker_sequences: sequences(rng),
        banned_sequences: sequences(rng),
        stop_sequences: sequences(rng),
        ..request
    }
}

/// Each filter is off more often than not, and an adaptive draw is on only if it may be.
pub(super) fn random_samplers(request: Sampling, may_adapt: bool, rng: &mut Rng) -> Sampling {
    let sometimes = |rng: &mut Rng, off: f32, on: [f32; 3]| {
        if rng.u8(..10) < 3 { one_of(rng, on) } else { off }
    };
    let share = rng.f32();
    let request = request
        .temperature(one_of(rng, [1.0, 0.8, 0.3, 2.5, 0.0]))
        .top_k(one_of(rng, [0, 0, 0, 1, 40, 40, 256, 700]))
        .top_p(sometimes(rng, 1.0, [0.95, share, 0.0]))
        .min_p(sometimes(rng, 0.0, [0.05, 1e-4, 1.0]))
        .min_keep(one_of(rng, [0, 0, 0, 3, 300, usize::MAX]))
        .top_n_sigma(sometimes(rng, -1.0, [1.0, 3.0, 0.01]))
        .typical_p(sometimes(rng, 1.0, [0.9, share, 0.0]))
        .epsilon_cutoff(sometimes(rng, 0.0, [3e-4, 0.02, 1.0]))
        .eta_cutoff(sometimes(rng, 0.0, [3e-4, 0.02, 1e-40]))
        .xtc_probability(sometimes(rng, 0.0, [1.0, 1.0, 0.5]))
        .xtc_threshold(one_of(rng, [0.1, 0.01, 1e-4, 0.0, 0.6]))
        .dynatemp_range(sometimes(rng, 0.0, [0.5, 3.0, 1e-3]))
        .dynatemp_exponent(one_of(rng, [1.0, 0.0, 0.4, 30.0]));
    let state = |rng: &mut Rng, states: [f32; 3]| rng.bool().then(|| one_of(rng, states));
    match rng.u8(..if may_adapt { 8 } else { 1 }) {
        version @ (1 | 2) => Sampling {
            state: state(rng, [7.3, -2.0, 30.0]),
            ..request
                .mirostat(version.into())
                .mirostat_tau(one_of(rng, [5.0, 2.0, 0.0]))
                .mirostat_eta(share)
        },
        3 => Sampling {
            state: state(rng, [0.2, 0.9, -4.0]),
            ..request
                .adaptive_target(one_of(rng, [0.5, 0.0, 0.1]))
                .adaptive_decay(one_of(rng, [0.9, 1.0, 0.0]))
        },
        _ => request,
    }
}

pub(super) fn random_order(rng: &mut Rng) -> Order {
    let order = Order::default().temperature_last(rng.bool()).min_p_first(rng.bool());
    let order = order.top_p_of_whole_row(rng.u8(..4) == 0).drop_crossing_token(rng.bool());
    order.typical_first(rng.bool()).scale_first(rng.bool())
}
