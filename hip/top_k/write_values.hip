// Completes all k of a row's entries, and fills the spare ones. A workgroup takes SORT_BLOCK slots.
// Slots stop at k, and the winners are columns of the row.

#include "../lib/select/device_select.h"

template <bool PAGED> DEVICE void top_k_write_values(const Arguments& args) {
    DeviceSelect radix = {args};
    u32 end = lesser((group_x() + 1) * SORT_BLOCK, args.params.k);
    for (u32 slot = group_x() * SORT_BLOCK + thread_index(); slot < end; slot += STREAM_THREADS) {
        u32 column = slot < radix.winner_count ? radix.winners(false)[slot] : NONE;
        if (write_entry<PAGED>(args, radix.row, slot, column)) {
            global_swap(args.status + group_y(), STATUS_BAD_MAP);
        }
    }
}
