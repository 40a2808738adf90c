//! A request's fingerprint, by which shards tell that they agree. A slot's is another.

use crate::ops::record::hash;
use crate::ops::rules::RULE_LISTS;
use crate::{Draft, Sampling};

pub(super) fn settings_print(request: &Sampling, agreed: u32) -> u32 {
    let Sampling { order, log_probs, .. } = request;
    let floats = [
        request.temperature,
        request.top_p,
        request.min_p,
        request.repetition_penalty,
        request.frequency_penalty,
        request.presence_penalty,
    ];
    let counts = [
        request.top_k,
        request.penalty_window,
        request.prompt_length.unwrap_or(0),
        request.first_generated(),
        request.length(),
        request.min_length(),
        request.max_length(),
        log_probs.map_or(0, |(kind, best)| 4 * best + 1 + kind as usize),
    ];
    let switches = [
        order.temperature_last,
        order.min_p_first,
        order.top_p_of_whole_row,
        order.drop_crossing_token,
        order.typical_first,
        order.scale_first,
        request.ended().is_some(),
    ];
    let seed = request.current_seed();
    let noise = [seed as u32, (seed >> 32) as u32, request.stream];
    let words = [agreed, request.next_position()]
        .into_iter()
        .chain(floats.map(f32::to_bits))
        .chain(counts.map(|count| u32::try_from(count).unwrap_or(u32::MAX)))
        .chain(switches.map(u32::from))
        .chain(request.extras.words().iter().copied());
    let draws = request.uses_noise() && request.ended().is_none();
    hash(words.chain(noise.into_iter().filter(|_| draws)))
}

pub(super) fn lists_print(request: &Sampling) -> u32 {
    let seen = &request.history[request.history.len() - request.seen_of(request.length())..];
    let bias = hash(request.bias.iter().flat_map(|&(token, amount)| [token, amount.to_bits()]));
    let lists = RULE_LISTS.map(|list| request.list(list)).into_iter();
    let lists = lists.chain([seen, &request.stop_tokens]).map(|list| hash(list.iter().copied()));
    hash(lists.chain([bias]))
}

/// Those of a request that has ended are not read.
pub(super) fn drafts_print(requests: &[Sampling], drafts: &[Draft]) -> u32 {
    let read = drafts.iter().zip(requests).filter(|(_, request)| request.ended().is_none());
    hash(read.flat_map(|(draft, _)| {
        let nodes = draft.tokens.iter().chain(draft.parents.unwrap_or_default());
        [
            hash(nodes.copied()),
            hash(draft.probs.unwrap_or_default().iter().map(|own| own.to_bits())),
        ]
    }))
}
