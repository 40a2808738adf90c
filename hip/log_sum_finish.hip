// One workgroup a row rescales the tiles' sums to the row's maximum and adds them, reading only
// the tiles of the row's length, which `log_sum_reduce` has written.

#include "lib/log_sum.h"

DEVICE void log_sum_finish(const Arguments& given) {
    Workgroup group(given.constants.threads);
    Row row = open_range(given, group_y());
    u32 tiles = divide_up(row.length, given.constants.tile_values);
    Weights weights = merge_weights(group, asked_scale(given), row.scratch, 2, tiles);
    if (group.thread == 0) write_log_sum_exp(given, row, weights);
}
