//! The contract, the slow and obvious way: sort the row as floats, and walk down it.
//!
//! It shares only the integer arithmetic with the backends, which its own tests hold to f64.

use std::cmp::Ordering;

use super::case::{Answer, Case, Operation};
use crate::exact::mass::{mass, min_p_reach, top_p_fraction, top_p_goal};
use crate::exact::noise::{Noise, gumbel};
use crate::exact::score::{Scale, distance};
use crate::ops::sample::Promise;
use crate::{Draw, LogSumExp, NONE, Sampling, Status, TopK};

pub(super) fn answer(case: &Case) -> Answer {
    let mut answer = Answer::default();
    if case.refused {
        return answer;
    }
    for row in 0..case.matrix.shape.rows {
        let words = row_words(case, row);
        let values: Vec<f32> = words.iter().map(|&word| case.matrix.decode(word)).collect();
        match &case.operation {
            Operation::TopK(options) => {
                let indices = top_k(&values, options);
                if options.values {
                    let spare = case.matrix.element.worst_bits(options.smallest);
                    let value = |&index: &u32| words.get(index as usize).copied().unwrap_or(spare);
                    answer.values.extend(indices.iter().map(value));
                }
                answer.indices.extend(indices);
                answer.log_sum_exp.extend(options.log_sum_exp.map(|t| log_sum_exp(&values, t)));
            }
            Operation::Sample(requests, options) => {
                let refusal = |status| Draw { token: None, status, kept: Some(0) };
                answer.draws.push(if case.device.garbage.iter().any(|(slot, ..)| *slot == row) {
                    refusal(Status::BAD_SETTINGS)
                } else if breaks(options.promise, &requests[row], values.len()) {
                    refusal(Status::BROKEN_PROMISE)
                } else {
                    sample(&values, &requests[row])
                });
            }
        }
    }
    answer
}

fn row_words(case: &Case, row: usize) -> &[u32] {
    let shape = case.matrix.shape;
    let (columns, n) = (shape.columns as i64, i64::from(case.sequences.rows_each));
    let start = case.starts.as_ref().map_or(0, |starts| i64::from(starts[row]).max(0));
    let length = case.lengths.as_ref().map_or(columns, |lengths| {
        let (sequence, j) = (i64::from(lengths[row / n as usize]), row as i64 % n);
        (sequence - n + j + 1).max(0) / i64::from(case.sequences.compression)
    });
    let first = shape.offset + row * shape.stride;
    let end = (start + length).min(columns);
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
    if options.index_order {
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

pub(super) fn breaks(promise: Promise, request: &Sampling, columns: usize) -> bool {
    let left = if request.top_k == 0 { columns } else { request.top_k.min(columns) };
    request.temperature > 0.0
        && match promise {
            Promise::Nothing => false,
            Promise::TopK(most) => left > most,
            Promise::NoFilters => left < columns || request.top_p < 1.0 || request.min_p > 0.0,
        }
}

fn sample(values: &[f32], request: &Sampling) -> Draw {
    let mut status = Status::OK;
    if values.iter().any(|value| value.is_nan()) {
        status = Status::HAD_NAN;
    }
    let mut kept = ranking(values, false);
    kept.retain(|&token| values[token as usize] > f32::NEG_INFINITY);
    if kept.is_empty() {
        return Draw { token: None, status: status | Status::NOTHING_KEPT, kept: Some(0) };
    }
    if request.temperature == 0.0 {
        return Draw { token: Some(kept[0]), status, kept: Some(1) };
    }

    let scale = Scale::new(request.temperature);
    let score = |token: u32| scale.score(values[token as usize]);
    let top = score(kept[0]);
    if request.top_k > 0 {
        kept.truncate(request.top_k);
    }
    if let Some(fraction) = top_p_fraction(request.top_p) {
        let weigh = |&token: &u32| mass(distance(top, score(token)));
        let goal = top_p_goal(kept.iter().map(weigh).sum(), fraction);
        let mut so_far = 0;
        kept.retain(|token| {
            let short = so_far < goal;
            so_far += weigh(token);
            short
        });
    }
    kept.retain(|&token| distance(top, score(token)) <= min_p_reach(request.min_p));

    let noise = Noise { seed: request.seed, stream: request.stream, position: request.position };
    let finish = |&&token: &&u32| (score(token) + i64::from(gumbel(noise.word(token))), !token);
    Draw { token: kept.iter().max_by_key(finish).copied(), status, kept: Some(kept.len() as u32) }
}
