//! Holds the CPU reference to a plain sort, to textbook formulas in f64, and to `transformers`.

mod common;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use wavepick::{Draft, LogProbs, Logits, NONE, Order, Picker, Sampling, Shape, TopK};

fn seeded() -> Config {
    Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// The tokens above −inf, best first, with their softmax weights.
fn weighed(logits: &[f32], temperature: f32) -> Vec<(u32, f64)> {
    let mut ranked: Vec<_> = (0..).zip(logits.iter().map(|&logit| f64::from(logit))).collect();
    ranked.retain(|(_, logit)| *logit > f64::NEG_INFINITY);
    ranked.sort_by(|(_, a), (_, b)| b.partial_cmp(a).unwrap());
    let best = ranked.first().map_or(0.0, |(_, logit)| *logit);
    let weight = |logit: f64| ((logit - best) / f64::from(temperature)).exp();
    ranked.into_iter().map(|(token, logit)| (token, weight(logit))).collect()
}

/// The settings of an order, but for the temperature, which the weights have seen.
#[derive(Clone, Copy, Debug)]
struct Details {
    min_p_first: bool,
    whole_row: bool,
    drops_crossing: bool,
}

fn textbook_kept(
    weighed: &[(u32, f64)],
    top_k: usize,
    top_p: f64,
    min_p: f64,
    order: Details,
) -> usize {
    let weights = &weighed[..if top_k == 0 { weighed.len() } else { top_k.min(weighed.len()) }];
    let measured = if order.whole_row { weighed } else { weights };
    let bar = if order.min_p_first && !order.whole_row { min_p } else { 0.0 };
    let total: f64 =
        measured.iter().map(|(_, weight)| weight).filter(|&&weight| weight >= bar).sum();
    let mut before = 0.0;
    let passes = |(_, weight): &&(u32, f64)| {
        let share = top_p * total;
        let needed = if order.drops_crossing { before + weight <= share } else { before < share };
        before += weight;
        (top_p >= 1.0 || needed) && *weight >= min_p
    };
    weights.iter().take_while(passes).count().max(1)
}

fn tokens(logits: &[f32], requests: &[Sampling]) -> Vec<u32> {
    let logits = Logits::new(logits, Shape::new(requests.len(), logits.len()).with_stride(0));
    let draws = Picker::cpu().sample(logits, requests).unwrap();
    draws.iter().map(|draw| draw.token.unwrap()).collect()
}

fn any_float_or_a_tie() -> impl Strategy<Value = f32> {
    prop_oneof![prop::num::f32::ANY, (-2..3_i8).prop_map(f32::from)]
}

fn plain_sort(row: &[f32], smallest: bool) -> Vec<u32> {
    let value = |index: &u32| if smallest { -row[*index as usize] } else { row[*index as usize] };
    let (mut sorted, nans): (Vec<u32>, Vec<u32>) =
        (0..row.len() as u32).partition(|index| !value(index).is_nan());
    sorted.sort_by(|a, b| value(b).partial_cmp(&value(a)).unwrap());
    [sorted, nans].concat()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn top_k_is_the_start_of_a_stable_sort(
        row in prop::collection::vec(any_float_or_a_tie(), 0..200),
        k in 0..220_usize,
        smallest: bool,
    ) {
        let mut sorted = plain_sort(&row, smallest);
        sorted.resize(k, NONE);
        let ranked = Picker::cpu().top_k(&row, &TopK::new(k).smallest(smallest))?;
        prop_assert_eq!(ranked.indices, sorted);
    }

    #[test]
    fn filters_keep_what_f64_keeps(
        units in prop::collection::vec(prop_oneof![-8.0..8.0_f32, Just(1.0)], 1..2000),
        power in -40..36_i32,
        top_k in prop_oneof![Just(0), 1..2200_usize],
        top_p in prop_oneof![Just(1.0), 0.0..1.0_f32],
        min_p in prop_oneof![Just(0.0), 0.0..0.01_f32, 0.0..1.0_f32],
        [temperature_last, min_p_first, whole_row, drops_crossing] in any::<[bool; 4]>(),
    ) {
        let temperature = 10_f64.powi(power) as f32;
        let seen = if temperature_last { 1.0 } else { temperature };
        let row: Vec<f32> = units.iter().map(|unit| unit * seen).collect();
        let order = Order::TRANSFORMERS
            .temperature_last(temperature_last)
            .min_p_first(min_p_first)
            .top_p_of_whole_row(whole_row)
            .drop_crossing_token(drops_crossing);
        let request = Sampling::new().top_k(top_k).top_p(top_p).min_p(min_p).order(order);
        let draw = &Picker::cpu().sample(&row, &[request.temperature(temperature)])?[0];

        let weighed = weighed(&row, seen);
        let details = Details { min_p_first, whole_row, drops_crossing };
        let slack = if top_p == 1.0 { 0.0 } else { 1e-5 };
        let (top_p, min_p) = (f64::from(top_p), f64::from(min_p));
        let fewest = textbook_kept(&weighed, top_k, top_p - slack, min_p * 1.0001, details);
        let most = textbook_kept(&weighed, top_k, top_p + slack, min_p * 0.9999, details);
        let kept = draw.kept.unwrap() as usize;
        prop_assert!((fewest..=most).contains(&kept), "{kept} is not in {fewest}..={most}");
        prop_assert!(weighed[..kept].iter().any(|(token, _)| Some(*token) == draw.token));
    }
}

#[test]
fn kept_tokens_and_their_probabilities_match_transformers() {
    let recorded = include_str!("../data/transformers.jsonl").lines();
    let cases: Vec<Value> = recorded.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(cases.len(), 81);
    for case in &cases {
        let setting = |key: &str, off: f64| case[key].as_f64().unwrap_or(off);
        let numbers = |key: &str| -> Vec<f64> {
            serde_json::from_value(case[key].clone()).unwrap_or_default()
        };
        let row = &common::real_rows(case["file"].as_str().unwrap())[setting("row", 0.0) as usize];
        let history: Vec<_> = numbers("history").into_iter().map(|token| token as u32).collect();
        let request = Sampling::new()
            .temperature(setting("temperature", 1.0) as f32)
            .top_k(setting("top_k", 0.0) as usize)
            .top_p(setting("top_p", 1.0) as f32)
            .min_p(setting("min_p", 0.0) as f32)
            .history(&history)
            .repetition_penalty(setting("repetition_penalty", 1.0) as f32)
            .log_probs(LogProbs::Final, 5);
        let draw = &Picker::cpu().sample(row, &[request]).unwrap()[0];
        assert_eq!(f64::from(draw.kept.unwrap()), setting("kept", 0.0), "{case}");

        for (rank, probability) in numbers("best_probs").into_iter().enumerate() {
            let found = draw.best[rank];
            assert!((f64::from(found.log_prob).exp() - probability).abs() < 1e-5, "{case}");
            assert_eq!(row[found.token as usize], row[numbers("best")[rank] as usize], "{case}");
        }
    }
}

/// Pearson's statistic for tokens against the softmax of the best `kept`.
fn chi_square(drawn: &[u32], logits: &[f32], temperature: f32, kept: usize) -> f64 {
    let weighed = &weighed(logits, temperature)[..kept];
    let total: f64 = weighed.iter().map(|(_, weight)| weight).sum();
    let count = |token: u32| drawn.iter().filter(|&&other| other == token).count() as f64;
    assert_eq!(weighed.iter().map(|(token, _)| count(*token)).sum::<f64>(), drawn.len() as f64);
    let term = |(token, weight): &(u32, f64)| {
        let expected = drawn.len() as f64 * weight / total;
        (count(*token) - expected).powi(2) / expected
    };
    weighed.iter().map(term).sum()
}

#[test]
fn draws_follow_the_softmax_and_a_2_percent_error_would_show() {
    /// The 99.9th percentile with 8 degrees of freedom.
    const BAR: f64 = 26.12;
    let logits = [0.3, -1.0, 2.0, 0.0, -9.0, 1.1, -0.4, 0.9, -1.7, 1.5, -8.0];
    // The row that bias and penalties make those logits from.
    let row = [0.3, -3.0, 5.0, 0.0, -9.0, 1.1, -0.4, 0.9, -1.7, 1.5, -8.0];
    let request = Sampling::new().temperature(0.8).top_p(0.9999).bias(&[(1, 2.0)]);
    let request =
        request.history(&[2]).repetition_penalty(2.0).presence_penalty(0.5).seed(0).position(0);
    let variations: [fn(Sampling, u32) -> Sampling; 3] =
        [Sampling::position, Sampling::stream, |request, seed| request.seed(seed.into())];
    for vary in variations {
        let requests: Vec<_> = (1..=400_000).map(|draw| vary(request.clone(), draw)).collect();
        let drawn = tokens(&row, &requests);
        assert!(chi_square(&drawn, &logits, 0.8, 9) < BAR);
        assert!(chi_square(&drawn, &logits, 0.8 * 1.02, 9) > BAR);
        assert!(chi_square(&drawn, &logits, 0.8 / 1.02, 9) > BAR);
    }
}

/// The mapping from a seed to its tokens is public behaviour.
/// The draft is far flatter than the target, and half of its tokens are past the top-k.
#[test]
fn rejection_sampling_follows_the_softmax_and_a_2_percent_error_would_show() {
    const DRAWS: usize = 100_000;
    let (logits, temperature) = ([2.0, 1.0, 0.0, -1.0, -2.0, -2.5, -3.0_f32], 0.8);
    let probs = [0.05, 0.3, 0.05, 0.0, 0.1, 0.25, 0.25];
    // Each token as often as its probability says.
    let twentieths = (0..7).flat_map(|token| vec![token; (20.0 * probs[token as usize]) as usize]);
    let (twentieths, mut rng) = (Vec::from_iter(twentieths), fastrand::Rng::with_seed(1));
    let guesses = Vec::from_iter((0..DRAWS).map(|_| twentieths[rng.usize(..20)]));
    let drafts = Vec::from_iter(guesses.chunks(1).map(|token| Draft::new(token).probs(&probs)));
    let request =
        |position| Sampling::new().temperature(temperature).top_k(5).seed(1).position(position);
    let requests = Vec::from_iter((0..DRAWS as u32).map(request));
    let rows = Logits::new(&logits, Shape::new(2 * DRAWS, 7).with_stride(0));
    let verified = Picker::cpu().verify_drafts(rows, &requests, &drafts).unwrap();
    let drawn = Vec::from_iter(verified.iter().map(|own| own.draws[0].token.unwrap()));

    // The 99.9th percentile with 4 degrees of freedom.
    let fits = |factor: f32| chi_square(&drawn, &logits, temperature * factor, 5) < 18.47;
    assert_eq!([1.0 / 1.02, 1.0, 1.02].map(fits), [false, true, false]);
    let kept = &weighed(&logits, temperature)[..5];
    let total: f64 = kept.iter().map(|(_, weight)| weight).sum();
    let in_common =
        |&(token, weight): &(u32, f64)| (weight / total).min(probs[token as usize].into());
    let accepted = verified.iter().map(|own| own.accepted).sum::<usize>() as f64 / DRAWS as f64;
    assert!((accepted - kept.iter().map(in_common).sum::<f64>()).abs() < 0.005, "{accepted}");
}

#[test]
fn a_seed_keeps_its_tokens() {
    let row = &common::real_rows("smollm2.npy")[1];
    let golden = [
        (
            Sampling::new().temperature(0.8).top_p(0.9).seed(0),
            [1109, 1805, 1805, 1805, 1805, 1805, 4166, 12913],
        ),
        (Sampling::new().top_k(50).seed(2), [13497, 1055, 555, 8201, 555, 1805, 4248, 1805]),
        (
            Sampling::new().temperature(1.5).seed(u64::MAX - 6).stream(3),
            [32019, 1109, 2067, 3102, 21520, 6530, 7556, 8463],
        ),
    ];
    for (request, expected) in golden {
        let requests: Vec<_> = (0..8).map(|position| request.clone().position(position)).collect();
        assert_eq!(tokens(row, &requests), expected, "{request:?}");
    }
}
