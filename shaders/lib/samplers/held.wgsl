// Answers a query about up to SMALL_K ranked tokens in `by_rank`, each of which has a thread.
//
// One scan weighs them, and serves every stage until the range's first token or its scale changes. A
// query then takes one reduction, as each thread can tell whether its own token passes.

#import samplers/range_search

// What a thread knows of its token. It holds while the range has a mass.
struct Weighed {
    distance: u32,
    before: Totals,
    mass: Wide,
    // Through its token.
    weighted: Wide,
}

var<workgroup> passed_sums: vec4<u32>;

// For values under 2⁴².
fn sum_before(value: Wide) -> Wide {
    let pieces = mass_pieces(value);
    return join_pieces(vec3(workgroup_scan(pieces.x).before, workgroup_scan(pieces.y).before, 0u));
}

fn held_ahead(kept: Kept) -> u32 {
    if (as_uniform(kept.is_prefix)) {
        return 0u;
    }
    return workgroup_add(u32((thread < kept.held) & is_ahead_of(kept.range, by_rank[thread])));
}

fn weigh_held(kept: Kept, needs_entropy: bool) -> Weighed {
    var own = Weighed();
    own.distance = select(NONE, distance_in(kept, by_rank[thread].x), holds_own(kept));
    own.mass = mass_at(own.distance);
    own.before = Totals(thread - held_ahead(kept), sum_before(own.mass));
    if (as_uniform(needs_entropy)) {
        let weighted = weighted_mass(own.distance);
        own.weighted = wide_add(sum_before(weighted), weighted);
    }
    return own;
}

// The totals of the tokens whose places are ahead of this thread's. No search follows, so the bins
// can hold the masses.
fn nearer_the_centre(kept: Kept, own: Weighed, place: vec2<u32>, keeps_ties: bool) -> Totals {
    listed_tokens[thread] = select(vec2(0u), place, holds_own(kept));
    atomicStore(&bin_mass_low[thread], own.mass.x);
    atomicStore(&bin_mass_high[thread], own.mass.y);
    workgroupBarrier();
    let ahead = Cutoff(place.x, select(place.y, 0u, keeps_ties));
    var totals = Totals();
    for (var other = 0u; other < kept.held; other++) {
        let is_ahead = keeps(ahead, listed_tokens[other].x, listed_tokens[other].y);
        let mass = Wide(atomicLoad(&bin_mass_low[other]), atomicLoad(&bin_mass_high[other]));
        totals = add_totals(totals, Totals(u32(is_ahead), select(Wide(0u), mass, is_ahead)));
    }
    return totals;
}

// A range that no longer starts at the same token is left to be weighed again.
fn answer_held(kept: Kept, own: Weighed, query: Query) -> Range {
    let place = place_of(query.test.centre, own.distance, by_rank[thread]);
    var passes = keeps(query.test.cutoff, place.x, place.y);
    let through = add_totals(own.before, Totals(1u, own.mass));
    if (as_uniform(query.goal.count != 0u)) {
        var totals = own.before;
        if (as_uniform(query.test.centre != NONE)) {
            totals = nearer_the_centre(kept, own, place, query.keeps_ties);
        } else if (query.drops) {
            totals = through;
        }
        passes = falls_short(totals, query.goal);
    }
    let ends = workgroup_max_pair(select(vec2(0u), vec2(~thread, thread), passes & holds_own(kept)));
    let first = ~ends.x % SMALL_K;
    if (thread == ends.y) {
        passed_sums =
            select(vec4(0u), vec4(through.mass, own.weighted), thread - own.before.count == first);
    }
    workgroupBarrier();
    let cutoff = Cutoff(by_rank[ends.y].x, by_rank[ends.y].y + 1u);
    return Range(by_rank[first].x, by_rank[first].y, cutoff, ends.y + 1u - first, passed_sums.xy,
        passed_sums.zw);
}
