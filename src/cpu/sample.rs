//! The sampler: adjust the row, filter its ranking down to a prefix, and run a Gumbel-max race.

use std::cmp::Reverse;

use super::adjust::adjust;
use super::filter::filter;
use super::report::report;
use super::{Entry, entries};
use crate::error::reserve;
use crate::exact::noise::{MAX_GUMBEL, Noise, gumbel};
use crate::exact::score::{Scale, distance};
use crate::{Draw, Element, LogProbs, Logits, Result, Sampling, Status};

pub(crate) fn sample<T: Element>(logits: &Logits<T>, requests: &[Sampling]) -> Result<Vec<Draw>> {
    let mut draws = reserve("draws", requests.len())?;
    draws.extend(requests.iter().enumerate().map(|(row, request)| draw(logits, row, request)));
    Ok(draws)
}

pub(super) fn draw<T: Element>(logits: &Logits<T>, row: usize, request: &Sampling) -> Draw {
    if request.stopped_at.is_some() {
        return Draw {
            token: request.stopped_at,
            ..Draw::empty(Status::STOPPED | Status::SKIPPED)
        };
    }
    let raw = || -> Vec<f32> { logits.row(row).iter().map(|&logit| logit.into()).collect() };
    let mut adjusted = raw();
    let had_nan = adjusted.iter().any(|logit| logit.is_nan());
    let flag = |is_set, status| if is_set { status } else { Status::OK };
    let status = flag(had_nan, Status::HAD_NAN);
    adjust(&mut adjusted, logits.masks.of_row(row), request);

    let kept = filter(&adjusted, eligible(&adjusted), request);
    let Some(token) = race(&adjusted, &kept, request) else {
        return Draw::empty(status | Status::NOTHING_KEPT);
    };
    let status = status | flag(request.stop_tokens.contains(&token), Status::STOPPED);
    let mut draw =
        Draw { token: Some(token), kept: Some(kept.len() as u32), ..Draw::empty(status) };
    match request.log_probs {
        None => {}
        // A greedy row's one token has all the probability at any temperature.
        Some((LogProbs::Final, best)) => {
            report(&mut draw, &adjusted, &kept, request.temperature.max(f32::from_bits(1)), best);
        }
        Some((kind, best)) => {
            let row = if kind == LogProbs::Raw { raw() } else { adjusted };
            report(&mut draw, &row, &eligible(&row).collect::<Vec<_>>(), 1.0, best);
        }
    }
    draw
}

/// Every token but those at NaN and −inf.
fn eligible(row: &[f32]) -> impl Iterator<Item = Entry> + Clone {
    entries(row, false).filter(|entry| row[entry.index as usize] > f32::NEG_INFINITY)
}

fn race(row: &[f32], kept: &[Entry], request: &Sampling) -> Option<u32> {
    let first = kept.iter().min()?;
    if kept.len() == 1 {
        return Some(first.index);
    }
    let scale = Scale::new(request.temperature);
    let top = scale.score(row[first.index as usize]);
    let below_top = |entry: &Entry| distance(top, scale.score(row[entry.index as usize]));
    let noise = Noise { seed: request.seed, stream: request.stream, position: request.position };
    let contenders = kept.iter().filter(|entry| below_top(entry) <= MAX_GUMBEL);
    let winner = contenders.max_by_key(|entry| {
        let lead = i64::from(gumbel(noise.word(entry.index))) - i64::from(below_top(entry));
        (lead, Reverse(entry.index))
    });
    winner.map(|entry| entry.index)
}
