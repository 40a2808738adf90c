// Finds a tile's best key and the lowest column that holds it. A row of one tile is done here;
// otherwise the pair goes to the tile's two words of scratch. A workgroup may take several tiles.
//
// Scratch has room for every tile of the largest shape, and tiles past the row write nothing.

#include "../lib/load/tile.h"
#include "../lib/select/output.h"

template <u32 OCTETS, bool PAGED>
DEVICE void reduce_tile(const Arguments& args, Workgroup& group, const Row& row, u32 tile) {
    Octets<OCTETS> places = tile_octets<OCTETS>(group, tile);
    Keys<OCTETS> keys = row.load(places);
    u32 own = keys.max(), top = wave_max(own);
    // Inverted, the lowest column is the largest, and 0 stands for NONE.
    u32 inverted = 0;
    if (own == top && top != KEY_PADDING) {
        UNROLL(step, OCTETS)
            UNROLL(i, 8) {
                u32 column = 8 * places.octet[OCTETS - 1 - step] + 7 - i;
                if (keys.octet[OCTETS - 1 - step][7 - i] == top) inverted = ~column;
            }
    }
    u64 winner = group.exchange(u64(top) << 32 | wave_max(inverted));
    if (group.wave != 0) return;
    winner = wave_max(winner);
    if (group.thread != 0) return;
    if (args.constants.one_tile) return write_argmax<PAGED>(args, row, ~u32(winner));
    reinterpret_cast<u64*>(row.scratch)[tile] = winner;
}

template <u32 OCTETS, bool PAGED> DEVICE void top_k_argmax_reduce(const Arguments& args) {
    Workgroup group(args.constants.threads);
    Row row = open_range(args, group_y());
    KEEP_ROLLED
    for (u32 tile = group_x(); tile == 0 || is_in_row<OCTETS>(group, tile, row);
        tile += grid_stride(args)) {
        reduce_tile<OCTETS, PAGED>(args, group, row, tile);
    }
}
