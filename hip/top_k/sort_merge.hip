// Merges sorted blocks in pairs. Each winner finds its place by a binary search in the other
// block, whose columns are all lower or all higher, so the places are a permutation of the pair.

#include "../lib/select/device_select.h"

DEVICE void top_k_sort_merge(const Arguments& args) {
    DeviceSelect radix = {args};
    Ids from = radix.winners(args.params.winners_in_scratch);
    Ids to = radix.winners(!args.params.winners_in_scratch);
    u32 count = radix.winner_count, block = SORT_BLOCK << args.params.round;
    u32 end = lesser((group_x() + 1) * SORT_BLOCK, count);
    for (u32 slot = group_x() * SORT_BLOCK + thread_index(); slot < end; slot += STREAM_THREADS) {
        // A tie in the other block is ahead when that block is the earlier.
        u32 ahead_from = radix.row.key(from[slot]) + ((slot & block) == 0);
        u32 other = lesser((slot & ~(block - 1)) ^ block, count);
        u32 low = other, high = lesser(other + block, count);
        while (low < high) {
            u32 middle = (low + high) / 2;
            if (radix.row.key(from[middle]) >= ahead_from) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        to[(slot & ~block) + low - other] = from[slot];
    }
}
