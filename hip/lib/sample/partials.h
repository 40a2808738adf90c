// What the sampler's launches leave for later ones. A row's scratch begins with 16 bytes for its
// cutoff, and then 16 for each tile's partial result.
#pragma once

#include "../workgroup/reduce_scan.h"
#include "request.h"

DEVICE Cutoff& stored_cutoff(const Row& row) { return *reinterpret_cast<Cutoff*>(row.scratch); }
DEVICE u32* tile_partial(const Row& row, u32 tile) { return row.scratch + 4 * (1 + tile); }

// This thread's share of the row's best key, and of whether it holds a NaN. A long row's tiles
// have found those.
template <bool CHUNKED> DEVICE Pair own_summary(const Workgroup& group, const Request& request) {
    const Row& row = request.row;
    Pair summary = {};
    u32 part_values = CHUNKED ? request.args.constants.tile_values : 8;
    KEEP_ROLLED
    for (u32 part = group.thread; part * part_values < row.length; part += group.threads) {
        Pair own;
        if constexpr (CHUNKED) {
            Quad partial = load_quad(tile_partial(row, part));
            own = {partial.word[0], partial.word[1]};
        } else {
            Keys<1> keys = row.load_octet(part);
            own = {keys.max(), keys.has_nan()};
        }
        summary = {greater(summary.first, own.first), summary.second | own.second};
    }
    return summary;
}
