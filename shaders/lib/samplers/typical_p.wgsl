// Typical-p: the tokens are taken by how near their distance is to the mean, from both sides of it.

#import samplers/cutoffs

fn typical_query(range: Range, slot: Slot) -> Query {
    let fraction = top_p_fraction(extra(slot, EXTRA_TYPICAL_P));
    let mass = top_p_goal(range.mass, fraction, has_order(slot, ORDER_TYPICAL_FIRST));
    return reaching(mean_distance(range), Totals(min_keep(slot), mass), false);
}

// Where it comes last, it keeps the ties of the token that reached its goal.
fn typical_cutoff(slot: Slot, found: Cutoff) -> Cutoff {
    return Cutoff(found.key, select(NONE, found.end_column, has_order(slot, ORDER_TYPICAL_FIRST)));
}
