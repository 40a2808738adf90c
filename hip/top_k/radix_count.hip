// Counts a tile's keys above the k-th best and equal to it, into the tile's two words of scratch.
// A workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and a tile's counts fit 16 bits.

#include "../lib/select/device_select.h"

DEVICE void top_k_radix_count(const Arguments& args) {
    DeviceSelect select = {args};
    if (!select.has_tile()) return;
    Threshold threshold = select.final_threshold();
    select.for_own_tiles([&](u32 tile) {
        u32 counts = select.group.sum(select.flag_tile(tile, threshold).packed_counts());
        if (thread_index() == 0) select.tile_counts()[tile] = Counts{}.plus(counts);
    });
}
