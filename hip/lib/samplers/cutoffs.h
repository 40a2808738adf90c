// The filters that keep a range's best tokens, and at least min-keep of them.
#pragma once

#include "../sample/request.h"
#include "range_search.h"

// For arithmetic in vector registers.
DEVICE u32 setting(const Request& request, u32 extra) { return parked(request.slot.extra(extra)); }

// The state, or what stands for it until it has started.
DEVICE u32 state_or(const Request& request, u32 start) {
    u32 state = parked(request.slot.extras()[EXTRA_STATE]);
    return is_finite(state) ? state : start;
}

DEVICE u32 min_keep(const Request& request) {
    return lesser(greater(setting(request, EXTRA_MIN_KEEP), 1u), 2 * MIDDLE);
}

DEVICE Query top_p_query(const Range& range, const Request& request) {
    bool drops = request.asks_for(FLAG_DROPS_CROSSING);
    u64 mass = top_p_goal(range.mass, request.header[SLOT_TOP_P], drops);
    return Query::reaching(NONE, {min_keep(request) + drops, mass}, drops);
}

DEVICE Query min_p_query(const Request& request) {
    return {Test::within(request.kept_distance()), min_keep(request)};
}

// Eta's bar is the lower of ε, and √ε over the perplexity.
DEVICE Query epsilon_query(const Range& range, const Request& request, bool is_eta) {
    u32 surprise =
        min_p_distance(setting(request, is_eta ? EXTRA_ETA_CUTOFF : EXTRA_EPSILON_CUTOFF));
    u32 by_entropy = is_eta ? surprise / 2 + range.mean_distance() + SLACK : 0;
    u32 reach = greater(saturating_subtract(range.past_reach(surprise), 1), by_entropy);
    return {Test::within(reach), min_keep(request)};
}
