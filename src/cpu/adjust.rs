//! Mask, bias and penalties. Each step is one f32 operation that saturates.

use std::collections::HashMap;

use crate::Sampling;

pub(super) fn adjust(row: &mut [f32], mask: Option<&[u32]>, request: &Sampling) {
    if let Some(mask) = mask {
        for (token, logit) in row.iter_mut().enumerate() {
            if mask.get(token / 32).is_none_or(|word| word >> (token % 32) & 1 == 0) {
                *logit = f32::NEG_INFINITY;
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
    for (token, count) in counts_after_the_prompt(request) {
        if let Some(logit) = row.get_mut(token as usize).filter(|logit| logit.is_finite()) {
            *logit = penalised(*logit, count, request);
        }
    }
}

/// Has every token of the window, with 0 for one that is only in the prompt.
fn counts_after_the_prompt(request: &Sampling) -> HashMap<u32, u32> {
    let window = request.window();
    let mut counts = HashMap::new();
    for (place, &token) in (request.history.len() - window.len()..).zip(window) {
        *counts.entry(token).or_default() += u32::from(place >= request.prompt_length);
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
