//! Rejection sampling of a draft's token (Leviathan, Kalman and Matias, 2023; Chen and others, 2023).

use std::cmp::Reverse;

use super::filter::Kept;
use super::max_score::MaxScore;
use super::row::Row;
use crate::exact::gumbel::{Noise, gumbel, most_gumbel};
use crate::exact::mass::mass;
use crate::exact::real::fixed_log2;
use crate::exact::rejection::{RESIDUAL_HALVES, accepts, share_of};
use crate::ops::verify::Proposal;

/// The draft's token, or one from what the draft's probabilities leave of the kept tokens'. `None`
/// leaves the row to its plain draw.
pub(super) fn accept_or_redraw(
    row: &Row,
    kept: &Kept,
    temperature: f32,
    noise: Noise,
    draft: Option<Proposal>,
) -> Option<u32> {
    let Proposal { token, probs } = draft.filter(|_| kept.count > 1)?;
    let max_score = MaxScore::new(row.logit(kept.first), temperature);
    let chunks = row.chunks_reaching(kept.floor);
    let entries = chunks.flat_map(|chunk| row.passing(chunk, |logit| logit >= kept.floor));
    let weighed = entries
        .filter(|&entry| kept.has(entry))
        .map(|entry| (entry.index, mass(max_score.distance(row.logit(entry)))));
    let masses = Vec::from_iter(weighed);
    let total = masses.iter().map(|&(_, mass)| mass).sum();
    let share = |token: u32| share_of(total, probs[token as usize]);
    let own = masses.iter().find(|&&(other, _)| other == token).map_or(0, |&(_, mass)| mass);
    if accepts(own, share(token), noise.draft_coin()) {
        return Some(token);
    }

    let mut leader: Option<(u32, Reverse<u32>)> = None;
    for octet in masses.chunk_by(|a, b| a.0 / 8 == b.0 / 8) {
        let halves = |which| noise.halves(octet[0].0 / 8, RESIDUAL_HALVES + which);
        let highs = halves(0);
        for &(token, mass) in octet.iter().filter(|&&(token, mass)| mass > share(token)) {
            let (lead, place) = (fixed_log2(mass - share(token)), token as usize % 8);
            if leader.is_none_or(|(best, _)| lead + most_gumbel(highs[place]) >= best) {
                let word = u32::from(highs[place]) << 16 | u32::from(halves(1)[place]);
                leader = leader.max(Some((lead + gumbel(word), Reverse(token))));
            }
        }
    }
    leader.map(|(_, Reverse(token))| token)
}
