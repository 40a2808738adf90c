//! The filters that keep a range's best tokens, and at least `min_keep` of them.

use super::range::{Range, SLACK, before_crossing};
use crate::Sampling;
use crate::exact::mass::{mass, min_p_distance, top_p_fraction, top_p_goal};

pub(super) fn top_p(range: &mut Range, request: &Sampling) {
    let (drops_crossing, min_keep) = (request.order.drop_crossing_token, request.extras.min_keep);
    let goal = top_p_goal(range.mass(), top_p_fraction(request.top_p).unwrap_or(0), drops_crossing);
    let mut tokens = Vec::from_iter(range.distances().map(|(entry, own)| (entry, mass(own))));
    let count = before_crossing(&mut tokens, goal) + usize::from(!drops_crossing);
    range.keep_at_least(range.best(count.max(min_keep.max(1) as usize)), min_keep);
}

pub(super) fn min_p(range: &mut Range, request: &Sampling) {
    range.keep_within(min_p_distance(request.min_p), request.extras.min_keep);
}

pub(super) fn epsilon(range: &mut Range, Sampling { extras, .. }: &Sampling) {
    let reach = range.reach_of(min_p_distance(extras.epsilon_cutoff));
    range.keep_within(reach.unwrap_or(0), extras.min_keep);
}

/// Its bar is the lower of ε, and √ε over the perplexity.
pub(super) fn eta(range: &mut Range, Sampling { extras, .. }: &Sampling) {
    let surprise = min_p_distance(extras.eta_cutoff);
    let by_entropy = surprise / 2 + range.mean_distance() + SLACK;
    range.keep_within(range.reach_of(surprise).unwrap_or(0).max(by_entropy), extras.min_keep);
}
