// Fills a row's spare slots, and writes the values of all k. A workgroup takes SORT_BLOCK slots.
// Slots stop at k, and the winners are columns of the row.

#include "../lib/select/device_select.h"

DEVICE void top_k_write_values(const Arguments& args) {
    DeviceSelect radix = {args};
    u32 end = lesser((group_x() + 1) * SORT_BLOCK, args.params.k);
    for (u32 slot = group_x() * SORT_BLOCK + thread_index(); slot < end; slot += STREAM_THREADS) {
        if (slot < radix.winner_count) {
            write_value(args, radix.row, slot, radix.winners(false)[slot]);
        } else {
            write_entry(args, radix.row, slot, NONE);
        }
    }
}
