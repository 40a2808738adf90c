// Streams one or more tiles and writes the best key of each run of 32 values.
//
// A tile that holds any of a long enough row writes all its runs, and scratch has room for whole
// tiles.

#include "../lib/load/tile.h"

template <u32 OCTETS> DEVICE void top_k_chunk_max(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Row row = open_range(args, group_y());
    if (!needs_maxima(args, row, args.params.k)) return;
    KEEP_ROLLED
    for (u32 tile = group_x(); is_in_row<OCTETS>(group, tile, row); tile += groups_across(args)) {
        Places<OCTETS> places = tile_places<OCTETS>(group, tile);
        write_run_maxima(row.scratch + args.params.list_offset, places, row.load(places));
    }
}
