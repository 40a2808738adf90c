// A prefix of a row's ranking, and an interval of it that passes over the row narrow to a token.
#pragma once

#include "radix_select.h"

// Keeps every key above `key`, and `key` itself before a column.
struct Cutoff {
    u32 key, end_column;

    static DEVICE Cutoff keep_all() { return {KEY_WORST_INFINITY + 1, NONE}; }
    DEVICE bool keeps(u32 other, u32 column) const { return other > key - (column < end_column); }

    DEVICE Cutoff within(Cutoff other) const {
        bool is_shorter = key > other.key || (key == other.key && end_column < other.end_column);
        return {is_shorter ? key : other.key, is_shorter ? end_column : other.end_column};
    }

    // A bit for each key that it keeps.
    DEVICE u32 kept_bits(const Keys<1>& keys, u32 octet) const {
        u32 bits = 0;
        UNROLL(i, 8)
            bits = opaque_vector(2 * bits + keeps(keys.octet[0][7 - i], 8 * octet + 7 - i));
        return bits;
    }
};

// Tokens with keys from `low` to `high`, in columns from `first` to `last`. It is spread over the
// bins by key, and within one key by column.
struct Interval {
    u32 low, high, first, last;

    DEVICE bool splits_by_key() const { return low < high; }
    DEVICE Cutoff before() const { return {high, first}; }
    DEVICE Cutoff through() const { return {low, last + 1}; }

    DEVICE bool holds(u32 key, u32 column) const {
        return (high - key <= high - low) & (column - first <= last - first);
    }

    DEVICE u32 shift() const {
        return bin_shift(splits_by_key() ? high - low : last - first, RADIX_BINS);
    }

    // For a token that it holds.
    DEVICE u32 bin_of(u32 key, u32 column) const {
        return (splits_by_key() ? high - key : column - first) >> shift();
    }

    DEVICE Interval part(u32 bin) const {
        u32 offset = bin << shift(), extent = (1u << shift()) - 1;
        u32 top = high - offset, start = first + offset;
        if (splits_by_key()) return {top - lesser(top - low, extent), top, first, last};
        return {low, high, start, lesser(last, start + extent)};
    }
};
