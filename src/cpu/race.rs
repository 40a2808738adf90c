//! The Gumbel-max race among the kept tokens.
//!
//! Few tokens can beat the leader. A run is dismissed by its best logit, or else by the high halves
//! of its words, and only the tokens that remain get their exact noise.

use std::cmp::Reverse;

use super::filter::Kept;
use super::ranking::{Entry, RUN};
use super::ruler::Ruler;
use crate::Sampling;
use crate::exact::noise::{MAX_GUMBEL, Noise, gumbel, most_gumbel};

pub(super) fn race(row: &[f32], kept: &Kept, request: &Sampling) -> u32 {
    if kept.count == 1 {
        return kept.first;
    }
    let ruler = Ruler::new(row[kept.first as usize], request.temperature);
    let floor = kept.floor.max(ruler.floor(MAX_GUMBEL));
    let (seed, position) = (request.current_seed(), request.next_position());
    let noise = Noise { seed, stream: request.stream, position };
    let lead = |noise: u32, logit: f32| i64::from(noise) - i64::from(ruler.distance(logit));
    let standing = |token, logit| (lead(gumbel(noise.word(token)), logit), Reverse(token));

    let mut leader = standing(kept.first, row[kept.first as usize]);
    for (first, run) in (0..).step_by(RUN).zip(row.chunks(RUN)) {
        if !run.iter().fold(false, |any, &logit| any | (logit >= floor)) {
            continue;
        }
        let highs: [_; RUN / 8] =
            std::array::from_fn(|octet| noise.halves(first / 8 + octet as u32, 0));
        let highs = highs.as_flattened();
        let luckiest = highs.iter().fold(u16::MAX, |least, &high| least.min(high));
        if lead(most_gumbel(luckiest), highest(run, floor)) < leader.0 {
            continue;
        }
        for ((token, &logit), &high) in (first..).zip(run).zip(highs) {
            if kept.has(Entry::new(logit, token, false))
                && lead(most_gumbel(high), logit) >= leader.0
            {
                leader = leader.max(standing(token, logit));
            }
        }
    }
    leader.1.0
}

/// The highest of a run's logits and the floor. It compares integers, as on aarch64 a maximum of
/// floats is lost to a signalling NaN.
fn highest(run: &[f32], floor: f32) -> f32 {
    // Its own inverse: it turns the order of negative floats around.
    let ordered = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
    let place = |logit: f32| ordered(logit.to_bits() as i32);
    let places = run.iter().map(|&logit| if logit.is_nan() { i32::MIN } else { place(logit) });
    f32::from_bits(ordered(places.fold(place(floor), i32::max)) as u32)
}
