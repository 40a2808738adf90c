// Float sums that the neighbouring lanes of a logical warp share, in an order that depends on its
// size alone.
#pragma once

#include "../base/layout.h"
#include "../workgroup/subgroup.h"

// Four floats that load and store as one.
struct __attribute__((aligned(16), may_alias)) Floats {
    float at[4];
};

DEVICE float add_dot(float sum, const Floats& a, const Floats& b) {
    UNROLL(i, 4) sum = multiply_add(a.at[i], b.at[i], sum);
    return sum;
}

// The last lane of each logical warp of 8 or 16 gets its total.
template <u32 WARP_LANES> DEVICE float warp_sum(float value) {
    static_assert(WARP_LANES == LANE_ROW / 2 || WARP_LANES == LANE_ROW);
    value += float_of(from_earlier_in_row<1>(bits_of(value)));
    value += float_of(from_earlier_in_row<2>(bits_of(value)));
    value += float_of(from_earlier_in_row<4>(bits_of(value)));
    if constexpr (WARP_LANES == LANE_ROW) value += float_of(from_earlier_in_row<8>(bits_of(value)));
    return value;
}

// A logical warp's four sums for each of TOKEN_TILE tokens.
template <u32 TOKEN_TILE> struct Sums {
    Floats token[TOKEN_TILE] = {};

    // Keeps AMD's compiler from putting off the sums until it has read all their inputs, which
    // makes registers spill.
    DEVICE void pin() {
        UNROLL(own, TOKEN_TILE)
            UNROLL(i, 4) token[own].at[i] = float_of(opaque_vector(bits_of(token[own].at[i])));
    }

    template <u32 WARP_LANES> DEVICE void total() {
        UNROLL(own, TOKEN_TILE)
            UNROLL(i, 4) token[own].at[i] = warp_sum<WARP_LANES>(token[own].at[i]);
    }
};
