// Writes a tile's winners in column order, after those of earlier tiles. The threshold is exact, so
// the row has min(k, length) of them. A workgroup may take several tiles.

#include "../lib/select/device_select.h"

DEVICE void top_k_radix_scatter(const Arguments& args) {
    DeviceSelect select = {args};
    if (!select.has_tile()) return;
    Threshold threshold = select.final_threshold();
    select.for_own_tiles([&](u32 tile) {
        Flags flags = select.flag_tile(tile, threshold);
        Counts before =
            select.tile_counts()[tile].plus(select.group.scan(flags.packed_counts()).before);
        Ids winners = select.winners(args.params.winners_in_scratch);
        u32 slot = before.selected(threshold);
        for (u32 bits = flags.selected(threshold, before); bits != 0; bits &= bits - 1) {
            winners[slot++] = select.first_flagged(tile) + lowest_bit(bits);
        }
    });
}
