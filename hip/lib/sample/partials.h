// A sampled row's scratch begins with 16-byte records: its kept prefix, then one for each tile.
#pragma once

#include "../load/row.h"

// The end of a prefix of the ranking: every key above `key`, and `key` itself before a column.
struct alignas(8) Prefix {
    u32 key, end_column;

    static DEVICE Prefix whole_row() { return {KEY_WORST_INFINITY + 1, NONE}; }
    DEVICE bool holds(u32 other, u32 column) const { return other > key - (column < end_column); }

    DEVICE Prefix within(Prefix other) const {
        bool is_shorter = key > other.key || (key == other.key && end_column < other.end_column);
        return {is_shorter ? key : other.key, is_shorter ? end_column : other.end_column};
    }
};

DEVICE Prefix& prefix_record(const Row& row) { return *reinterpret_cast<Prefix*>(row.scratch); }
DEVICE u32* tile_record(const Row& row, u32 tile) { return row.scratch + 4 * (1 + tile); }

// The runs' second best keys follow their maxima, at a multiple of the largest tile's runs.
DEVICE u32* run_seconds(const Arguments& args, const Row& row) {
    u32 runs = divide_up(row.length, LARGEST_TILE) * (LARGEST_TILE / RUN);
    return row.scratch + args.params.list_offset + runs;
}
