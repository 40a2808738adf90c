// One workgroup draws from a row with a small top-k: it ranks the best k, gives each a thread,
// and filters by a scan of their masses. The bounds are those of `select/rank`.
#pragma once

#include "../select/rank.h"
#include "best_draw.h"

DEVICE u64 whole_row_mass(Workgroup& group, const Row& row, const MaxScore& max_score) {
    u64 own = 0;
    KEEP_ROLLED
    for (u32 octet = group.thread; octet < row.octets(); octet += group.threads) {
        Keys<1> keys = row.load_octet(octet);
        UNROLL(i, 8) {
            u32 key = keys.octet[0][i];
            own += key > KEY_WORST_INFINITY ? mass_at(max_score.distance(key)) : 0;
        }
    }
    return group.sum(own);
}

// Whether top-p keeps the token of this thread's rank.
DEVICE bool is_in_nucleus(
    Workgroup& group, const Request& request, const MaxScore& max_score, u64 mass) {
    Scan<u64> scan = group.scan(mass);
    if (request.asks_for(FLAG_WHOLE_ROW))
        scan.total = whole_row_mass(group, request.row, max_score);
    bool drops = request.asks_for(FLAG_DROPS_CROSSING);
    u64 goal = top_p_goal(scan.total, request.header[SLOT_TOP_P], drops);
    return group.thread == 0 || scan.before + (drops ? mass : 0) < goal;
}

// This thread's draw.
template <bool CHUNKED> DEVICE Draw draw_from_small_k(Workgroup& group, const Request& opened) {
    u32 k = opened.top_k();
    if (k == 0) return {};
    const Ranked* ranked = rank_best<CHUNKED>(opened.args, group, opened.row, k);
    Request request = opened.reopened();

    MaxScore max_score = {request.filter_scale(), ranked[0].key};
    Ranked own = ranked[lesser(group.thread, k - 1)];
    Draw draw = {};
    u64 mass = 0;
    if (group.thread < k && own.key > KEY_WORST_INFINITY) {
        u32 distance = max_score.distance(own.key);
        if (distance <= request.weighed_distance()) mass = mass_at(distance);
        if (distance <= request.kept_distance()) {
            draw = draw_token(request, own.key, own.column);
            draw.count = 1;
        }
    }
    if (request.asks_for(FLAG_TOP_P) && request.is_filtered()) {
        if (!is_in_nucleus(group, request, max_score, mass)) draw = {};
    }
    if (request.args.constants.log_probs && group.sum(draw.count) == group.thread + 1) {
        stored_cutoff(request.row) = {own.key, own.column + 1};
    }
    return draw;
}
