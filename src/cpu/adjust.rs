//! Mask, bias, the minimum length and penalties. Each step is one f32 operation that saturates.

use std::borrow::Cow;

use multiversion::multiversion;

use super::ranking::CHUNK;
use super::row::filled;
use crate::Sampling;
use crate::ops::history::Counts;

pub(super) fn adjusted<'a>(
    raw: &'a [f32],
    mask: Option<&[u32]>,
    request: &Sampling,
) -> Cow<'a, [f32]> {
    let is_too_short = request.length() < request.min_length();
    let counts = request.counts();
    if mask.is_none() && request.bias.is_empty() && counts.is_none() && !is_too_short {
        return raw.into();
    }
    let mut row = raw.to_vec();
    if let Some(mask) = mask {
        apply_mask(&mut row, mask);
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
    if let Some(counts) = counts {
        penalise(&mut row, &counts, request);
    }
    row.into()
}

/// Through a copy, as a choice that is stored in place becomes a masked store, which is slow.
#[inline(always)]
fn change_chunk(from: &mut [f32], change: impl Fn(usize, f32) -> f32) {
    let mut chunk = filled(from);
    for (lane, logit) in chunk.iter_mut().enumerate() {
        *logit = change(lane, *logit);
    }
    match from.first_chunk_mut() {
        Some(whole) => *whole = chunk,
        None => from.copy_from_slice(&chunk[..from.len()]),
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn apply_mask(row: &mut [f32], mask: &[u32]) {
    for (chunk, word) in row.chunks_mut(CHUNK).zip(mask.iter().chain(std::iter::repeat(&0))) {
        change_chunk(
            chunk,
            |bit, logit| if word >> bit & 1 == 1 { logit } else { f32::NEG_INFINITY },
        );
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn penalise(row: &mut [f32], counts: &Counts, request: &Sampling) {
    let Sampling { repetition_penalty, frequency_penalty, presence_penalty, .. } = *request;
    for (&first, counts) in &counts.chunks {
        change_chunk(row.get_mut(first as usize..).unwrap_or_default(), |lane, logit| {
            let (divided, multiplied) = (logit / repetition_penalty, logit * repetition_penalty);
            let (repeated, count) =
                (saturated(if logit > 0.0 { divided } else { multiplied }), counts[lane]);
            let amount = saturated(saturated(frequency_penalty * count as f32) + presence_penalty);
            let penalised = if count > 0 { saturated(repeated - amount) } else { repeated };
            if (count != 0) & logit.is_finite() { penalised } else { logit }
        });
    }
}

#[inline]
pub(super) fn saturated(value: f32) -> f32 {
    value.clamp(f32::MIN, f32::MAX)
}
