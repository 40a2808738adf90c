//! Gumbel-max over the kept tokens.
//!
//! Few tokens can beat the leader. A chunk is dismissed by its best logit with the luckiest high
//! half of its words, and only the tokens that remain get their exact noise.

use std::cmp::Reverse;

use multiversion::multiversion;

use super::filter::Kept;
use super::max_score::MaxScore;
use super::ranking::CHUNK;
use super::row::Row;
use crate::Sampling;
use crate::exact::gumbel::{MAX_GUMBEL, Noise, gumbel, most_gumbel};

const OCTETS: u32 = CHUNK as u32 / 8;

pub(super) fn noise_of(request: &Sampling) -> Noise {
    Noise {
        seed: request.current_seed(),
        stream: request.stream,
        position: request.next_position(),
    }
}

pub(super) fn gumbel_max(row: &Row, kept: &Kept, temperature: f32, noise: Noise) -> u32 {
    if kept.count == 1 {
        return kept.first.index;
    }
    let best = row.logit(kept.first);
    let max_score = MaxScore::new(best, temperature);
    let floor = kept.floor.max(max_score.floor(MAX_GUMBEL));
    let lead =
        |noise: u32, logit: f32| i64::from(noise) - i64::from(max_score.near_distance(logit));
    let draw = |token, logit| (lead(gumbel(noise.word(token)), logit), Reverse(token));

    let mut leader = draw(kept.first.index, best);
    let chunks = row.list_reaching(floor);
    for (&chunk, luckiest) in chunks.iter().zip(least_highs(noise, &chunks)) {
        if lead(most_gumbel(luckiest as u16), row.maxima[chunk as usize].min(best)) < leader.0 {
            continue;
        }
        let highs: [_; OCTETS as usize] =
            std::array::from_fn(|octet| noise.halves(OCTETS * chunk + octet as u32, 0));
        for entry in row.passing(chunk, |logit| logit >= floor).filter(|&entry| kept.has(entry)) {
            let (high, logit) =
                (highs.as_flattened()[entry.index as usize % CHUNK], row.logit(entry));
            if lead(most_gumbel(high), logit) >= leader.0 {
                leader = leader.max(draw(entry.index, logit));
            }
        }
    }
    leader.1.0
}

/// The least high half among each chunk's words. A chunk is a lane, so that Threefry vectorises.
#[multiversion(targets("x86_64+avx2"))]
fn least_highs(noise: Noise, chunks: &[u32]) -> Vec<u32> {
    let mut highs = vec![u32::MAX; chunks.len()];
    for octet in 0..OCTETS {
        for (least, chunk) in highs.iter_mut().zip(chunks) {
            for pair in noise.pairs(OCTETS * chunk + octet, 0) {
                *least = (*least).min(pair >> 16).min(pair & 0xFFFF);
            }
        }
    }
    highs
}
