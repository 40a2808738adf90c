// Sums a tile's exponentials, and counts its tokens that rank ahead of each named one.
//
// An id is clamped to the row, and there are at most MAX_SCORED, which have a thread each. Scratch
// has room for every tile of the largest shape, and tiles past the row write nothing.

#include "../lib/load/tile.h"
#include "../lib/softmax/log_sum_exp.h"
#include "../lib/softmax/scored.h"

template <u32 OCTETS> DEVICE void score_reduce(const Arguments& args) {
    // As (key, column).
    static LDS Pair named[MAX_SCORED];
    static LDS u32 ahead[MAX_SCORED];
    Workgroup group(STREAM_THREADS);
    ScoredRow scored = {args};
    const Row& row = scored.row;
    if (!is_in_row<OCTETS>(group, group_x(), row)) return;
    Octets<OCTETS> places = tile_octets<OCTETS>(group, group_x());
    Fetched<OCTETS> fetched = row.fetch(places);
    if (group.thread < scored.named) {
        u32 column = lesser(args.ids[scored.place()], row.length - 1);
        named[group.thread] = {scored.key(column), column};
        ahead[group.thread] = 0;
    }
    Keys<OCTETS> keys = scored.transformed(row.decode(fetched));
    ExpSum total = tile_exp_sum(group, asked_scale(args), keys);
    KEEP_ROLLED
    for (u32 entry = 0; entry < scored.named; entry++) {
        auto [key, column] = named[entry];
        u32 count = 0;
        UNROLL(step, OCTETS)
            UNROLL(i, 8) count += keys.octet[step][i] + (8 * places.octet[step] + i < column) > key;
        count = wave_sum(count);
        if (lane_index() == 0) lds_add(&ahead[entry], count);
    }
    barrier();
    u32* words = row.scratch + group_x() * scored.tile_words;
    if (group.thread == 0) store_exp_sum(words, total);
    if (group.thread < scored.named) words[2 + group.thread] = ahead[group.thread];
}
