// An engine's arrays, as a launch's params describe them. `src/kernel/gather.rs` has the layout.
//
// A map's entry is clamped to the mapped rows. A sorted entry's place counts others of its list.
#pragma once

#include "../base/float.h"

namespace gather {

constexpr u32 ARRAYS = 6;

DEVICE u32 narrowed(u64 number) { return u32(lesser(number, u64(NONE))); }

// A row's numbers in one array.
struct Numbers {
    const u32* first;
    bool is_wide;

    DEVICE u64 operator[](u32 column) const {
        const u32* words = in_global(first) + (column << is_wide);
        return is_wide ? u64(words[1]) << 32 | words[0] : u64(i32(words[0]));
    }

    // A negative or huge one is NONE.
    DEVICE u32 token(u32 column) const { return narrowed((*this)[column]); }
};

struct Arrays {
    const Arguments& args;
    u32 row = args.params.first_row + group_y();
    u32 entry = args.index_map ? Numbers{args.index_map, is_on(MAP_IS_WIDE)}.token(row) : 0;

    DEVICE bool is_on(u32 flag) const { return args.params.switches & flag; }
    DEVICE bool is_missing() const { return args.index_map && entry >= args.params.mapped_rows; }

    DEVICE u32 description(u32 input) const {
        return u8((u64(args.params.last_arrays) << 32 | args.params.first_arrays) >> 8 * input);
    }

    DEVICE u32 setting(u32 input) const { return description(input) % ARRAY_IS_WIDE; }

    DEVICE Numbers of(u32 wanted) const {
        const Params& params = args.params;
        const u32* starts[] = {
            args.array_0, args.array_1, args.array_2, args.array_3, args.array_4, args.array_5};
        u32 strides[] = {params.stride_0, params.stride_1, params.stride_2, params.stride_3,
            params.stride_4, params.stride_5};
        Numbers found = {};
        UNROLL(input, ARRAYS) {
            if (setting(input) != wanted) continue;
            u32 own = description(input) & ARRAY_IS_MAPPED ? (is_missing() ? 0 : entry) : row;
            found = {
                starts[input] + own * strides[input], (description(input) & ARRAY_IS_WIDE) != 0};
        }
        return found;
    }

    DEVICE u32 shared_word(u32 place) const {
        const Params& params = args.params;
        u32 words[] = {params.shared_0, params.shared_1, params.shared_2, params.shared_3,
            params.shared_4, params.shared_5, params.shared_6, params.shared_7, params.shared_8,
            params.shared_9, params.shared_10, params.shared_11, params.shared_12, params.shared_13,
            params.shared_14, params.shared_15};
        u32 word = 0;
        UNROLL(i, RECORD_WORDS) word += i == place ? words[i] : 0;
        return word;
    }
};

// Each entry's place is the count of those before it: by token, then a ban first. Stop tokens have
// no amounts, and padding has one of 0.
DEVICE void sort_list(Numbers tokens, Numbers amounts, u32 count, u32* to) {
    bool is_bias = amounts.first != nullptr;
    auto amount = [&](u32 entry) {
        return is_bias && tokens.token(entry) != NONE ? in_global(amounts.first)[entry] : 0;
    };
    auto key = [&](u32 entry) {
        return u64(tokens.token(entry)) << 32 | u32(amount(entry) != FLOAT_MINUS_INFINITY) << 31
            | entry;
    };
    KEEP_ROLLED
    for (u32 entry = thread_index(); entry < count; entry += STREAM_THREADS) {
        u64 own = key(entry);
        u32 place = 0;
        KEEP_ROLLED
        for (u32 other = 0; other < count; other++) place += key(other) < own;
        u32* word = to + (lesser(place, count - 1) << is_bias);
        word[0] = u32(own >> 32);
        if (is_bias) word[1] = amount(entry);
    }
}

}  // namespace gather
