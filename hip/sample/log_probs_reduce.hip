// For log-probabilities: writes a tile's run maxima, and the sum of its tokens' weights relative
// to its best key. That sum is at most the tile's size, and scratch has room for whole tiles.

#include "../lib/load/tile.h"
#include "../lib/sample/log_probs.h"

template <u32 OCTETS> DEVICE void sample_log_probs_reduce(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Report report{Request(args)};
    if (!report.is_wanted || !is_in_row<OCTETS>(group, group_x(), report.row)) return;
    Places<OCTETS> places = tile_places<OCTETS>(group, group_x());
    Keys<OCTETS> keys = report.row.load(places);
    write_run_maxima(report.row.scratch + args.params.list_offset, places, keys);
    Weights weights = weigh_tile(group, report.scale, keys, [&](u32 step, u32 i) {
        return report.prefix.holds(keys.octet[step][i], 8 * places.octet[step] + i);
    });
    if (group.thread == 0) store_weights(tile_record(report.row, group_x()), weights);
}
