// Counts a tile's keys above the k-th best and equal to it, into the tile's two words of scratch.
// A workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and a tile's counts fit 16 bits.

#include "../lib/select/device_select.h"

DEVICE void top_k_radix_count(const Arguments& args) {
    Radix radix = {args};
    if (!radix.has_tile()) return;
    Cut cut = radix.final_cut();
    radix.for_own_tiles([&](u32 tile) {
        u32 counts = radix.group.sum(radix.mark_tile(tile, cut).packed_counts());
        if (thread_index() == 0) radix.tile_counts()[tile] = Counts{}.plus(counts);
    });
}
