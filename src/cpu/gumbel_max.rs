//! Gumbel-max over the kept tokens.
//!
//! Few tokens can beat the leader. A chunk is dismissed by its best logit, or else by the high
//! halves of its words, and only the tokens that remain get their exact noise.

use std::cmp::Reverse;

use super::filter::Kept;
use super::max_score::MaxScore;
use super::ranking::{CHUNK, Entry};
use crate::Sampling;
use crate::exact::gumbel::{MAX_GUMBEL, Noise, gumbel, most_gumbel};

pub(super) fn gumbel_max(row: &[f32], kept: &Kept, request: &Sampling) -> u32 {
    if kept.count == 1 {
        return kept.first;
    }
    let max_score = MaxScore::new(row[kept.first as usize], request.temperature);
    let floor = kept.floor.max(max_score.floor(MAX_GUMBEL));
    let (seed, position) = (request.current_seed(), request.next_position());
    let noise = Noise { seed, stream: request.stream, position };
    let lead = |noise: u32, logit: f32| i64::from(noise) - i64::from(max_score.distance(logit));
    let draw = |token, logit| (lead(gumbel(noise.word(token)), logit), Reverse(token));

    let mut leader = draw(kept.first, row[kept.first as usize]);
    for (first, chunk) in (0..).step_by(CHUNK).zip(row.chunks(CHUNK)) {
        if !chunk.iter().fold(false, |any, &logit| any | (logit >= floor)) {
            continue;
        }
        let highs: [_; CHUNK / 8] =
            std::array::from_fn(|octet| noise.halves(first / 8 + octet as u32, 0));
        let highs = highs.as_flattened();
        let luckiest = highs.iter().fold(u16::MAX, |least, &high| least.min(high));
        if lead(most_gumbel(luckiest), highest(chunk, floor)) < leader.0 {
            continue;
        }
        for ((token, &logit), &high) in (first..).zip(chunk).zip(highs) {
            if kept.has(Entry::new(logit, token, false))
                && lead(most_gumbel(high), logit) >= leader.0
            {
                leader = leader.max(draw(token, logit));
            }
        }
    }
    leader.1.0
}

/// The highest of a chunk's logits and the floor. It compares integers, as on aarch64 a maximum of
/// floats is lost to a signalling NaN.
fn highest(chunk: &[f32], floor: f32) -> f32 {
    // Its own inverse: it turns the order of negative floats around.
    let ordered = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
    let place = |logit: f32| ordered(logit.to_bits() as i32);
    let places = chunk.iter().map(|&logit| if logit.is_nan() { i32::MIN } else { place(logit) });
    f32::from_bits(ordered(places.fold(place(floor), i32::max)) as u32)
}
