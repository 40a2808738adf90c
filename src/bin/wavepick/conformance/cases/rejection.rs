//! Rejection sampling on a draft's probabilities. `distribution` holds it to the target's softmax.

use super::adjustments::{random_adjustments, random_masks};
use super::drafts::{Step, verified};
use super::sample_paths::every_route;
use super::*;

pub(super) fn each(tier: Tier, sink: Sink) {
    // The quick tier has one set of kernels.
    let mut add =
        |case: Case| sink(case.with(|script| script.options.promise = Promise::TopK(256)));
    stated(&mut add);
    let rng = &mut Rng::with_seed(1);
    let small_k = |k| at(1.5).top_k(k).top_p(0.9).seed(k as u64);
    add(random("a small top-k", [2, 9, 50, 256].map(small_k).into(), 1100, rng));
    for seed in (0..8).filter(|_| tier == Tier::Full) {
        let rng = &mut Rng::with_seed(seed);
        let columns = [700, 20_000, 2500, 110_000][seed as usize % 4];
        let mut requests = every_route(rng);
        for (request, turn) in requests.iter_mut().zip(0..) {
            let kind = [LogProbs::Final, LogProbs::Raw, LogProbs::Adjusted][turn % 3];
            let stops = Vec::from_iter((0..columns as u32).step_by(7).take(2000));
            *request = random_adjustments(request.clone(), columns, 3, rng).log_probs(kind, 3);
            *request = request.clone().stop_tokens(&stops).soft_cap(20.0).no_repeat_ngram(2);
        }
        let mut case = random(&format!("every route, seed {seed}"), requests, columns, rng);
        let masks = random_masks(case.matrix.shape.rows, columns, rng);
        case.device.binding_limit = Some(40 * columns.max(LONG) as u64);
        let case = case.with(|script| (script.masks, script.options.masks) = (Some(masks), true));
        sink(case.prepared_for(1, if seed % 2 == 0 { SHORT } else { LONG }));
    }
    for seed in (0..4).filter(|_| tier == Tier::Full) {
        let (rng, base) = (&mut Rng::with_seed(seed), at(1.2).seed(seed));
        let base = base.top_k([0, 40][seed as usize % 2]).log_probs(LogProbs::Final, 2);
        let requests = vec![
            base.clone().typical_p(0.5),
            base.clone().xtc_probability(1.0).xtc_threshold(0.01),
            base.clone().dynatemp_range(0.7),
            base.clone().top_n_sigma(1.0),
            base.top_p(0.9),
        ];
        sink(random(&format!("the extra samplers, seed {seed}"), requests, 900, rng));
    }
}

pub(super) fn with_probs(case: Case, probs: Vec<f32>) -> Case {
    case.with(|script| (script.draft_probs, script.options.draft_probs) = (Some(probs), true))
}

pub(super) fn drawn_from(probs: &[f32], rng: &mut Rng) -> u32 {
    let mut left = rng.f64();
    let passes = |&own: &f32| {
        left -= f64::from(own);
        left < 0.0
    };
    probs.iter().position(passes).unwrap_or(0) as u32
}

const SEQUENCES: u32 = 16;

/// Drafts of one token, where the target has 0, 1 and 2 equally likely, and keeps no other.
fn against(name: &str, draft: u32, probs: [f32; 5]) -> Case {
    let requests = (0..SEQUENCES).map(|stream| at(1.0).top_k(3).stream(stream)).collect();
    let step = (0..SEQUENCES).map(|slot| (slot, vec![draft])).collect();
    let matrix = Matrix::repeated(2 * SEQUENCES as usize, &[1.0, 1.0, 1.0, 1.0, NAN]);
    with_probs(verified(name, matrix, requests, &[step]), probs.repeat(2 * SEQUENCES as usize))
}

/// States the tokens that the sequences' first rows give, each at least once.
fn starts_with(case: Case, tokens: &'static [u32]) -> Case {
    case.where_answer(move |answer| {
        let mut found = Vec::from_iter(answer.tokens().into_iter().step_by(2).flatten());
        found.sort_unstable();
        found.dedup();
        found == tokens
    })
}

fn stated(add: Sink) {
    for (name, draft, probs, tokens) in [
        ("a draft that is likelier in the target", 1, [0.7, 0.3, 0.0, 0.0, 0.0], &[1][..]),
        ("a refused draft leaves the residual", 0, [0.6, 0.4, 0.0, 0.0, 0.0], &[0, 2]),
        ("a draft past the cutoff", 3, [0.0, 0.5, 0.0, 0.5, 0.0], &[0, 2]),
        ("a draft whose logit is a NaN", 4, [0.5, 0.4, 0.0, 0.0, 0.1], &[2]),
        ("a certain draft", 3, [1.0, 0.0, 1e-45, 1.0, 0.0], &[1, 2]),
    ] {
        add(starts_with(against(name, draft, probs), tokens));
    }
    let plain =
        (0..SEQUENCES).map(|stream| oracle::draw(&[1.0; 3], None, &at(1.0).stream(stream)).token);
    let plain = Vec::from_iter(plain);
    for (name, draft, probs) in [
        ("a draft with no probability is matched", 1, [1.0, 0.0, 0.0, 0.0, 0.0]),
        ("a placeholder has a plain draw", NONE, [0.5, 0.5, 0.0, 0.0, 0.0]),
        ("a draft past the row has a plain draw", 5, [0.5, 0.5, 0.0, 0.0, 0.0]),
        ("no residual leaves a plain draw", 3, [1.0; 5]),
    ] {
        let plain = plain.clone();
        let case = against(name, draft, probs);
        add(case.where_answer(move |own| own.tokens().iter().step_by(2).eq(&plain)));
    }
    for value in [NAN, -0.5, 1.5] {
        let case = against(&format!("a probability of {value}"), 3, [value, 0.5, 0.5, 0.1, 0.0]);
        add(Case { refused: true, ..case }.where_answer(|answer| match answer.is_from_device {
            true => answer.tokens().iter().step_by(2).all(|&token| token == Some(0)),
            false => answer.blames("draft_probs"),
        }));
    }
}

/// Two steps of drafts from a blurred copy of each row.
fn random(name: &str, requests: Vec<Sampling>, columns: usize, rng: &mut Rng) -> Case {
    let (mut values, mut probs, mut steps) = (Vec::new(), Vec::new(), [Step::new(), Step::new()]);
    for step in &mut steps {
        for slot in 0..requests.len() as u32 {
            let mut draft = Vec::new();
            for _ in 0..rng.usize(1..=if columns > LONG { 2 } else { 4 }) {
                let row = Vec::from_iter((0..columns).map(|_| 3.0 * gaussian(rng)));
                let weights =
                    Vec::from_iter(row.iter().map(|own| (own + 0.5 * gaussian(rng)).exp()));
                let total: f32 = weights.iter().sum();
                probs.extend(weights.iter().map(|weight| weight / total));
                draft.push(drawn_from(&probs[values.len()..], rng));
                values.extend(row);
            }
            draft.pop();
            step.push((slot, draft));
        }
    }
    let (name, matrix) =
        (format!("rejection with {name}"), Matrix::rows(values.len() / columns, &values));
    with_probs(verified(&name, matrix, requests, &steps), probs)
        .with(|own| own.capacity.history = 16)
}
