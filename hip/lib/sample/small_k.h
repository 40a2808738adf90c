// One workgroup draws from the ranked tokens of a small top-k. Each has a thread, and a scan of
// their masses applies top-p. There are at most SMALL_K, which is at most the threads.
#pragma once

#include "../select/best_tokens.h"
#include "best_draw.h"

// Whether top-p keeps the token of this thread's rank.
DEVICE bool is_in_nucleus(Workgroup& group, const Request& request, u64 mass) {
    Scan<u64> scan = group.scan(mass);
    bool drops = request.asks_for(FLAG_DROPS_CROSSING);
    u64 goal = top_p_goal(scan.total, request.header[SLOT_TOP_P], drops);
    return group.thread == 0 || scan.before + (drops ? mass : 0) < goal;
}

struct alignas(16) CountedDraw {
    Draw draw;
    u32 count;
};

// `Workgroup::max` finds it by this name.
DEVICE CountedDraw wave_max(CountedDraw own) { return {wave_max(own.draw), wave_sum(own.count)}; }

// There is at least one. It leaves out a top-p that is measured against the whole row.
DEVICE Outcome draw_from_ranked(Workgroup& group, const Request& request, u32 top, u32 count) {
    CountedDraw own = {};
    u64 mass = 0;
    if (group.thread < count) {
        Token token = by_rank()[group.thread];
        u32 distance = MaxScore{request.filter_scale(), top}.distance(token.key);
        if (distance <= request.weighed_distance()) mass = mass_at(distance);
        u32 word = request.noise().word(token.column());
        Draw draw = draw_token({request.scale(), top}, token.key, token.column(), word);
        if (distance <= request.kept_distance()) own = {draw, 1};
    }
    if (request.asks_for(FLAG_TOP_P) && !request.asks_for(FLAG_WHOLE_ROW)) {
        if (!is_in_nucleus(group, request, mass)) own = {};
    }
    CountedDraw all = group.max(own);
    Token last = by_rank()[all.count - 1];
    return {~u32(all.draw), {uniform(last.key), uniform(last.column() + 1)}, all.count};
}
