// The filters that keep a range's best tokens, and at least min-keep of them.

#import sample/slot
#import samplers/range_search

fn min_keep(slot: Slot) -> u32 {
    return clamp(extra(slot, EXTRA_MIN_KEEP), 1u, 2u * MIDDLE);
}

fn top_p_query(range: Range, slot: Slot) -> Query {
    let drops = has_flag(slot.header, FLAG_DROPS_CROSSING);
    let goal = Totals(min_keep(slot) + u32(drops), top_p_goal(range.mass, slot.header.top_p, drops));
    return reaching(NONE, goal, drops);
}

fn min_p_query(slot: Slot) -> Query {
    return passing(up_to_distance(slot.header.min_p_distance), min_keep(slot));
}

// Eta's bar is the lower of ε, and √ε over the perplexity.
fn epsilon_query(range: Range, slot: Slot, is_eta: bool) -> Query {
    let surprise =
        min_p_distance(extra(slot, select(EXTRA_EPSILON_CUTOFF, EXTRA_ETA_CUTOFF, is_eta)));
    let by_entropy = select(0u, surprise / 2u + mean_distance(range) + SLACK, is_eta);
    let reach = max(saturating_subtract(past_reach(range, surprise), 1u), by_entropy);
    return passing(up_to_distance(reach), min_keep(slot));
}
