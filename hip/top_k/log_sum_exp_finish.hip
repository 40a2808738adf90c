// One workgroup a row rescales the tiles' sums to the row's maximum and adds them, reading only
// the tiles of the row's length, which `top_k/log_sum_exp_reduce` has written.

#include "../lib/softmax/log_sum_exp.h"

DEVICE void top_k_log_sum_exp_finish(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Row row = open_range(args, group_y());
    u32 tiles = divide_up(row.length, args.constants.tile_values);
    ExpSum total = merge_exp_sums(group, asked_scale(args), row.scratch, 2, tiles);
    if (group.thread == 0) write_log_sum_exp(args, row, total);
}
