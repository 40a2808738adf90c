// Writes a tile's winners in column order, after those of earlier tiles. The cut is exact, so
// the row has min(k, length) of them. A workgroup may take several tiles.

#include "../lib/select/device_select.h"

DEVICE void top_k_radix_scatter(const Arguments& args) {
    Radix radix = {args};
    if (!radix.has_tile()) return;
    Cut cut = radix.final_cut();
    radix.for_own_tiles([&](u32 tile) {
        Marks marks = radix.mark_tile(tile, cut);
        Counts before =
            radix.tile_counts()[tile].plus(radix.group.scan(marks.packed_counts()).before);
        u32* winners = radix.winners(args.params.list_in_scratch) + before.chosen(cut);
        for (u32 bits = marks.chosen(cut, before); bits != 0; bits &= bits - 1) {
            *winners++ = radix.first_marked(tile) + lowest_bit(bits);
        }
    });
}
