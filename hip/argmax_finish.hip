// One workgroup a row picks the best of the tiles' winners, reading only the tiles of the row's
// length, which `argmax_reduce` has written.

#include "lib/output.h"
#include "lib/workgroup.h"

DEVICE void argmax_finish(const Arguments& given) {
    Workgroup group(given.constants.threads);
    Row row = open_range(given, group_y());
    u64 best = 0;
    for (u32 tile = group.thread; tile * given.constants.tile_values < row.length;
        tile += group.threads) {
        best = greater(best, reinterpret_cast<const u64*>(row.scratch)[tile]);
    }
    best = group.max(best);
    if (group.thread == 0) write_entry(given, row, 0, ~u32(best));
}
