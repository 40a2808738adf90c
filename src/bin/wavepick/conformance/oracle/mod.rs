//! The contract, the slow and obvious way: sort the row as floats, and walk down it.
//!
//! It shares no code with the backends, so that a fault in theirs cannot hide in it.

pub mod arithmetic;
pub mod floats;
mod maps;
mod rings;
mod row;
mod rules;
mod samplers;
mod script;
mod transform;

use std::cmp::Ordering;

use super::answer::Answer;
use super::case::{Case, Operation};
use super::matrix::Matrix;
use crate::conformance::settings::{Scoring, TopK};
pub(super) use rings::Rings;
pub(super) use row::draw;
pub(super) use script::breaks;
use wavepick::{Candidate, LogSumExp, NONE, Shape, Status};

pub(super) fn answer(case: &Case) -> Answer {
    match &case.operation {
        _ if case.refused => Answer::default(),
        Operation::TopK(options) => top_k_of_rows(case, options),
        Operation::Sample(script) => script::play(case, script),
        Operation::Score(options, ids) => score(case, options, ids),
        // These have no single right answer, so `judge_floats` takes the one that was found.
        Operation::Head(_) | Operation::Markov(_) | Operation::Attention(_) => Answer::default(),
    }
}

/// Says what is wrong with the answer of a float operation, if anything.
pub(super) fn judge_floats(case: &Case, found: &Answer) -> Result<(), String> {
    let values = bytemuck::cast_slice(&case.matrix.words);
    match &case.operation {
        _ if case.refused => Ok(()),
        _ if found.status != Status::OK => Err(format!("the status is {}", found.status)),
        Operation::Head(inputs) => {
            let hidden =
                Vec::from_iter(case.matrix.words.iter().map(|&word| case.matrix.decode(word)));
            floats::head(&inputs.weights, inputs.products, &hidden, &found.floats, 1)?;
            let bits = bytemuck::cast_slice::<f32, u32>;
            let is_same = bits(&found.floats) == bits(&found.alone);
            is_same.then_some(()).ok_or("a token's logits depend on its batch".into())
        }
        Operation::Markov(inputs) => floats::markov(inputs, &case.matrix, &found.indices),
        Operation::Attention(inputs) => floats::attention(inputs, values, &found.floats),
        Operation::TopK(_) | Operation::Sample(_) | Operation::Score(..) => Ok(()),
    }
}

fn top_k_of_rows(case: &Case, options: &TopK) -> Answer {
    let mut answer = Answer::default();
    for row in 0..case.matrix.shape.rows {
        let (words, values) = (row_words(case, row), row_values(case, row));
        let mut indices = top_k(&values, options);
        if options.values {
            let worst = if options.smallest { f32::INFINITY } else { f32::NEG_INFINITY };
            let spare = Matrix::new(case.matrix.element, &[worst], Shape::new(1, 1)).words[0];
            let value = |&index: &u32| words.get(index as usize).copied().unwrap_or(spare);
            answer.values.extend(indices.iter().map(value));
        }
        if let Some(pages) = &case.pages {
            let sequence = row / case.sequences.rows_each as usize;
            answer.page_statuses.push(maps::to_places(pages, row, sequence, &mut indices));
            if case.operation.unordered_k().is_some() {
                indices.sort_unstable();
            }
        }
        answer.indices.extend(indices);
        answer.log_sum_exp.extend(options.log_sum_exp.map(|t| log_sum_exp(&values, t)));
    }
    answer
}

fn score(case: &Case, options: &Scoring, ids: &[u32]) -> Answer {
    let mut answer = Answer::default();
    for (row, ids) in ids.chunks(options.tokens.max(1)).enumerate() {
        let Scoring { logit_scale, soft_cap, order, temperature, .. } = *options;
        let transform = |logit| transform::scaled_and_capped(logit, logit_scale, soft_cap, order);
        let values = Vec::from_iter(row_values(case, row).into_iter().map(transform));
        let (ranked, eligible) = (ranking(&values, false), row::eligible(&values));
        let softmax = row::softmax(&values, &eligible, temperature);
        for id in ids {
            let place = ranked.iter().position(|token| token == id);
            let log_prob = |place| {
                softmax.get(place).map_or(f32::NEG_INFINITY, |own: &Candidate| own.log_prob)
            };
            answer.floats.push(place.map_or(f32::NAN, log_prob));
            answer.indices.push(place.map_or(NONE, |place| place as u32 + 1));
        }
    }
    answer
}

fn row_values(case: &Case, row: usize) -> Vec<f32> {
    row_words(case, row).iter().map(|&word| case.matrix.decode(word)).collect()
}

fn row_words(case: &Case, row: usize) -> &[u32] {
    let shape = case.matrix.shape;
    let columns = shape.columns as i64;
    let start = case.starts.as_ref().map_or(0, |starts| i64::from(starts[row]).max(0));
    let length = case.lengths.as_ref().map_or(columns, |lengths| {
        case.sequences.columns(lengths[row / case.sequences.rows_each as usize], row)
    });
    let first = shape.offset + row * shape.stride;
    let end = if case.spelling.has_ends { length } else { start + length }.min(columns);
    if start >= end {
        &[]
    } else {
        &case.matrix.words[first + start as usize..first + end as usize]
    }
}

/// The sort is stable, so ties stay in index order.
fn ranking(values: &[f32], smallest: bool) -> Vec<u32> {
    let mut order: Vec<(f32, u32)> = values.iter().copied().zip(0..).collect();
    order.sort_by(|(a, _), (b, _)| {
        let by_value = if smallest { a.partial_cmp(b) } else { b.partial_cmp(a) };
        a.is_nan().cmp(&b.is_nan()).then(by_value.unwrap_or(Ordering::Equal))
    });
    order.into_iter().map(|(_, index)| index).collect()
}

fn top_k(values: &[f32], options: &TopK) -> Vec<u32> {
    let mut indices = ranking(values, options.smallest);
    indices.resize(options.k, NONE);
    if options.index_order || options.any_order {
        indices.sort_unstable();
    }
    indices
}

fn log_sum_exp(values: &[f32], temperature: f32) -> LogSumExp {
    let max = values.iter().fold(f32::NEG_INFINITY, |max, &value| max.max(value));
    let numbers = values.iter().filter(|value| !value.is_nan());
    let sum = match max {
        f32::NEG_INFINITY => 0.0,
        f32::INFINITY => numbers.filter(|&&value| value == max).count() as f64,
        _ => {
            numbers.map(|&x| ((f64::from(x) - f64::from(max)) / f64::from(temperature)).exp()).sum()
        }
    };
    LogSumExp { max: if max == 0.0 { 0.0 } else { max }, log_sum: sum.ln() as f32 }
}
