//! The sampler: filter the ranking down to a prefix, then run a Gumbel-max race in it.

use std::cmp::Reverse;

use super::{Entry, best, entries};
use crate::error::reserve;
use crate::exact::mass::{mass, min_p_reach, top_p_fraction, top_p_goal};
use crate::exact::noise::{MAX_GUMBEL, Noise, gumbel};
use crate::exact::score::{Scale, distance};
use crate::{Draw, Element, Logits, Result, Sampling, Status};

pub(crate) fn sample<T: Element>(logits: &Logits<T>, requests: &[Sampling]) -> Result<Vec<Draw>> {
    let mut draws = reserve("draws", requests.len())?;
    for (row, request) in requests.iter().enumerate() {
        draws.push(sample_row(logits.row(row), request));
    }
    Ok(draws)
}

fn sample_row<T: Element>(row: &[T], request: &Sampling) -> Draw {
    let logit = |entry: &Entry| -> f32 { row[entry.index as usize].into() };
    let had_nan = row.iter().any(|&value| value.into().is_nan());
    let status = if had_nan { Status::HAD_NAN } else { Status::OK };

    let greedy = request.temperature == 0.0;
    let eligible = entries(row, false).filter(|entry| logit(entry) > f32::NEG_INFINITY);
    let mut kept = match request.top_k {
        _ if greedy => best(eligible, 1),
        0 => eligible.collect(),
        k => best(eligible, k),
    };
    let Some(&first) = kept.iter().min() else {
        return Draw { token: None, status: status | Status::NOTHING_KEPT, kept: Some(0) };
    };
    if greedy {
        return Draw { token: Some(first.index), status, kept: Some(1) };
    }

    let scale = Scale::new(request.temperature);
    let top = scale.score(logit(&first));
    let below_top = |entry: &Entry| distance(top, scale.score(logit(entry)));
    if let Some(fraction) = top_p_fraction(request.top_p) {
        keep_nucleus(&mut kept, fraction, |entry| mass(below_top(entry)));
    }
    let reach = min_p_reach(request.min_p);
    kept.retain(|entry| below_top(entry) <= reach);

    let noise = Noise { seed: request.seed, stream: request.stream, position: request.position };
    let contenders = kept.iter().filter(|entry| below_top(entry) <= MAX_GUMBEL);
    let winner = contenders.max_by_key(|entry| {
        let lead = i64::from(gumbel(noise.word(entry.index))) - i64::from(below_top(entry));
        (lead, Reverse(entry.index))
    });
    Draw { token: winner.map(|entry| entry.index), status, kept: Some(kept.len() as u32) }
}

/// Keeps the shortest prefix of the ranking that reaches top-p's goal.
///
/// It halves the range that holds the crossing token, so it takes linear time and never sorts.
fn keep_nucleus(kept: &mut Vec<Entry>, fraction: u32, weigh: impl Fn(&Entry) -> u64) {
    let total = |entries: &[Entry]| entries.iter().map(&weigh).sum::<u64>();
    let mut missing = top_p_goal(total(kept), fraction);
    let (mut start, mut end) = (0, kept.len());
    while end - start > 1 {
        let middle = start.midpoint(end);
        kept[start..end].select_nth_unstable(middle - start);
        let better_half = total(&kept[start..middle]);
        if better_half >= missing {
            end = middle;
        } else {
            missing -= better_half;
            start = middle;
        }
    }
    kept.truncate(end);
}
