// A sampled row, with its request read from its slot and checked.
//
// Every dispatch derives the same request and route from the same words. A list's count is checked
// against its capacity, and top-k is clamped to the row, so garbage in a slot stays in bounds.
//
// Conditions here do not short-circuit. Behind such branches NVIDIA's compiler can lose sight of
// the route being the same for every thread, and then guards each barrier and shuffle.

#import load/row
#import softmax/filters
#import sample/gumbel
#import sample/slot
#if REMAPPED
#import base/scratch
#import sample/notes
#endif

// The status of a row whose slot has stopped.
const REPEATS_STOP = STATUS_STOPPED | STATUS_SKIPPED;

struct Request {
    row: Row,
    batch_row: u32,
    slot: Slot,
    greedy: bool,
    scale: Scale,
    filters: Filters,
    noise: Noise,
    // The status of a row that nothing can be done for, or 0.
    early_refusal: u32,
}

fn has_valid_settings(header: SlotHeader, row_length: u32) -> bool {
    var valid = ((header.flags & ~ALL_FLAGS) == SLOT_TAG)
        & is_scale(Scale(header.scale_mantissa, header.scale_shift))
        & is_scale(Scale(header.filter_mantissa, header.filter_shift))
        & (header.top_k != 0u)
        & (header.stopped <= row_length)
        & (header.stop_count <= params.stop_capacity);
#if ADJUSTED
    valid &= (header.bias_count <= params.bias_capacity)
        & is_positive_and_finite(header.repetition)
        & is_finite(header.frequency)
        & is_finite(header.presence);
#endif
#if LOG_PROBS
    // No survey records what both distributions at once would read.
    valid &= is_positive_and_finite(header.temperature)
        & (header.best_count <= SMALL_K)
        & ((~header.flags & (FLAG_LOG_PROBS_RAW | FLAG_LOG_PROBS_FINAL)) != 0u);
#endif
    return valid;
}

fn has_every_stage(header: SlotHeader, top_k: u32) -> bool {
    let missing = MISSING_FLAGS | (RANGED * u32(verifies()) * FLAG_STATEFUL);
    return (top_k <= params.promised_top_k)
        & !has_flag(header, missing)
        & (LOG_PROBS * header.best_count <= params.most_best);
}

// Of the reasons to refuse a row, a later one here hides an earlier one.
fn early_refusal(row: Row, slot: Slot, top_k: u32) -> u32 {
    let header = slot.header;
    var refusal = 0u;
#if ADJUSTED
    refusal = select(0u, STATUS_HISTORY_FULL, has_outgrown_ring(slot));
#endif
    refusal = select(STATUS_BROKEN_PROMISE, refusal, has_every_stage(header, top_k));
    let is_complete = history_length(slot) >= header.max_length;
    refusal = select(refusal, STATUS_MAX_TOKENS | STATUS_SKIPPED, is_complete);
    refusal = select(refusal, REPEATS_STOP, header.stopped != 0u);
    refusal = select(STATUS_BAD_SETTINGS, refusal, has_valid_settings(header, row.length));
    let is_unmapped = names_no_slot(slot.index) | has_bad_mask(row.adjustments);
    refusal = select(refusal, STATUS_BAD_MAP, is_unmapped | (slot.drafted > MAX_DRAFT));
#if REMAPPED
    let note = scratch_word(notes_at(params.first_row + row.index) + NOTE_BAD_MAP);
    let noted = select(STATUS_BAD_MAP, STATUS_BAD_SHARDS, note == NOTED_BAD_SHARDS);
    refusal = select(refusal, noted, note != 0u);
#endif
    return select(refusal, STATUS_SKIPPED, is_padding(slot.index));
}

fn open_request(row: Row) -> Request {
    let batch_row = params.first_row + row.index;
    let slot = open_slot(batch_row);
    let header = slot.header;
    let greedy = has_flag(header, FLAG_GREEDY);
    let scale = Scale(header.scale_mantissa, header.scale_shift);
    let filters = filters_of(header, row.length);
    let seed = Wide(header.seed_low, header.seed_high);
    let noise = Noise(seed, header.stream, header.position + slot.drafted);
    let refusal = early_refusal(row, slot, filters.top_k);
    return Request(row, batch_row, slot, greedy, scale, filters, noise, refusal);
}

// For the dispatches that draw: the status of a row that draws nothing, or 0.
fn refusal_of(request: Request) -> u32 {
    let is_broken = (HAS_FILTERS == 0u) & (request.early_refusal == 0u) & request.filters.are_on;
    return select(request.early_refusal, STATUS_BROKEN_PROMISE, is_broken);
}

// Its tokens are narrowed by `samplers/chain`, and take none of the routes.
fn is_ranged(request: Request) -> bool {
    return has_flag(request.slot.header, RANGED * FLAG_RANGED);
}

fn has_rules(header: SlotHeader) -> bool {
    return has_flag(header, RULES * FLAG_RULES);
}

// One workgroup ranks the tokens of such a top-k, and draws from them.
fn has_small_k(request: Request) -> bool {
    return (HAS_FILTERS == 1u) & (request.filters.top_k <= SMALL_K);
}

fn has_large_k(request: Request) -> bool {
    return (request.filters.top_k > SMALL_K) & (request.filters.top_k < request.row.length);
}

fn may_race(request: Request) -> bool {
    let needs_the_rest = has_flag(request.slot.header, FLAG_WHOLE_ROW);
    let is_routed = (ONLY_SMALL_K == 0u) & !request.greedy & !is_ranged(request);
    return is_routed & (!has_small_k(request) | needs_the_rest);
}

// Whether top-p or a large top-k may need a search for its cutoff.
fn may_search(request: Request) -> bool {
    return may_race(request) & (has_flag(request.slot.header, FLAG_TOP_P) | has_large_k(request));
}

// Whether it has a top-p that is measured against all of the row.
fn weighs_whole_row(request: Request) -> bool {
    let filters = request.filters;
    let follows_min_p =
        has_flag(filters.header, FLAG_MIN_P_FIRST) & (kept_distance(filters) != NONE);
    let comes_first = (filters.top_k == request.row.length) & !follows_min_p;
    return has_flag(filters.header, FLAG_TOP_P)
        & (has_flag(filters.header, FLAG_WHOLE_ROW) | comes_first);
}

// Whether a test of the winner may stand in for top-p's cutoff, which nothing else needs.
fn may_test_top_p(request: Request) -> bool {
    let needs_cutoff =
        (COUNTS_KEPT == 1u) | has_flag(request.slot.header, LOG_PROBS * FLAG_LOG_PROBS_FINAL);
    return (HAS_FILTERS == 1u) & weighs_whole_row(request) & !needs_cutoff;
}
