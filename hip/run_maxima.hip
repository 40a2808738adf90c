// Streams tiles and writes the best key of each run of 32 values. In a large batch a workgroup
// takes several, so that few are started for nothing when rows are far shorter than their buffer.
//
// A tile that holds any of the row writes all its runs, and scratch has room for whole tiles.

#include "lib/tile.h"

template <u32 OCTETS> DEVICE void run_maxima(const Arguments& given) {
    Workgroup group(STREAM_THREADS);
    Row row = open_range(given, group_y());
    u32 across = greater(MOST_STREAM_GROUPS / given.params.part_rows, 1u);
    KEEP_ROLLED
    for (u32 tile = group_x(); is_in_row<OCTETS>(group, tile, row); tile += across) {
        Places<OCTETS> places = tile_places<OCTETS>(group, tile);
        write_run_maxima(row.scratch + given.params.list_offset, places, row.load(places));
    }
}
