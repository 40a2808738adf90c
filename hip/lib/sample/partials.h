// What each tile of a long row leaves at the start of its scratch: a quad with its `Summary`, and
// one with its sum of exponentials.
#pragma once

#include "survey.h"

constexpr u32 PARTIAL_WORDS = 8;

DEVICE Summary& tile_summary(const Row& row, u32 tile) {
    return *reinterpret_cast<Summary*>(row.scratch + PARTIAL_WORDS * tile);
}

DEVICE u32* tile_exp_sum_words(const Row& row, u32 tile) {
    return row.scratch + PARTIAL_WORDS * tile + 4;
}

// This thread's share, of the tiles of the row's length.
DEVICE Summary own_tile_summaries(const Arguments& args, const Row& row) {
    Summary own = {};
    KEEP_ROLLED
    for (u32 tile = thread_index(); tile * args.constants.tile_values < row.length;
        tile += SAMPLER_THREADS) {
        own.merge(tile_summary(row, tile));
    }
    return own;
}
