//! The tokens that are left after each stage. The adjustments are made again with one more on each time.

use super::adjust::adjusted;
use super::row::count_at_least;
use super::samplers::narrow;
use super::transform::transformed;
use crate::{Element, Logits, Sampling, Setting, Stage};

pub(crate) fn explain<T: Element>(logits: &Logits<T>, request: &Sampling) -> Vec<Stage> {
    let (raw, mask) = (transformed(logits, 0, request), logits.masks.of_row(0));
    let until_ngram = request.clone().with_list(Setting::BannedSequences, Vec::new());
    let until_min_tokens = until_ngram.clone().no_repeat_ngram(0);
    let until_bias = until_min_tokens.clone().min_tokens(0);
    let plain = Sampling::new();
    let adjustments = [
        ("logits", true, None, &plain),
        ("mask", mask.is_some(), mask, &plain),
        ("bias", !request.bias.is_empty(), mask, &until_bias),
        ("min_tokens", request.length() < request.min_length(), mask, &until_min_tokens),
        ("no_repeat_ngram", request.extras.no_repeat_ngram != 0, mask, &until_ngram),
        ("banned_sequences", !request.list(Setting::BannedSequences).is_empty(), mask, request),
    ];
    let mut stages = Vec::new();
    for (name, _, mask, request) in adjustments.into_iter().filter(|own| own.1) {
        let kept = count_at_least(&adjusted(&raw, mask, request), f32::MIN);
        stages.push(Stage { name, kept, temperature: None });
    }
    narrow(&adjusted(&raw, mask, request), request, &mut |name, range| {
        let temperature = (name == "dynatemp_range").then_some(range.temperature);
        stages.push(Stage { name, kept: range.count(), temperature });
    });
    stages
}
