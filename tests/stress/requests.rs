//! Random requests for the fuzzer.

use fastrand::Rng;
use wavepick::{LogProbs, Order, Sampling};

fn float(rng: &mut Rng, usual: [f32; 3]) -> f32 {
    match rng.u8(..) {
        0 => f32::from_bits(rng.u32(..)),
        1..30 => f32::from_bits(rng.u32(1..0x3F80_0000)),
        _ => rng.choice(usual).unwrap(),
    }
}

fn tokens(rng: &mut Rng, columns: usize, most: usize) -> Vec<u32> {
    let ceiling = columns.min(u32::MAX as usize) as u32;
    let token = |rng: &mut Rng| if rng.u8(..) < 20 { rng.u32(..) } else { rng.u32(..=ceiling) };
    (0..rng.usize(..=most)).map(|_| token(rng)).collect()
}

/// Mostly valid, and often extreme. Whole groups of settings are often off, so that a request may
/// keep a promise or break it.
pub fn any_request(rng: &mut Rng, columns: usize, has_stages: bool) -> Sampling {
    let tokens = |rng: &mut Rng, most| tokens(rng, columns, most);
    let bias = tokens(rng, 8).into_iter();
    let bias: Vec<_> =
        bias.map(|token| (token, float(rng, [-2.0, f32::MAX, f32::NEG_INFINITY]))).collect();
    let kinds = [LogProbs::Raw, LogProbs::Adjusted, LogProbs::Final];
    let extras = if has_stages { 7 } else { 1 };
    let order = Order::default().temperature_last(rng.bool()).min_p_first(rng.bool());
    let mut request = Sampling::new()
        .temperature(float(rng, [0.0, 0.8, f32::MAX]))
        .order(
            order
                .top_p_of_whole_row(rng.bool())
                .drop_crossing_token(rng.bool())
                .typical_first(rng.bool())
                .scale_first(rng.bool()),
        )
        .seed(rng.u64(..))
        .stream(rng.u32(..))
        .history(&tokens(rng, 16))
        .stop_tokens(&tokens(rng, 2))
        .max_tokens(rng.choice([20, 21, usize::MAX]).unwrap());
    if rng.u8(..4) > 0 {
        request = request
            .top_k(rng.choice([0, 0, 1, 40, 257, usize::MAX]).unwrap())
            .top_p(float(rng, [1.0, 0.9, 0.0]))
            .min_p(float(rng, [0.0, 0.0, 0.05]));
    }
    if rng.u8(..8) < extras {
        request = request
            .position(rng.choice([0, u32::MAX]).unwrap())
            .bias(&bias)
            .repetition_penalty(float(rng, [1.0, 1.3, f32::MAX]))
            .frequency_penalty(float(rng, [0.0, -0.5, f32::MIN]))
            .presence_penalty(float(rng, [0.0, 0.7, f32::MAX]))
            .penalty_window(rng.choice([0, 3, usize::MAX]).unwrap())
            .prompt_length(rng.choice([0, 2, usize::MAX]).unwrap())
            .min_tokens(rng.choice([0, 1, 20]).unwrap());
    }
    if rng.u8(..8) < extras {
        request = request.log_probs(rng.choice(kinds).unwrap(), rng.usize(..=3));
    }
    if rng.u8(..8) == 0 {
        let mut progress = request.progress();
        progress.dropped = rng.choice([0, 5, usize::MAX]).unwrap();
        progress.generated = rng.choice([0, 19, usize::MAX]).unwrap();
        progress.stopped_at = tokens(rng, 1).pop();
        request = request.resume(&progress);
    }
    request
}

/// With transforms and rules, whose lists take up to 16 tokens.
pub fn with_rules(request: Sampling, rng: &mut Rng) -> Sampling {
    let [breakers, spanning, banned, stops] = [(); 4].map(|()| tokens(rng, 3, 4));
    request
        .history(&tokens(rng, 3, 16))
        .logit_scale(float(rng, [1.0, 0.5, f32::MAX]))
        .soft_cap(float(rng, [0.0, 30.0, f32::MAX]))
        .guidance_scale(float(rng, [1.0, -2.0, f32::MAX]))
        .dry_multiplier(float(rng, [0.0, 0.8, f32::MAX]))
        .dry_base(float(rng, [1.0, 1.75, f32::MAX]))
        .dry_allowed_length(rng.choice([0, 2, 1024]).unwrap())
        .dry_window(rng.choice([0, 5, usize::MAX]).unwrap())
        .dry_breakers(&breakers)
        .dry_breaker_sequences(&[&spanning])
        .no_repeat_ngram(rng.choice([0, 1, 3, 1024]).unwrap())
        .banned_sequences(&[&banned])
        .stop_sequences(&[&stops])
}

pub fn with_samplers(request: Sampling, rng: &mut Rng) -> Sampling {
    let request = match rng.usize(..6) {
        version @ (1 | 2) => request.mirostat(version),
        3 => request.adaptive_target(float(rng, [0.0, 0.3, 1.0])),
        _ => request,
    };
    request
        .top_n_sigma(float(rng, [0.0, 1.0, f32::MAX]))
        .typical_p(float(rng, [1.0, 0.9, 0.0]))
        .xtc_probability(float(rng, [0.0, 0.5, 1.0]))
        .xtc_threshold(float(rng, [0.0, 0.1, 0.5]))
        .epsilon_cutoff(float(rng, [0.0, 0.0, 1.0]))
        .eta_cutoff(float(rng, [0.0, 0.0, 1.0]))
        .min_keep(rng.choice([0, 0, 3, 300, usize::MAX]).unwrap())
        .dynatemp_range(float(rng, [0.0, 0.5, f32::MAX]))
        .dynatemp_exponent(float(rng, [0.0, 1.0, f32::MAX]))
        .mirostat_tau(float(rng, [0.0, 5.0, f32::MAX]))
        .mirostat_eta(float(rng, [0.0, 0.1, f32::MAX]))
        .adaptive_decay(float(rng, [0.0, 0.9, 1.0]))
        .state(float(rng, [f32::NAN, f32::MIN, f32::MAX]))
}
