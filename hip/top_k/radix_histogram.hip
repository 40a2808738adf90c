// One round of radix selection over the whole device: adds the keys of one or more tiles that are
// still in the window to the row's histogram of their next byte.
//
// Padding is counted too. It ranks last, and k is clamped to the length, so it is never chosen.

#include "../lib/select/device_select.h"

DEVICE void top_k_radix_histogram(const Arguments& args) {
    static LDS u32 bins[RADIX_BINS];
    Radix radix = {args};
    if (!radix.has_tile()) return;
    u32 thread = thread_index();
    bins[thread] = 0;
    Window window = radix.window_after(args.params.round);
    barrier();
    radix.for_own_tiles([&](u32 tile) {
        window.tally(bins, radix.row.load(tile_places<MAX_OCTETS>(radix.group, tile)));
    });
    barrier();
    if (bins[thread] != 0) global_add(radix.histogram(args.params.round) + thread, bins[thread]);
}
