// Streams one or more tiles and writes the best key of each chunk of 32 values.
//
// A tile that holds any of a long enough row writes all its chunks, and scratch has room for whole
// tiles.

#include "../lib/select/chunk_max.h"

template <u32 OCTETS> DEVICE void top_k_chunk_max(const Arguments& args) {
    Workgroup group(STREAM_THREADS);
    Row row = open_range(args, group_y());
    if (!needs_maxima(args, row, args.params.k)) return;
    KEEP_ROLLED
    for (u32 tile = group_x(); is_in_row<OCTETS>(group, tile, row); tile += grid_stride(args)) {
        Octets<OCTETS> places = tile_octets<OCTETS>(group, tile);
        write_chunk_maxima(chunk_maxima(args, row), places, row.load(places));
    }
}
