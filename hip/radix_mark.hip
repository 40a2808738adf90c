// Counts a tile's keys above the k-th best and equal to it, into the tile's two words of scratch.
// Scratch has room for every tile of the largest shape, and a tile's counts fit 16 bits.

#include "lib/radix.h"

DEVICE void radix_mark(const Arguments& given) {
    Radix radix = {given};
    if (!radix.has_tile()) return;
    u32 counts = radix.group.sum(radix.mark_tile(radix.final_cut()).packed_counts());
    if (thread_index() == 0) radix.tile_counts()[group_x()] = Counts{}.plus(counts);
}
