// One round of radix selection over the whole device: adds the keys of one or more tiles that are
// still in the window to the row's histogram of their next byte.
//
// Padding is counted too. It ranks last, and k is clamped to the length, so it is never chosen.

#include "lib/radix.h"

DEVICE void radix_count(const Arguments& given) {
    static LDS u32 bins[RADIX_BINS];
    Radix radix = {given};
    if (!radix.has_tile()) return;
    u32 thread = thread_index();
    bins[thread] = 0;
    Window window = radix.window_after(given.params.round);
    barrier();
    radix.for_own_tiles([&](u32 tile) {
        window.tally(bins, radix.row.load(tile_places<MAX_OCTETS>(radix.group, tile)));
    });
    barrier();
    if (bins[thread] != 0) global_add(radix.histogram(given.params.round) + thread, bins[thread]);
}
