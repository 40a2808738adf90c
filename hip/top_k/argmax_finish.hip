// One workgroup a row picks the best of the tiles' winners, reading only the tiles of the row's
// length, which `top_k/argmax_reduce` has written.

#include "../lib/select/output.h"
#include "../lib/workgroup/reduce_scan.h"

template <bool PAGED> DEVICE void top_k_argmax_finish(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Row row = open_range(args, group_y());
    u64 best = 0;
    for (u32 tile = group.thread; tile * args.constants.tile_values < row.length;
        tile += group.threads) {
        best = greater(best, reinterpret_cast<const u64*>(row.scratch)[tile]);
    }
    best = group.max(best);
    if (group.thread == 0) write_argmax<PAGED>(args, row, ~u32(best));
}
