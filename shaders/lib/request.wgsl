// A row's request, read from its slot and checked.
//
// Every dispatch derives the same request from the same words. A list's count is checked against
// its capacity, and top-k is clamped to the row, so garbage in a slot stays in bounds.
//
// Conditions here do not short-circuit. Behind such branches NVIDIA's compiler can lose sight of
// the route being the same for every thread, and then guards each barrier and shuffle.

#import row
#import slot
#import score
#import noise
#import float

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
        & (slot_word(SLOT_TOP_K) != 0u)
        & (slot_word(SLOT_STOPPED) <= row.length)
        & (request.stop_count <= params.stop_capacity);
#if PATCHED
    valid &= (request.bias_count <= params.bias_capacity)
        & is_positive_and_finite(slot_word(SLOT_REPETITION))
        & is_finite(slot_word(SLOT_FREQUENCY))
        & is_finite(slot_word(SLOT_PRESENCE));
#endif
#if REPORTS
    valid &= is_positive_and_finite(slot_word(SLOT_TEMPERATURE))
        & (slot_word(SLOT_BEST_COUNT) <= SHORTLIST_MAX_K);
#endif
    return valid;
}

fn has_every_stage() -> bool {
    const MISSING = (1u - PATCHED) * FLAG_ADJUSTS + (1u - REPORTS) * FLAG_REPORTS;
    return (request.top_k <= params.promised_top_k)
        & !asks_for(MISSING)
        & (REPORTS * slot_word(SLOT_BEST_COUNT) <= params.most_best);
}

// Of the reasons to refuse a row, a later one here hides an earlier one.
fn open_request() {
    open_slot(batch_row());
    request.flags = slot_word(SLOT_FLAGS);
    request.greedy = asks_for(FLAG_GREEDY);
    request.scale = Scale(slot_word(SLOT_SCALE_MANTISSA), slot_word(SLOT_SCALE_SHIFT));
    request.filter_scale = Scale(slot_word(SLOT_FILTER_MANTISSA), slot_word(SLOT_FILTER_SHIFT));
    request.top_k = min(select(slot_word(SLOT_TOP_K), 1u, request.greedy), row.length);
    request.top_p = slot_word(SLOT_TOP_P);
    request.min_p_reach = slot_word(SLOT_MIN_P_REACH);
    request.filtered = !request.greedy
        & ((request.top_k < row.length) | asks_for(FLAG_TOP_P) | has_min_p());
    let seed = Wide(slot_word(SLOT_SEED_LOW), slot_word(SLOT_SEED_HIGH));
    let position = slot_word(SLOT_POSITION) + own_slot.drafted;
    request.noise = Noise(seed, slot_word(SLOT_STREAM), position);
#if PATCHED
    request.bias_count = slot_word(SLOT_BIAS_COUNT);
#endif
    request.stop_count = slot_word(SLOT_STOP_COUNT);
    let stopped = slot_word(SLOT_STOPPED);

    const REPEATS = STATUS_STOPPED | STATUS_SKIPPED;
    var refusal = 0u;
#if PATCHED
    refusal = select(0u, STATUS_HISTORY_FULL, history_length() > slot_word(SLOT_FULL_LENGTH));
#endif
    refusal = select(STATUS_BROKEN_PROMISE, refusal, has_every_stage());
    let is_complete = history_length() >= slot_word(SLOT_MAX_LENGTH);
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
