//! Mask, bias, the minimum length and penalties. Each step is one f32 operation that saturates.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::Sampling;

pub(super) fn adjusted<'a>(
    raw: &'a [f32],
    mask: Option<&[u32]>,
    request: &Sampling,
) -> Cow<'a, [f32]> {
    let is_too_short = request.length() < request.min_length();
    if mask.is_none() && request.bias.is_empty() && request.window().is_empty() && !is_too_short {
        return raw.into();
    }
    let mut row = raw.to_vec();
    if let Some(mask) = mask {
        for (chunk, word) in row.chunks_mut(32).zip(mask.iter().chain(std::iter::repeat(&0))) {
            for (bit, logit) in chunk.iter_mut().enumerate() {
                *logit = if word >> bit & 1 == 1 { *logit } else { f32::NEG_INFINITY };
            }
        }
    }
    for &(token, amount) in request.bias.iter() {
        match row.get_mut(token as usize) {
            Some(logit) if amount == f32::NEG_INFINITY => *logit = amount,
            Some(logit) if logit.is_finite() => *logit = saturated(*logit + amount),
            _ => {}
        }
    }
    let is_other = |(token, &logit)| logit > f32::NEG_INFINITY && !request.is_stop_token(token);
    if is_too_short && (0..).zip(&row).any(is_other) {
        for &token in request.stop_tokens.iter().filter(|&&token| (token as usize) < raw.len()) {
            row[token as usize] = f32::NEG_INFINITY;
        }
    }
    for (token, count) in counts_after_the_prompt(request) {
        if let Some(logit) = row.get_mut(token as usize).filter(|logit| logit.is_finite()) {
            *logit = penalised(*logit, count, request);
        }
    }
    row.into()
}

/// Has every token of the window, with 0 for one that is only in the prompt.
fn counts_after_the_prompt(request: &Sampling) -> HashMap<u32, u32> {
    let (window, prompt_length) = (request.window(), request.prompt_length.unwrap_or(0));
    let mut counts = HashMap::new();
    for (place, &token) in (request.length() - window.len()..request.length()).zip(window) {
        *counts.entry(token).or_default() += u32::from(place >= prompt_length);
    }
    counts
}

fn penalised(logit: f32, count: u32, request: &Sampling) -> f32 {
    let repetition = request.repetition_penalty;
    let logit = saturated(if logit > 0.0 { logit / repetition } else { logit * repetition });
    if count == 0 {
        return logit;
    }
    let for_frequency = saturated(request.frequency_penalty * count as f32);
    saturated(logit - saturated(for_frequency + request.presence_penalty))
}

pub(super) fn saturated(value: f32) -> f32 {
    value.clamp(f32::MIN, f32::MAX)
}
