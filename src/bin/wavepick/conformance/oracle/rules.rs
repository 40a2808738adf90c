//! The rules on a history, by comparing every place with its end.

use super::row::rounded;
use crate::conformance::settings::Sampling;

const LONGEST_MATCH: usize = 1024;

pub(super) fn applied(mut values: Vec<f32>, request: &Sampling) -> Vec<f32> {
    let history = &request.history[..];
    if request.has_dry() {
        dry(&mut values, &history[history.len().saturating_sub(request.dry_window)..], request);
    }
    let ngrams =
        history.windows(request.no_repeat_ngram.max(1)).filter(|_| request.no_repeat_ngram > 0);
    for sequence in ngrams.chain(request.banned_sequences.iter().map(Vec::as_slice)) {
        let (start, last) = sequence.split_at(sequence.len() - 1);
        if let Some(value) = values.get_mut(last[0] as usize).filter(|_| history.ends_with(start)) {
            *value = f32::NEG_INFINITY;
        }
    }
    values
}

fn dry(values: &mut [f32], window: &[u32], request: &Sampling) {
    let ends_in_breaker = |text: &[u32]| {
        text.last().is_some_and(|last| request.dry_breakers.contains(last))
            || request.dry_breaker_sequences.iter().any(|sequence| text.ends_with(sequence))
    };
    let after = (0..window.len().min(LONGEST_MATCH))
        .take_while(|after| !ends_in_breaker(&window[..window.len() - after]));
    let (most, mut longest) = (after.count(), vec![None; values.len()]);
    for next in (1..window.len()).filter(|&next| (window[next] as usize) < values.len()) {
        let pairs = window[..next].iter().rev().zip(window.iter().rev()).take(most);
        let own = &mut longest[window[next] as usize];
        *own = (*own).max(Some(pairs.take_while(|(a, b)| a == b).count()));
    }
    for ((token, value), longest) in (0..).zip(values).zip(longest) {
        let excess = longest.and_then(|length| length.checked_sub(request.dry_allowed_length));
        if let Some(excess) =
            excess.filter(|_| value.is_finite() && !request.dry_breakers.contains(&token))
        {
            let amount =
                rounded(f64::from(request.dry_multiplier) * power(request.dry_base.into(), excess));
            *value = rounded(f64::from(*value) - amount) as f32;
        }
    }
}

fn power(base: f64, exponent: usize) -> f64 {
    if exponent == 0 {
        return 1.0;
    }
    let squared = rounded(power(base, exponent / 2).powi(2));
    if exponent % 2 == 1 { rounded(squared * base) } else { squared }
}

/// Whether a text, of which so many tokens were generated, ends in a stop token or a stop sequence.
pub(super) fn stops(request: &Sampling, text: &[u32], generated: i128) -> bool {
    let completes = |sequence: &Vec<u32>| {
        text.ends_with(sequence) && generated >= sequence.len().max(request.min_tokens + 1) as i128
    };
    text.last().is_some_and(|last| request.stop_tokens.contains(last))
        || request.stop_sequences.iter().any(completes)
}
