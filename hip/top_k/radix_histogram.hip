// One round of radix selection over the whole device: adds the keys of one or more tiles that are
// still in the range to the row's histogram of their next byte.
//
// Padding is counted too. It ranks last, and k is clamped to the length, so it is never selected.

#include "../lib/select/device_select.h"

DEVICE void top_k_radix_histogram(const Arguments& args) {
    static LDS u32 bins[RADIX_BINS];
    DeviceSelect select = {args};
    if (!select.has_tile()) return;
    u32 thread = thread_index();
    bins[thread] = 0;
    KeyRange range = select.range_after(args.params.round);
    barrier();
    select.for_own_tiles([&](u32 tile) {
        range.count(bins, select.row.load(tile_octets<MAX_OCTETS>(select.group, tile)));
    });
    barrier();
    if (bins[thread] != 0) global_add(select.histogram(args.params.round) + thread, bins[thread]);
}
