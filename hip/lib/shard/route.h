// How the shards' candidates lead to a request's token: the twin of `src/ops/exchange.rs`.
#pragma once

#include "../sample/request.h"
#include "../samplers/top_n_sigma.h"

// Up to SMALL_K, a route is how many of its best tokens each shard lists. NONE is a request that
// needs more than the records have.
constexpr u32 ROUTE_PLAIN = SMALL_K + 1, ROUTE_NEAR = SMALL_K + 2, ROUTE_WEIGHED = SMALL_K + 3;

// For valid settings.
DEVICE u32 route_of(const Request& request, u32 vocabulary) {
    const Constants& constants = request.args.constants;
    const Slot& slot = request.slot;
    bool is_ranged = request.asks_for(FLAG_RANGED);
    if (is_ranged && (has_top_n_sigma(slot) || slot.extra(EXTRA_MIROSTAT) != 0)) return NONE;
    bool filters = !request.is_greedy() || (is_ranged && slot.has_order(ORDER_TEMPERATURE_LAST));
    u32 top_k = filters ? request.header[SLOT_TOP_K] : 1;
    bool is_whole = filters && request.asks_for(FLAG_WHOLE_ROW);
    if (top_k <= SMALL_K && !is_whole) return top_k <= constants.most_offers ? top_k : NONE;
    if (is_ranged) return NONE;

    bool has_top_k = top_k < vocabulary, has_top_p = request.asks_for(FLAG_TOP_P);
    if (!has_top_k && !request.asks_for(FLAG_FILTERS_BY_PROBABILITY)) return ROUTE_PLAIN;
    if (request.asks_for(FLAG_LOG_PROBS_FINAL) || (has_top_k && has_top_p && !is_whole))
        return NONE;
    if (!has_top_k && !has_top_p) return ROUTE_NEAR;
    return constants.weighs ? ROUTE_WEIGHED : NONE;
}
