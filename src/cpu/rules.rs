//! DRY, no-repeat-ngram and banned sequences.

use std::collections::HashMap;

use crate::exact::real::saturated;
use crate::ops::rules::LONGEST_MATCH;
use crate::{Sampling, Setting};

pub(super) fn apply_rules(row: &mut [f32], request: &Sampling) {
    if request.extras.has_dry() {
        dry(row, request);
    }
    let history = &request.history[..];
    let mut ban = |token: u32| {
        if let Some(logit) = row.get_mut(token as usize) {
            *logit = f32::NEG_INFINITY;
        }
    };
    if let Some(shared) = (request.extras.no_repeat_ngram as usize).checked_sub(1) {
        for (token, _) in repeats(history, shared).filter(|&(_, length)| length == shared) {
            ban(token);
        }
    }
    for sequence in request.sequences(Setting::BannedSequences) {
        if history.ends_with(&sequence[..sequence.len() - 1]) {
            ban(sequence[sequence.len() - 1]);
        }
    }
}

/// Each of the tokens, last first, with how many of those before it match the end, up to `most`. It is
/// the Z-algorithm, backwards.
fn repeats(tokens: &[u32], most: usize) -> impl Iterator<Item = (u32, usize)> {
    let back = |place: usize| tokens[tokens.len() - 1 - place];
    // The match that reaches furthest back, and the lengths near the end, which it lets others reuse.
    let (mut furthest, mut lengths) = (0..0, vec![0]);
    (1..=tokens.len()).map(move |start| {
        let is_inside = start < furthest.end;
        let mut length =
            if is_inside { lengths[start - furthest.start].min(furthest.end - start) } else { 0 };
        while length < most.min(tokens.len() - start) && back(start + length) == back(length) {
            length += 1;
        }
        if start + length > furthest.end {
            furthest = start..start + length;
        }
        lengths.extend((start < most).then_some(length));
        (back(start - 1), length)
    })
}

fn dry(row: &mut [f32], request: &Sampling) {
    let (extras, history) = (&request.extras, &request.history[..]);
    let window = &history[history.len().saturating_sub(extras.dry_window as usize)..];
    let is_breaker = |token| request.list(Setting::DryBreakers).binary_search(token).is_ok();
    let follows_breaker = |after: &usize| {
        let before = &window[..window.len() - after];
        before.last().is_none_or(is_breaker)
            || request.sequences(Setting::DryBreakerSequences).any(|own| before.ends_with(own))
    };
    let most = (0..LONGEST_MATCH as usize).find(follows_breaker).unwrap_or(LONGEST_MATCH as usize);

    let mut excesses = HashMap::new();
    for (token, length) in repeats(window, most).take(window.len().saturating_sub(1)) {
        if let Some(excess) = length.checked_sub(extras.dry_allowed_length as usize) {
            excesses.entry(token).and_modify(|own| *own = excess.max(*own)).or_insert(excess);
        }
    }
    for (token, excess) in excesses.iter().filter(|(token, _)| !is_breaker(token)) {
        if let Some(logit) = row.get_mut(*token as usize).filter(|logit| logit.is_finite()) {
            let amount = saturated(extras.dry_multiplier * power(extras.dry_base, *excess));
            *logit = saturated(*logit - amount);
        }
    }
}

/// By squaring, from the exponent's highest bit down.
fn power(base: f32, exponent: usize) -> f32 {
    (0..usize::BITS - exponent.leading_zeros()).rev().fold(1.0, |power, bit| {
        let squared = saturated(power * power);
        if exponent >> bit & 1 == 1 { saturated(squared * base) } else { squared }
    })
}
