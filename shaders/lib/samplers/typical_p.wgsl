// Typical-p: the tokens are taken by how near their distance is to the mean, from both sides of it.

#import samplers/cutoffs

// Where it comes last, it keeps the ties of the token that reached its goal.
fn typical_query(range: Range, slot: Slot) -> Query {
    let comes_first = has_order(slot, ORDER_TYPICAL_FIRST);
    let mass = top_p_goal(range.mass, top_p_fraction(extra(slot, EXTRA_TYPICAL_P)), comes_first);
    var query = reaching(mean_distance(range), Totals(min_keep(slot), mass), false);
    query.keeps_ties = !comes_first;
    return query;
}
