// What the launches of the device-wide top-k share. For each row, scratch holds two counts a
// tile, a histogram for each byte of the key, and up to min(k, length) winners' columns.
#pragma once

#include "../load/tile.h"
#include "output.h"
#include "radix_select.h"

constexpr u32 KEY_BYTES = 4;
static_assert(LARGEST_TILE == 8 * MAX_OCTETS * STREAM_THREADS, "the kernels take whole tiles");
static_assert(RADIX_BINS == STREAM_THREADS, "each bin has a thread");

struct DeviceSelect {
    const Arguments& args;
    Workgroup group{STREAM_THREADS};
    Row row = open_range(args, group_y());
    u32 winner_count = lesser(args.params.k, row.length);

    DEVICE bool has_tile(u32 tile = group_x()) const { return tile * LARGEST_TILE < row.length; }

    template <class Visit> DEVICE void for_own_tiles(Visit visit) const {
        KEEP_ROLLED
        for (u32 tile = group_x(); has_tile(tile); tile += grid_stride(args)) visit(tile);
    }

    DEVICE Counts* tile_counts() const { return reinterpret_cast<Counts*>(row.scratch); }

    DEVICE u32* histogram(u32 round) const {
        return row.scratch + args.params.bins_offset + round * RADIX_BINS;
    }

    // The keys that agree with the k-th best in the bytes that have been counted.
    DEVICE KeyRange range_after(u32 rounds) const {
        KeyRange range = {0, KEY_MAX};
        for (u32 round = 0; round < rounds; round++) {
            range = range.narrowed(histogram(round), winner_count);
        }
        return range;
    }

    DEVICE Threshold final_threshold() const {
        return range_after(KEY_BYTES).threshold(winner_count, 0);
    }

    // Bit 0 of a thread's flags stands for this column.
    DEVICE u32 first_flagged(u32 tile) const {
        return tile * LARGEST_TILE + 8 * MAX_OCTETS * group.thread;
    }

    DEVICE Flags flag_tile(u32 tile, Threshold threshold) const {
        u32 wave_first = tile * (LARGEST_TILE / 8) + MAX_OCTETS * WAVE * group.wave;
        return flag_keys(row.load(wave_octets<MAX_OCTETS>(wave_first)), threshold);
    }

    // Merges move the winners between scratch and the output, and the last ends in the output.
    DEVICE Ids winners(bool in_scratch) const {
        if (in_scratch) return {row.scratch + args.params.candidates_offset, 0};
        return row_indices(args, row);
    }
};
