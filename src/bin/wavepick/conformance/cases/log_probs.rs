//! Log-probabilities of each kind, of the drawn token and of the best.

use super::adjustments::random_adjustments;
use super::sample_paths::{every_route, under_each_promise};
use super::*;

const KINDS: [LogProbs; 3] = [LogProbs::Raw, LogProbs::Adjusted, LogProbs::Final];

pub(super) fn each(tier: Tier, sink: Sink) {
    stated(&mut |make| on_every_path(make, sink));

    let rng = &mut Rng::with_seed(6);
    let mut sizes = vec![(ElementType::F32, 3000, SHORT), (ElementType::F32, 17_001, LONG)];
    if tier == Tier::Full {
        sizes.extend([(ElementType::F32, 151_936, 0), (ElementType::F16, 17_001, LONG)]);
        sizes.push((ElementType::Bf16, 3000, SHORT));
    }
    for (element, columns, room) in sizes {
        for (turn, pattern) in PATTERNS.into_iter().enumerate() {
            let reporting = |(place, request): (usize, Sampling)| {
                let (kind, best) = (KINDS[(place + turn) % 3], [0, 1, 20, 256][place % 4]);
                let order = [Order::TRANSFORMERS, Order::FISH][turn % 2];
                random_adjustments(request, columns, 100, rng).order(order).log_probs(kind, best)
            };
            let routes = every_route(&mut Rng::with_seed(turn as u64));
            let requests: Vec<_> = routes.into_iter().enumerate().map(reporting).collect();
            let row = rows::matrix(element, &[pattern], columns, 50, rng);
            let name = format!("log-probabilities of a {element:?} {pattern:?} row of {columns}");
            under_each_promise(&name, &row, &requests, room, sink);
        }
    }
    for (element, columns) in [(ElementType::F32, SHORT), (ElementType::Bf16, LONG)] {
        let matrix = rows::matrix(element, &PATTERNS[..3], columns, 50, rng);
        let requests = KINDS.map(|kind| at(0.7).top_k(40).top_p(0.9).log_probs(kind, 5)).to_vec();
        let options = SamplerOptions::new().promise_top_k(256).log_probs(5);
        sink(Case::sample("log-probabilities alone", matrix, requests).with_options(options));
    }
}

/// States the best tokens with their log-probabilities, among which is the drawn one's.
fn reports(name: &str, row: &[f32], request: &Sampling, stated: Vec<(u32, f32)>) -> Case {
    draws(name, row, request, 3).where_answer(move |answer| {
        let is_stated = |token, found: f32, &(stated_token, stated): &(u32, f32)| {
            token == stated_token && (found == stated || (found - stated).abs() < 1e-4)
        };
        answer.draws.iter().all(|draw| {
            let mut best = draw.best.iter().zip(&stated);
            let drawn = draw.token.zip(draw.log_prob);
            draw.best.len() == stated.len()
                && best.all(|(found, stated)| is_stated(found.token, found.log_prob, stated))
                && drawn.is_some_and(|(token, found)| {
                    stated.iter().any(|stated| is_stated(token, found, stated))
                })
        })
    })
}

fn stated(add: EveryPath) {
    let row = [1.0_f32, 4.0, 2.0, 1.0].map(f32::ln);
    let request = at(0.5).bias(&[(1, -INF)]).top_k(2);
    let shares: [&[(u32, f32)]; 3] = [
        &[(1, 0.5), (2, 0.25), (0, 0.125), (3, 0.125)],
        &[(2, 0.5), (0, 0.25), (3, 0.25)],
        &[(2, 0.8), (0, 0.2)],
    ];
    for (kind, shares) in KINDS.into_iter().zip(shares) {
        let stated = || shares.iter().map(|&(token, share)| (token, share.ln())).collect();
        add(&|| reports(&format!("{kind:?}"), &row, &request.clone().log_probs(kind, 9), stated()));
    }
    let last = |temperature| at(temperature).log_probs(LogProbs::Final, 5);
    let half = 0.5_f32.ln();
    add(&|| reports("greedy has log-probability 0", &[1.0, 1.0], &last(0.0), vec![(0, 0.0)]));
    add(&|| {
        let stated = vec![(0, half), (3, half), (1, -INF)];
        reports("+inf has all the probability", &[INF, 1.0, NAN, INF], &last(1.0), stated)
    });
    add(&|| {
        let stated = vec![(0, -0.126_928), (1, -2.126_928)];
        reports("a gap past the largest float", &[3e38, -3e38], &last(3e38), stated)
    });
    add(&|| {
        let stated = vec![(1, 0.0), (0, f32::MIN)];
        reports("a log-probability saturates", &[11.0, 12.0], &last(1e-45), stated)
    });
    add(&|| {
        let request = at(1.0).log_probs(LogProbs::Raw, 2);
        let stated = vec![(0, 0.0), (1, -5000.0)];
        reports("a forced, unlikely token", &[0.0, -5000.0], &request, stated)
            .with_masks(&[0b10; 3], 1)
    });
    add(&|| {
        let matrix = Matrix::rows(3, &[-INF, -INF, 0.0, 1.0, 0.0, 1.0]);
        let requests = vec![last(1.0), at(1.0), at(1.0).log_probs(LogProbs::Final, 0)];
        Case::sample("rows with nothing to report", matrix, requests).where_answer(|answer| {
            answer.draws.iter().all(|draw| draw.best.is_empty())
                && answer.draws.iter().map(|draw| draw.log_prob.is_some()).eq([false, false, true])
        })
    });
}
