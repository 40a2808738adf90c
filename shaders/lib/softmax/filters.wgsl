// A request's filters, as every route reads them. Each keeps the best tokens, down to a cutoff.

#import softmax/mass
#import softmax/score

struct Filters {
    header: SlotHeader,
    // Whether any of them may drop a token.
    are_on: bool,
    scale: Scale,
    // From 1 to the row's length, or 0 for an empty row. A greedy request's is 1.
    top_k: u32,
}

fn has_flag(header: SlotHeader, flags: u32) -> bool {
    return (header.flags & flags) != 0u;
}

fn filters_of(header: SlotHeader, row_length: u32) -> Filters {
    let greedy = has_flag(header, FLAG_GREEDY);
    let top_k = min(select(header.top_k, 1u, greedy), row_length);
    let are_on = !greedy & ((top_k < row_length) | has_flag(header, FLAG_FILTERS_BY_PROBABILITY));
    return Filters(header, are_on, Scale(header.filter_mantissa, header.filter_shift), top_k);
}

// No token further below the best is kept. NONE keeps all.
fn kept_distance(filters: Filters) -> u32 {
    return filters.header.min_p_distance;
}

// No token further below the best weighs anything in top-p.
fn weighed_distance(filters: Filters) -> u32 {
    let is_first = has_flag(filters.header, FLAG_MIN_P_FIRST);
    return min(MASSLESS_BEYOND, select(NONE, filters.header.min_p_distance, is_first));
}

fn filter_distance(filters: Filters, top_score: Wide, key: u32) -> u32 {
    return distance_below(top_score, score_of(filters.scale, key));
}
