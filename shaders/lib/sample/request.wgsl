// A row's request, read from its slot and checked.
//
// Every dispatch derives the same request from the same words. A list's count is checked against
// its capacity, and top-k is clamped to the row, so garbage in a slot stays in bounds.
//
// Conditions here do not short-circuit. Behind such branches NVIDIA's compiler can lose sight of
// the route being the same for every thread, and then guards each barrier and shuffle.

#import load/row
#import sample/slot
#import softmax/score
#import sample/gumbel
#import base/float

struct Request {
    // The status of a row that draws nothing, or 0.
    refusal: u32,
    // What such a row gives: NONE, or the token that its slot stopped at.
    stopped_at: u32,
    flags: u32,
    greedy: bool,
    // Whether top-k, top-p or min-p may drop a token.
    filtered: bool,
    scale: Scale,
    filter_scale: Scale,
    // From 1 to the row's length, or 0 for an empty row.
    top_k: u32,
    top_p: u32,
    min_p_reach: u32,
    noise: Noise,
    bias_count: u32,
    stop_count: u32,
}

var<private> request: Request;

fn asks_for(flag: u32) -> bool {
    return (request.flags & flag) != 0u;
}

fn is_scale(scale: Scale) -> bool {
    return (scale.mantissa >= 0x80000000u)
        & (scale.shift - MIN_SCALE_SHIFT <= MAX_SCALE_SHIFT - MIN_SCALE_SHIFT);
}

fn has_valid_settings() -> bool {
    var valid = ((request.flags & ~ALL_FLAGS) == SLOT_TAG)
        & is_scale(request.scale)
        & is_scale(request.filter_scale)
        & (own_slot.header.top_k != 0u)
        & (own_slot.header.stopped <= row.length)
        & (request.stop_count <= params.stop_capacity);
#if ADJUSTED
    valid &= (request.bias_count <= params.bias_capacity)
        & is_positive_and_finite(own_slot.header.repetition)
        & is_finite(own_slot.header.frequency)
        & is_finite(own_slot.header.presence);
#endif
#if LOG_PROBS
    valid &= is_positive_and_finite(own_slot.header.temperature)
        & (own_slot.header.best_count <= SMALL_K);
#endif
    return valid;
}

fn has_every_stage() -> bool {
    const MISSING = (1u - ADJUSTED) * FLAG_ADJUSTS + (1u - LOG_PROBS) * FLAG_LOG_PROBS;
    return (request.top_k <= params.promised_top_k)
        & !asks_for(MISSING)
        & (LOG_PROBS * own_slot.header.best_count <= params.most_best);
}

// Of the reasons to refuse a row, a later one here hides an earlier one.
fn open_request() {
    open_slot(batch_row());
    request.flags = own_slot.header.flags;
    request.greedy = asks_for(FLAG_GREEDY);
    request.scale = Scale(own_slot.header.scale_mantissa, own_slot.header.scale_shift);
    request.filter_scale = Scale(own_slot.header.filter_mantissa, own_slot.header.filter_shift);
    request.top_k = min(select(own_slot.header.top_k, 1u, request.greedy), row.length);
    request.top_p = own_slot.header.top_p;
    request.min_p_reach = own_slot.header.min_p_distance;
    request.filtered = !request.greedy
        & ((request.top_k < row.length) | asks_for(FLAG_FILTERS_BY_PROBABILITY));
    let seed = Wide(own_slot.header.seed_low, own_slot.header.seed_high);
    let position = own_slot.header.position + own_slot.drafted;
    request.noise = Noise(seed, own_slot.header.stream, position);
#if ADJUSTED
    request.bias_count = own_slot.header.bias_count;
#endif
    request.stop_count = own_slot.header.stop_count;
    let stopped = own_slot.header.stopped;

    const REPEATS = STATUS_STOPPED | STATUS_SKIPPED;
    var refusal = 0u;
#if ADJUSTED
    refusal = select(0u, STATUS_HISTORY_FULL, history_length() > own_slot.header.full_length);
#endif
    refusal = select(STATUS_BROKEN_PROMISE, refusal, has_every_stage());
    let is_complete = history_length() >= own_slot.header.max_length;
    refusal = select(refusal, STATUS_MAX_TOKENS | STATUS_SKIPPED, is_complete);
    refusal = select(refusal, REPEATS, stopped != 0u);
    refusal = select(STATUS_BAD_SETTINGS, refusal, has_valid_settings());
    let is_unmapped = names_no_slot(own_slot.index) | has_bad_mask();
    refusal = select(refusal, STATUS_BAD_MAP, is_unmapped | (own_slot.drafted > MAX_DRAFT));
    request.refusal = select(refusal, STATUS_SKIPPED, is_padding(own_slot.index));
    request.stopped_at = select(NONE, stopped - 1u, request.refusal == REPEATS);
}

fn has_min_p() -> bool {
    return request.min_p_reach != 0xFFFFFFFFu;
}
