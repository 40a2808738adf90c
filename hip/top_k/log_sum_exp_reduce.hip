// Sums a tile's exponentials relative to its own maximum, so the sum is from 1 to the tile's size.
// A row of one tile is done here; otherwise the pair goes to the tile's two words of scratch.
// A workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and tiles past the row write nothing.

#include "../lib/load/tile.h"
#include "../lib/softmax/log_sum_exp.h"

template <u32 OCTETS> DEVICE void top_k_log_sum_exp_reduce(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Row row = open_range(args, group_y());
    KEEP_ROLLED
    for (u32 tile = group_x(); tile == 0 || is_in_row<OCTETS>(group, tile, row);
        tile += grid_stride(args)) {
        Keys<OCTETS> keys = row.load(tile_octets<OCTETS>(group, tile));
        ExpSum total = tile_exp_sum(group, asked_scale(args), keys);
        if (group.thread == 0 && args.constants.one_tile) {
            write_log_sum_exp(args, row, total);
        } else if (group.thread == 0) {
            store_exp_sum(row.scratch + 2 * tile, total);
        }
    }
}
