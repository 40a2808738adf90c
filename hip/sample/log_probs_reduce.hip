// For log-probabilities: writes a tile's chunk maxima, and the sum of its exponentials relative to
// its best key. That sum is at most the tile's size, and scratch has room for whole tiles.

#include "../lib/sample/log_probs.h"
#include "../lib/select/chunk_max.h"

template <u32 OCTETS> DEVICE void sample_log_probs_reduce(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Distribution distribution{Request(args)};
    if (!distribution.is_wanted || !is_in_row<OCTETS>(group, group_x(), distribution.row)) return;
    Octets<OCTETS> places = tile_octets<OCTETS>(group, group_x());
    Keys<OCTETS> keys = distribution.row.load(places);
    write_chunk_maxima(chunk_maxima(args, distribution.row), places, keys);
    ExpSum total = tile_exp_sum(group, distribution.scale, keys, [&](u32 step, u32 i) {
        return distribution.cutoff.keeps(keys.octet[step][i], 8 * places.octet[step] + i);
    });
    if (group.thread == 0) store_exp_sum(tile_partial(distribution.row, group_x()), total);
}
