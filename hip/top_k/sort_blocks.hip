// Sorts each block of up to SORT_BLOCK winners into rank order, in place. The winners are columns
// that `top_k/radix_scatter` wrote, so they lie inside the row.

#include "../lib/select/candidates.h"
#include "../lib/select/device_select.h"

DEVICE void top_k_sort_blocks(const Arguments& args) {
    DeviceSelect radix = {args};
    u32 first = group_x() * SORT_BLOCK;
    if (first >= radix.winner_count) return;
    u32 count = lesser(radix.winner_count - first, SORT_BLOCK);
    Ids winners = radix.winners(args.params.winners_in_scratch).from(first);
    Candidates list(SORT_BLOCK);
    for (u32 entry = thread_index(); entry < count; entry += STREAM_THREADS) {
        list.keys[entry] = radix.row.key(list.columns[entry] = winners[entry]);
    }
    list.sort(radix.group, count);
    for (u32 entry = thread_index(); entry < count; entry += STREAM_THREADS) {
        winners[entry] = list.columns[entry];
    }
}
