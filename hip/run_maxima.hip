// Streams a tile and writes the best key of each run of 32 values.
//
// A tile that holds any of the row writes all its runs, and scratch has room for whole tiles.

#include "lib/tile.h"

template <u32 OCTETS> DEVICE void run_maxima(const Arguments& given) {
    Workgroup group(STREAM_THREADS);
    Row row = open_range(given, group_y());
    if (!is_in_row<OCTETS>(group, group_x(), row)) return;
    Places<OCTETS> places = tile_places<OCTETS>(group, group_x());
    write_run_maxima(row.scratch + given.params.list_offset, places, row.load(places));
}
