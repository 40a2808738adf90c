// As `top_k/chunk_max`, but its tiles are dealt out, and each also lists its nominees.
//
// Dealt tiles cover the same chunks. The other bounds are those of `select/nominees`.

#include "../lib/select/nominees.h"

DEVICE void top_k_nominate(const Arguments& args) {
    Claimant group(STREAM_THREADS);
    Row row = open_range(args, group_y());
    if (!needs_maxima(args, row, args.params.k)) return;
    Nominees nominees = {args, row};
    Histogram histogram(group);
    KEEP_ROLLED
    for (u32 tile = group_x(); tile < nominees.tiles; tile += grid_stride(args)) {
        Keys<MAX_OCTETS> keys = row.load(nominees.dealt_octets(tile));
        write_chunk_maxima(chunk_maxima(args, row), nominees.dealt_octets(tile), keys);
        if (nominees.are_listed()) nominees.nominate(group, histogram, tile, keys);
    }
}
