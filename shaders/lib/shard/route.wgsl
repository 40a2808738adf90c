// How the shards' candidates lead to a request's token: the twin of `src/ops/exchange.rs`.

#import softmax/filters
#import samplers/top_n_sigma

// Up to SMALL_K, a route is how many of its best tokens each shard lists. NONE is a request that
// needs more than the records have.
const ROUTE_PLAIN = SMALL_K + 1u;
const ROUTE_NEAR = SMALL_K + 2u;
const ROUTE_WEIGHED = SMALL_K + 3u;

// For valid settings.
fn route_of(slot: Slot, vocabulary: u32) -> u32 {
    let header = slot.header;
    var filters = !has_flag(header, FLAG_GREEDY);
    var needs_row = false;
    if (has_flag(header, FLAG_RANGED)) {
        filters |= has_order(slot, ORDER_TEMPERATURE_LAST);
        needs_row = has_top_n_sigma(slot) | (extra(slot, EXTRA_MIROSTAT) != 0u);
    }
    let top_k = select(1u, header.top_k, filters);
    let is_whole = filters & has_flag(header, FLAG_WHOLE_ROW);
    let is_listed = (top_k <= SMALL_K) & !is_whole;
    let listed = select(NONE, top_k, is_listed & (top_k <= MOST_OFFERS) & !needs_row);

    let has_top_k = top_k < vocabulary;
    let has_top_p = has_flag(header, FLAG_TOP_P);
    let weighs = has_top_k | has_top_p;
    let needs_more = has_flag(header, FLAG_LOG_PROBS_FINAL)
        | (has_top_k & has_top_p & !is_whole)
        | (weighs & (WEIGHS == 0u));
    let cut = select(select(ROUTE_NEAR, ROUTE_WEIGHED, weighs), NONE, needs_more);
    let raced = select(ROUTE_PLAIN, cut, has_top_k | has_flag(header, FLAG_FILTERS_BY_PROBABILITY));
    return select(raced, listed, is_listed | has_flag(header, FLAG_RANGED));
}
