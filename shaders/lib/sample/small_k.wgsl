// One workgroup draws from a row with a small top-k: it ranks the best k, gives each a thread,
// and filters by a scan of their masses. The bounds are those of `select/rank`.

#import select/rank
#import sample/best_draw
#import sample/partials

fn whole_row_mass(row: Row, filters: Filters, top_score: Wide) -> Wide {
    var own = Wide(0u);
    for (var octet = thread; 8u * octet < row.length; octet += THREADS) {
        var keys = load_octet(row, octet);
        // Unrolled in full, this would set the registers of the whole kernel.
        for (var pair = 0u; pair < 4u; pair++) {
#unroll i 2
            let mass = mass_at(filter_distance(filters, top_score, keys[i].x));
            own = wide_add(own, select(Wide(0u), mass, keys[i].x > KEY_WORST_INFINITY));
            keys[i] = keys[i].yzwx;
#endunroll
        }
    }
    let pieces = mass_pieces(own);
    let sums = vec3(workgroup_add(pieces.x), workgroup_add(pieces.y), workgroup_add(pieces.z));
    return join_pieces(sums);
}

// Whether top-p keeps the token of this thread's rank.
fn is_in_nucleus(row: Row, filters: Filters, own_mass: Wide, top_score: Wide) -> bool {
    // One token's mass fits two pieces.
    let pieces = mass_pieces(own_mass);
    let low = workgroup_scan(pieces.x);
    let high = workgroup_scan(pieces.y);
    var total = join_pieces(vec3(low.total, high.total, 0u));
    if (has_flag(filters.header, FLAG_WHOLE_ROW)) {
        total = whole_row_mass(row, filters, top_score);
    }
    let drops = has_flag(filters.header, FLAG_DROPS_CROSSING);
    let before = join_pieces(vec3(low.before, high.before, 0u));
    let reached = wide_add(before, select(Wide(0u), own_mass, drops));
    return thread == 0u || wide_less(reached, top_p_goal(total, filters.header.top_p, drops));
}

// This thread's draw. It tells of a NaN only in a row that stays in registers.
fn draw_from_small_k(request: Request) -> Draw {
    let filters = request.filters;
    let k = filters.top_k;
    if (k == 0u) {
        return Draw(0u);
    }
    start_ranking();
    let input = open_input(request.row);
    rank_best(input, k);

    let top_score = score_of(filters.scale, by_rank[0].key);
    let own = by_rank[min(thread, k - 1u)];
    var draw = Draw(0u);
    var mass = Wide(0u);
    if (thread < k && own.key > KEY_WORST_INFINITY) {
        let distance = filter_distance(filters, top_score, own.key);
        mass = select(Wide(0u), mass_at(distance), distance <= weighed_distance(filters));
        if (distance <= kept_distance(filters)) {
            let score = score_of(request.scale, own.key);
            draw = draw_token(request, score, own.column) + Draw(0u, 0u, 0u, 1u);
        }
    }
    if (has_flag(filters.header, FLAG_TOP_P) & filters.are_on) {
        draw = select(Draw(0u), draw, is_in_nucleus(request.row, filters, mass, top_score));
    }
#if LOG_PROBS
    if (workgroup_add(draw.w) == thread + 1u) {
        store_cutoff(request.row, Cutoff(own.key, own.column + 1u));
    }
#endif
    draw.w += u32(input_has_nan(input)) * SAW_NAN;
    return draw;
}
