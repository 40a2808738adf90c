// One workgroup draws from the ranked tokens of a small top-k. Each has a thread, and a scan of
// their masses applies top-p. There are at most SMALL_K, which is at most THREADS.

#import select/best_tokens
#import sample/best_draw

struct Outcome {
    draw: Draw,
    // These two are exact where they are asked for. NONE is a count that is still to be made.
    cutoff: Cutoff,
    kept: u32,
}

fn whole_row_mass(row: Row, filters: Filters, top: u32) -> Wide {
    var own = Wide(0u);
    for (var column = thread; column < row.length; column += 4u * THREADS) {
#unroll i 4
        let key = load_key(row, min(column + i * THREADS, row.length - 1u));
        let mass = mass_at(filter_distance(filters, score_of(filters.scale, top), key));
        let counts = (key > KEY_WORST_INFINITY) & (column + i * THREADS < row.length);
        own = wide_add(own, select(Wide(0u), mass, counts));
#endunroll
    }
    let pieces = mass_pieces(own);
    let sums = vec3(workgroup_add(pieces.x), workgroup_add(pieces.y), workgroup_add(pieces.z));
    return join_pieces(sums);
}

// Whether top-p keeps the token of this thread's rank.
fn is_in_nucleus(row: Row, filters: Filters, top: u32, own_mass: Wide) -> bool {
    // One token's mass fits two pieces.
    let pieces = mass_pieces(own_mass);
    let low = workgroup_scan(pieces.x);
    let high = workgroup_scan(pieces.y);
    var total = join_pieces(vec3(low.total, high.total, 0u));
#if ONLY_SMALL_K
    if (as_uniform(has_flag(filters.header, FLAG_WHOLE_ROW))) {
        total = whole_row_mass(row, filters, top);
    }
#endif
    let before = join_pieces(vec3(low.before, high.before, 0u));
    let drops = has_flag(filters.header, FLAG_DROPS_CROSSING);
    let reached = wide_add(before, select(Wide(0u), own_mass, drops));
    return (thread == 0u) | wide_less(reached, top_p_goal(total, filters.header.top_p, drops));
}

// There is at least one. It leaves top-p to the race, if there may be one.
fn draw_from_ranked(request: Request, top: u32, count: u32) -> Outcome {
    let filters = request.filters;
    var draw = Draw(0u);
    var mass = Wide(0u);
    var is_kept = false;
    if (thread < count) {
        let own = by_rank[thread];
        let distance = filter_distance(filters, score_of(filters.scale, top), own.x);
        mass = select(Wide(0u), mass_at(distance), distance <= weighed_distance(filters));
        is_kept = distance <= kept_distance(filters);
        draw = draw_token(request, top, own.x, own.y, noise_word(request.noise, own.y));
    }
    if (as_uniform(has_flag(filters.header, FLAG_TOP_P) & !may_race(request))) {
        is_kept &= is_in_nucleus(request.row, filters, top, mass);
    }
    draw = select(Draw(0u), draw, is_kept);
    let all = workgroup_max_and_add(draw.x, u32(is_kept));
    let last = by_rank[all.y - 1u];
    return Outcome(draw_with_score(draw, all.x), Cutoff(last.x, last.y + 1u), all.y);
}
