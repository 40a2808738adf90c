// One workgroup draws from a row with a small top-k: it ranks the best k, gives each a thread,
// and filters by a scan of their masses. k is at most SHORTLIST_MAX_K, and so at most THREADS.

#import shortlist
#import standing
#import mass

var<workgroup> entry_of_rank: array<u32, SHORTLIST_MAX_K>;

// This thread's standing.
fn draw_from_shortlist() -> Standing {
    let k = request.top_k;
    if (k == 0u) {
        return Standing(0u);
    }
    atomicStore(&bins[thread], 0u);
    let count = settle_list(shortlist(k), k, max(k, COUNTING_MAX));
    for (var first = 0u; first < count; first += THREADS / 4u) {
        let entry = first + thread / 4u;
        let rank = rank_by_counting(entry, count);
        if (entry < count && rank < k && thread % 4u == 0u) {
            entry_of_rank[rank] = entry;
        }
    }
    workgroupBarrier();

    var standing = Standing(0u);
    var pieces = vec3(0u);
    if (thread < k) {
        let entry = entry_of_rank[thread];
        if (list_keys[entry] > KEY_WORST_INFINITY) {
            let score = score_of(request.scale, list_keys[entry]);
            let top_score = score_of(request.scale, list_keys[entry_of_rank[0]]);
            let distance = distance_below(top_score, score);
            pieces = mass_pieces(mass_at(distance));
            if (distance <= request.min_p_reach) {
                standing = run_token(score, list_columns[entry]) + Standing(0u, 0u, 0u, 1u);
            }
        }
    }
    if (request.has_top_p) {
        // One token's mass fits two pieces.
        let low = workgroup_scan(pieces.x);
        let high = workgroup_scan(pieces.y);
        let goal = top_p_goal(join_pieces(vec3(low.total, high.total, 0u)), request.top_p);
        if (!wide_less(join_pieces(vec3(low.before, high.before, 0u)), goal)) {
            standing = Standing(0u);
        }
    }
    return standing;
}
