//! Draws against the softmax in f64, by a chi-square test that is sharp enough to refuse a
//! temperature that is 2% off.

use super::drafts::verified;
use super::rejection::{drawn_from, with_probs};
use super::*;

const DRAWS: u32 = 40_000;
const TEMPERATURE: f32 = 0.8;
/// (tokens, adjusted logit) for each cell of the test. Far-apart cells with like shares are what
/// a wrong temperature moves most.
const CELLS: [(usize, f32); 5] = [(1, 2.0), (1, 1.0), (4, 0.0), (60, -2.0), (170, -2.5)];
/// The 99.9th percentile with 4 degrees of freedom.
const BAR: f64 = 18.47;

pub(super) fn each(tier: Tier, sink: Sink) {
    if tier == Tier::Quick {
        return;
    }
    // Top-k drops the last twenty. Bias and a penalty bring the first two to their cells.
    let cells = CELLS.iter().flat_map(|&(tokens, logit)| vec![logit; tokens]);
    let mut row: Vec<_> = cells.chain([-2.6; 20]).collect();
    (row[0], row[1]) = (4.0, -3.0);
    let request =
        at(TEMPERATURE).top_k(236).bias(&[(1, 4.0)]).history(&[0]).repetition_penalty(2.0);

    type Vary = fn(Sampling, u32) -> Sampling;
    let variations: [(_, Vary); 3] = [
        ("positions", Sampling::position),
        ("streams", Sampling::stream),
        ("seeds", |request, seed| request.seed(seed.into())),
    ];
    for (name, vary) in variations {
        let requests = (1..=DRAWS).map(|draw| vary(request.clone(), draw)).collect();
        let matrix = Matrix::repeated(DRAWS as usize, &row);
        let case = Case::sample(format!("the softmax across {name}"), matrix, requests);
        sink(case.where_answer(|answer| {
            let statistic = |factor: f32| chi_square(&answer.tokens(), TEMPERATURE * factor);
            statistic(1.0) < BAR && statistic(1.02) > BAR && statistic(1.0 / 1.02) > BAR
        }));
    }
    after_rejection(&row, &request, sink);
}

/// The first token of each sequence, where a warmer draft that knows of no mask, bias, penalty or
/// filter had random numbers of its own.
fn after_rejection(row: &[f32], request: &Sampling, sink: Sink) {
    // Two steps, as one takes at most 65,535 rows.
    let (rng, sequences) = (&mut Rng::with_seed(3), DRAWS as usize / 2);
    // The mask bans a last token, which is the best.
    let (row, mask) = ([row, &[5.0]].concat(), [vec![u32::MAX; 8], vec![0]].concat());
    let total: f32 = row.iter().map(|logit| (logit / 1.3).exp()).sum();
    let probs = Vec::from_iter(row.iter().map(|logit| (logit / 1.3).exp() / total));
    let drafts = Vec::from_iter((0..DRAWS).map(|slot| (slot, vec![drawn_from(&probs, rng)])));
    let steps = Vec::from_iter(drafts.chunks(sequences).map(<[_]>::to_vec));
    let requests = (0..DRAWS).map(|stream| request.clone().stream(stream)).collect();
    let matrix = Matrix::repeated(2 * DRAWS as usize, &row);
    let case = verified("the softmax after rejection sampling", matrix, requests, &steps);
    let case = with_probs(case, probs.repeat(2 * DRAWS as usize)).with(|script| {
        script.masks = Some((mask, Shape::new(2 * DRAWS as usize, 9).with_stride(0)));
        (script.options.masks, script.options.chain) = (true, false);
    });
    sink(case.where_answer(move |answer| {
        let tokens = Vec::from_iter(answer.tokens().into_iter().step_by(2));
        let statistic = |factor: f32| chi_square(&tokens, TEMPERATURE * factor);
        // The share that the two distributions have in common.
        let weigh = |&(tokens, logit): &(usize, f32)| vec![(logit / TEMPERATURE).exp(); tokens];
        let weights = Vec::from_iter(CELLS.iter().flat_map(weigh));
        let total: f32 = weights.iter().sum();
        let common: f32 = weights.iter().zip(&probs).map(|(own, q)| q.min(own / total)).sum();
        let accepted = answer.accepted.iter().sum::<usize>() as f32 / DRAWS as f32;
        let is_sharp = statistic(1.02) > BAR && statistic(1.0 / 1.02) > BAR;
        statistic(1.0) < BAR && is_sharp && (accepted - common).abs() < 0.01
    }));
}

fn chi_square(tokens: &[Option<u32>], temperature: f32) -> f64 {
    let weights = CELLS.map(|(tokens, logit)| tokens as f64 * f64::from(logit / temperature).exp());
    let total: f64 = weights.iter().sum();
    let mut end = 0;
    let term = |(&(size, _), weight): (&(usize, f32), f64)| {
        end += size as u32;
        let cell = end - size as u32..end;
        let found = tokens.iter().flatten().filter(|token| cell.contains(token)).count();
        let expected = tokens.len() as f64 * weight / total;
        (found as f64 - expected).powi(2) / expected
    };
    CELLS.iter().zip(weights).map(term).sum()
}
