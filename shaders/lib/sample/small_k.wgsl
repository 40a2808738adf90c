// One workgroup draws from a row with a small top-k: it ranks the best k, gives each a thread,
// and filters by a scan of their masses. The bounds are those of `ranked.wgsl`.

#import select/ranked
#import sample/best_draw
#import sample/partials
#import softmax/mass

fn filter_distance(top_score: Wide, key: u32) -> u32 {
    return distance_below(top_score, score_of(request.filter_scale, key));
}

fn whole_row_mass(top_score: Wide) -> Wide {
    var own = Wide(0u);
    for (var octet = thread; 8u * octet < row.length; octet += THREADS) {
        var keys = load_octet(octet);
        // Unrolled in full, this would set the registers of the whole kernel.
        for (var pair = 0u; pair < 4u; pair++) {
#unroll i 2
            let mass = mass_at(filter_distance(top_score, keys[i].x));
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
fn is_in_nucleus(own_mass: Wide, top_score: Wide) -> bool {
    // One token's mass fits two pieces.
    let pieces = mass_pieces(own_mass);
    let low = workgroup_scan(pieces.x);
    let high = workgroup_scan(pieces.y);
    var total = join_pieces(vec3(low.total, high.total, 0u));
    if (asks_for(FLAG_WHOLE_ROW)) {
        total = whole_row_mass(top_score);
    }
    let drops = asks_for(FLAG_DROPS_CROSSING);
    let before = join_pieces(vec3(low.before, high.before, 0u));
    let reached = wide_add(before, select(Wide(0u), own_mass, drops));
    return thread == 0u || wide_less(reached, top_p_goal(total, request.top_p, drops));
}

// This thread's standing.
fn draw_from_shortlist() -> Standing {
    let k = request.top_k;
    if (k == 0u) {
        return Standing(0u);
    }
    rank_best(k);

    let top_score = score_of(request.filter_scale, ranked(0u).key);
    let own = ranked(min(thread, k - 1u));
    var standing = Standing(0u);
    var mass = Wide(0u);
    if (thread < k && own.key > KEY_WORST_INFINITY) {
        let distance = filter_distance(top_score, own.key);
        let within_reach = distance <= request.min_p_reach;
        mass = select(Wide(0u), mass_at(distance), within_reach || !asks_for(FLAG_MIN_P_FIRST));
        if (within_reach) {
            let score = score_of(request.scale, own.key);
            standing = run_token(score, own.column) + Standing(0u, 0u, 0u, 1u);
        }
    }
    if (asks_for(FLAG_TOP_P) & request.filtered) {
        standing = select(Standing(0u), standing, is_in_nucleus(mass, top_score));
    }
#if LOG_PROBS
    if (workgroup_add(standing.w) == thread + 1u) {
        scratch[prefix_record()] = vec4(own.key, own.column + 1u, 0u, 0u);
    }
#endif
    return standing;
}
