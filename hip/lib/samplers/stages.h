// The stages that narrow a range, as bits in their order, and which of them a request has.
#pragma once

#include "adaptive_p.h"
#include "mass_estimate.h"
#include "top_n_sigma.h"
#include "xtc.h"

// Top-p, where it measures against the whole row.
constexpr u32 STAGE_WHOLE_TOP_P = 1 << 0;
// Top-k and top-n-sigma commute, and this way round is the quicker.
constexpr u32 STAGE_TOP_K = 1 << 1;
constexpr u32 STAGE_TOP_N_SIGMA = 1 << 2;
constexpr u32 STAGE_EARLY_MIN_P = 1 << 3;
constexpr u32 STAGE_EARLY_TYPICAL = 1 << 4;
// After typical-p, the range from its first token to its last is measured.
constexpr u32 STAGE_EARLY_SPAN = 1 << 5;
constexpr u32 STAGE_TOP_P = 1 << 6;
constexpr u32 STAGE_MIN_P = 1 << 7;
constexpr u32 STAGE_TYPICAL = 1 << 8;
constexpr u32 STAGE_SPAN = 1 << 9;
constexpr u32 STAGE_EPSILON = 1 << 10;
constexpr u32 STAGE_ETA = 1 << 11;
constexpr u32 STAGE_XTC = 1 << 12;
// The entropy for a dynamic temperature is measured at 1.
constexpr u32 STAGE_UNTEMPER = 1 << 13;
constexpr u32 STAGE_DYNATEMP = 1 << 14;
constexpr u32 STAGE_TEMPERATURE = 1 << 15;
// Mirostat 1 holds the best tokens, and fits them for its top-k.
constexpr u32 STAGE_FIT = 1 << 16;
constexpr u32 STAGE_ZIPF = 1 << 17;
// Mirostat 2 weighs the row exactly only if floats cannot prove what it keeps.
constexpr u32 STAGE_GUESS = 1 << 18;
constexpr u32 STAGE_MIROSTAT_2 = 1 << 19;
constexpr u32 STAGE_DRAW = 1 << 20;
// The best tokens for final log-probabilities are held.
constexpr u32 STAGE_REPORT = 1 << 21;

// More than any request takes. It ends the loop even if the logits change under it.
constexpr u32 MOST_TURNS = 96;

constexpr u32 TYPICAL_STAGES = STAGE_EARLY_TYPICAL | STAGE_TYPICAL;
constexpr u32 TEMPERATURE_STAGES = STAGE_UNTEMPER | STAGE_DYNATEMP | STAGE_TEMPERATURE;
constexpr u32 ENTROPY_STAGES = TYPICAL_STAGES | STAGE_ETA | STAGE_DYNATEMP;
// These need the range's masses first.
constexpr u32 WEIGHING = STAGE_WHOLE_TOP_P | STAGE_EARLY_TYPICAL | STAGE_TOP_P | STAGE_TYPICAL
    | STAGE_EPSILON | STAGE_ETA | STAGE_XTC | STAGE_DYNATEMP | STAGE_MIROSTAT_2;
// After these, a banned token is a candidate only to make up min-keep.
constexpr u32 DROPPING_BANNED = STAGE_WHOLE_TOP_P | STAGE_EARLY_MIN_P | STAGE_EARLY_SPAN
    | STAGE_TOP_P | STAGE_MIN_P | STAGE_SPAN | STAGE_EPSILON | STAGE_ETA;

DEVICE u32 filter_stages(const Request& request) {
    const Slot& slot = request.slot;
    u32 top_p = request.asks_for(FLAG_WHOLE_ROW) ? STAGE_WHOLE_TOP_P : STAGE_TOP_P;
    u32 min_p = request.asks_for(FLAG_MIN_P_FIRST) ? STAGE_EARLY_MIN_P : STAGE_MIN_P;
    u32 typical = slot.has_order(ORDER_TYPICAL_FIRST) ? STAGE_EARLY_TYPICAL | STAGE_EARLY_SPAN
                                                      : STAGE_TYPICAL | STAGE_SPAN;
    bool is_dynamic = !is_zero(slot.extra(EXTRA_DYNATEMP_RANGE));
    return top_p * request.asks_for(FLAG_TOP_P)
        | STAGE_TOP_K * (request.header[SLOT_TOP_K] < request.row.length)
        | STAGE_TOP_N_SIGMA * has_top_n_sigma(slot) | min_p * (request.kept_distance() != NONE)
        | typical * (slot.extra(EXTRA_TYPICAL_P) != FLOAT_ONE)
        | STAGE_EPSILON * !is_zero(slot.extra(EXTRA_EPSILON_CUTOFF))
        | STAGE_ETA * !is_zero(slot.extra(EXTRA_ETA_CUTOFF)) | STAGE_XTC * xtc_acts(request)
        | (is_dynamic ? STAGE_UNTEMPER | STAGE_DYNATEMP : STAGE_TEMPERATURE);
}

DEVICE bool is_stateful(const Slot& slot) {
    return (slot.extra(EXTRA_MIROSTAT) != 0) | has_adaptive_p(slot);
}

DEVICE bool reports_range(const Request& request) {
    return request.asks_for(FLAG_RANGED) & request.asks_for(FLAG_LOG_PROBS_FINAL)
        & (request.args.constants.log_probs != 0);
}

DEVICE u32 stages_of(const Request& request, u32 top) {
    u32 mirostat = request.slot.extra(EXTRA_MIROSTAT), stages = STAGE_TEMPERATURE;
    if (mirostat != 0) {
        if (!request.is_greedy())
            stages |= mirostat == 1 ? STAGE_FIT | STAGE_ZIPF : STAGE_MIROSTAT_2;
        stages |= STAGE_GUESS * (estimates_mass(request) & floats_serve(request.scale(), top));
    } else if (!request.is_greedy() || request.slot.has_order(ORDER_TEMPERATURE_LAST)) {
        stages = filter_stages(request);
    }
    bool lists_best = reports_range(request) & (request.header[SLOT_BEST_COUNT] != 0);
    return stages | STAGE_DRAW | STAGE_REPORT * lists_best;
}
