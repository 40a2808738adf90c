// The stages that narrow a range, as bits in their order, and which of them a request has.

#import sample/request
#import samplers/adaptive_p
#import samplers/mass_estimate
#import samplers/top_n_sigma
#import samplers/xtc

// Top-p, where it measures against the whole row.
const STAGE_WHOLE_TOP_P = 1u << 0u;
// Top-k and top-n-sigma commute, and this way round is the quicker.
const STAGE_TOP_K = 1u << 1u;
const STAGE_TOP_N_SIGMA = 1u << 2u;
const STAGE_EARLY_MIN_P = 1u << 3u;
const STAGE_EARLY_TYPICAL = 1u << 4u;
// After typical-p, the range from its first token to its last is measured.
const STAGE_EARLY_SPAN = 1u << 5u;
const STAGE_TOP_P = 1u << 6u;
const STAGE_MIN_P = 1u << 7u;
const STAGE_TYPICAL = 1u << 8u;
const STAGE_SPAN = 1u << 9u;
const STAGE_EPSILON = 1u << 10u;
const STAGE_ETA = 1u << 11u;
const STAGE_XTC = 1u << 12u;
// The entropy for a dynamic temperature is measured at 1.
const STAGE_UNTEMPER = 1u << 13u;
const STAGE_DYNATEMP = 1u << 14u;
const STAGE_TEMPERATURE = 1u << 15u;
// Mirostat 1 holds the best tokens, and fits them for its top-k.
const STAGE_FIT = 1u << 16u;
const STAGE_ZIPF = 1u << 17u;
// Mirostat 2 weighs the row exactly only if floats cannot prove what it keeps.
const STAGE_GUESS = 1u << 18u;
const STAGE_MIROSTAT_2 = 1u << 19u;
const STAGE_DRAW = 1u << 20u;
// The best tokens for final log-probabilities are held.
const STAGE_REPORT = 1u << 21u;

// More than any request takes. It ends the loop even if the logits change under it.
const MOST_TURNS = 96u;

const TYPICAL_STAGES = STAGE_EARLY_TYPICAL | STAGE_TYPICAL;
const TEMPERATURE_STAGES = STAGE_UNTEMPER | STAGE_DYNATEMP | STAGE_TEMPERATURE;
const ENTROPY_STAGES = TYPICAL_STAGES | STAGE_ETA | STAGE_DYNATEMP;
// These need the range's masses first.
const WEIGHING = STAGE_WHOLE_TOP_P | STAGE_EARLY_TYPICAL | STAGE_TOP_P | STAGE_TYPICAL | STAGE_EPSILON
    | STAGE_ETA | STAGE_XTC | STAGE_DYNATEMP | STAGE_MIROSTAT_2;
// After these, a banned token is a candidate only to make up min-keep.
const DROPPING_BANNED = STAGE_WHOLE_TOP_P | STAGE_EARLY_MIN_P | STAGE_EARLY_SPAN | STAGE_TOP_P
    | STAGE_MIN_P | STAGE_SPAN | STAGE_EPSILON | STAGE_ETA;

fn filter_stages(request: Request) -> u32 {
    let slot = request.slot;
    let header = slot.header;
    let top_p = select(STAGE_TOP_P, STAGE_WHOLE_TOP_P, has_flag(header, FLAG_WHOLE_ROW));
    let min_p = select(STAGE_MIN_P, STAGE_EARLY_MIN_P, has_flag(header, FLAG_MIN_P_FIRST));
    let typical = select(
        STAGE_TYPICAL | STAGE_SPAN,
        STAGE_EARLY_TYPICAL | STAGE_EARLY_SPAN,
        has_order(slot, ORDER_TYPICAL_FIRST));
    let is_dynamic = !is_zero(extra(slot, EXTRA_DYNATEMP_RANGE));
    return select(0u, top_p, has_flag(header, FLAG_TOP_P))
        | select(0u, STAGE_TOP_K, header.top_k < request.row.length)
        | select(0u, STAGE_TOP_N_SIGMA, has_top_n_sigma(slot))
        | select(0u, min_p, header.min_p_distance != NONE)
        | select(0u, typical, extra(slot, EXTRA_TYPICAL_P) != FLOAT_ONE)
        | select(STAGE_EPSILON, 0u, is_zero(extra(slot, EXTRA_EPSILON_CUTOFF)))
        | select(STAGE_ETA, 0u, is_zero(extra(slot, EXTRA_ETA_CUTOFF)))
        | select(0u, STAGE_XTC, xtc_acts(slot, request.noise))
        | select(STAGE_TEMPERATURE, STAGE_UNTEMPER | STAGE_DYNATEMP, is_dynamic);
}

fn is_stateful(slot: Slot) -> bool {
    return (extra(slot, EXTRA_MIROSTAT) != 0u) | has_adaptive_p(slot);
}

fn reports_range(request: Request) -> bool {
    return is_ranged(request) & has_flag(request.slot.header, LOG_PROBS * FLAG_LOG_PROBS_FINAL);
}

fn stages_of(request: Request, top: u32) -> u32 {
    let mirostat = extra(request.slot, EXTRA_MIROSTAT);
    var stages = STAGE_TEMPERATURE;
    if (mirostat != 0u) {
        let own = select(STAGE_MIROSTAT_2, STAGE_FIT | STAGE_ZIPF, mirostat == 1u);
        stages |= select(own, 0u, request.greedy);
        stages |= select(0u, STAGE_GUESS, estimates_mass(request) & floats_serve(request.scale, top));
    } else if (!request.greedy | has_order(request.slot, ORDER_TEMPERATURE_LAST)) {
        stages = filter_stages(request);
    }
    let lists_best = reports_range(request) & (request.slot.header.best_count != 0u);
    return stages | STAGE_DRAW | select(0u, STAGE_REPORT, lists_best);
}
