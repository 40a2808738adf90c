// What the launches of the general top-k share. For each row, scratch holds two counts a tile, a
// histogram for each byte of the key, and a list of up to min(k, length) columns.
#pragma once

#include "../load/tile.h"
#include "../workgroup/compact.h"
#include "output.h"

constexpr u32 KEY_BYTES = 4;
static_assert(LARGEST_TILE == 8 * MAX_OCTETS * STREAM_THREADS, "the kernels take whole tiles");
static_assert(RADIX_BINS == STREAM_THREADS, "each bin has a thread");

struct Radix {
    const Arguments& args;
    Workgroup group{STREAM_THREADS};
    Row row = open_range(args, group_y());
    u32 winner_count = lesser(args.params.k, row.length);

    DEVICE bool has_tile(u32 tile = group_x()) const { return tile * LARGEST_TILE < row.length; }

    template <class Visit> DEVICE void for_own_tiles(Visit visit) const {
        KEEP_ROLLED
        for (u32 tile = group_x(); has_tile(tile); tile += groups_across(args)) visit(tile);
    }

    DEVICE Counts* tile_counts() const { return reinterpret_cast<Counts*>(row.scratch); }

    DEVICE u32* histogram(u32 round) const {
        return row.scratch + args.params.bins_offset + round * RADIX_BINS;
    }

    // The keys that agree with the k-th best in the bytes that have been counted.
    DEVICE Window window_after(u32 rounds) const {
        Window window = {0, KEY_MAX};
        for (u32 round = 0; round < rounds; round++) {
            window = window.narrowed(histogram(round), winner_count);
        }
        return window;
    }

    DEVICE Cut final_cut() const { return window_after(KEY_BYTES).cut(winner_count, 0); }

    // Bit 0 of a thread's marks stands for this column.
    DEVICE u32 first_marked(u32 tile) const {
        return tile * LARGEST_TILE + 8 * MAX_OCTETS * group.thread;
    }

    DEVICE Marks mark_tile(u32 tile, Cut cut) const {
        u32 wave_first = tile * (LARGEST_TILE / 8) + MAX_OCTETS * WAVE * group.wave;
        return mark(row.load(wave_places<MAX_OCTETS>(wave_first)), cut);
    }

    // Merges move the winners between scratch and the output, and the last ends in the output.
    DEVICE u32* winners(bool in_scratch) const {
        return in_scratch ? row.scratch + args.params.list_offset : row_indices(args, row);
    }
};
