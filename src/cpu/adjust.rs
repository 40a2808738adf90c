//! Mask, bias, the minimum length, penalties and rules. Each step is one f32 operation that saturates.

use multiversion::multiversion;

use super::ranking::{CHUNK, best_of_row};
use super::row::{Row, chunk_maxima, filled, max_of};
use super::rules::apply_rules;
use crate::exact::real::saturated;
use crate::ops::history::Counts;
use crate::{LogProbs, Sampling};

pub(super) fn adjusted<'a>(raw: &'a [f32], mask: Option<&[u32]>, request: &Sampling) -> Row<'a> {
    let is_too_short = request.length() < request.min_length();
    let counts = request.counts();
    let has_lists = !request.bias.is_empty() || request.has_rules();
    if mask.is_none() && !has_lists && counts.is_none() && !is_too_short {
        return Row::new(raw);
    }
    let mut row = biased(raw, mask, request);
    if is_too_short && has_other_token(&row, request) {
        for &token in request.stop_tokens.iter().filter(|&&token| (token as usize) < raw.len()) {
            row[token as usize] = f32::NEG_INFINITY;
        }
    }
    match (counts, deciding_top_k(request).filter(|&k| k <= raw.len() / (16 * CHUNK))) {
        (Some(counts), Some(k)) => return penalise_best(row, k, &counts, request),
        (Some(counts), None) => penalise(&mut row, counts.chunks.iter(), request),
        (None, _) => (),
    }
    apply_rules(&mut row, request);
    Row::new(row)
}

pub(super) fn biased(raw: &[f32], mask: Option<&[u32]>, request: &Sampling) -> Vec<f32> {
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
    row
}

/// Whether a row would have a token left without its stop tokens.
pub(super) fn has_other_token(biased: &[f32], request: &Sampling) -> bool {
    (0..)
        .zip(biased)
        .any(|(token, &logit)| logit > f32::NEG_INFINITY && !request.is_stop_token(token))
}

/// How many of the best tokens decide all of a draw, if no penalty can raise another among them.
fn deciding_top_k(request: &Sampling) -> Option<usize> {
    let only_lowers = request.repetition_penalty >= 1.0
        && request.frequency_penalty >= 0.0
        && request.presence_penalty >= 0.0;
    let weighs_all = request.order.top_p_of_whole_row
        || request.is_ranged()
        || request.has_rules()
        || matches!(request.log_probs, Some((LogProbs::Adjusted, _)));
    let k = if request.temperature == 0.0 { 1 } else { request.top_k };
    (only_lowers && !weighs_all && k > 0).then_some(k)
}

/// Penalises the 2k best chunks, and then those that reach the k-th best of their tokens. The rest stay
/// too high, which changes nothing. So the cost hardly grows with the history.
fn penalise_best(
    mut logits: Vec<f32>,
    k: usize,
    counts: &Counts,
    request: &Sampling,
) -> Row<'static> {
    let mut maxima = chunk_maxima(&logits);
    let mut penalise_chunk = |chunk: usize| {
        let counted = counts.chunks.get_key_value(&((chunk * CHUNK) as u32));
        penalise(&mut logits, counted.into_iter(), request);
        filled(&logits[chunk * CHUNK..])
    };
    let (mut is_done, mut tokens) = (vec![false; maxima.len()], Vec::new());
    for entry in best_of_row(&maxima, 2 * k, false) {
        let chunk = entry.index as usize;
        let own = penalise_chunk(chunk);
        (maxima[chunk], is_done[chunk]) = (max_of(own), true);
        tokens.extend(own);
    }
    let tokens = Row::new(tokens);
    let best = tokens.best(k);
    let floor =
        best.iter().max().filter(|_| best.len() == k).map_or(f32::MIN, |&last| tokens.logit(last));
    for (chunk, max) in maxima.iter_mut().enumerate() {
        if *max >= floor && !is_done[chunk] {
            *max = max_of(penalise_chunk(chunk));
        }
    }
    Row { logits: logits.into(), maxima }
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
fn penalise<'a, Chunks: Iterator<Item = (&'a u32, &'a [i32; CHUNK])>>(
    row: &mut [f32],
    chunks: Chunks,
    request: &Sampling,
) {
    let Sampling { repetition_penalty, frequency_penalty, presence_penalty, .. } = *request;
    for (&first, counts) in chunks {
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

#[test]
fn penalising_only_the_best_chunks_leaves_the_same_best_tokens() {
    let mut rng = fastrand::Rng::with_seed(1);
    for turn in 0..300 {
        let (columns, levels, k) = (rng.usize(5000..9000), 1 << (turn % 11), rng.usize(1..9));
        let logit = |_| match rng.u32(..100) < turn % 101 {
            true => [f32::NAN, f32::NEG_INFINITY][rng.usize(..2)],
            false => rng.i32(-levels..levels) as f32,
        };
        let raw = Vec::from_iter((0..columns).map(logit));
        let history = Vec::from_iter((0..10_u32.pow(turn % 6)).map(|_| rng.u32(..9000)));
        let request =
            Sampling::new().repetition_penalty(1.5).frequency_penalty(0.5).history(&history);
        let best = |request: Sampling| {
            let mut best = adjusted(&raw, None, &request).best(k);
            best.sort_unstable();
            best
        };
        assert!(best(request.clone().top_k(k)) == best(request), "turn {turn}");
    }
}
