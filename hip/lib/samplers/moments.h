// The moments of a row's finite logits, which are exact on the grid of 22 bits that they are
// rounded to.
//
// The survey takes each tile's on the grid that real logits have. A tile's records have room for
// them.
#pragma once

#include "../base/float.h"
#include "../sample/slot.h"
#include "../select/records.h"
#include "../softmax/wide_sums.h"

// The exponents of the largest logit that share a grid.
constexpr i32 LEAST_USUAL_EXPONENT = 127, USUAL_GRID = 133;
constexpr u32 GRID_ZERO = 1 << 21;
// The count lies above the sum.
constexpr u32 COUNT_SHIFT = 42;
constexpr u32 MOMENTS_TILE = 8 * STREAM_THREADS;

DEVICE bool has_top_n_sigma(const Slot& slot) {
    return is_positive_and_finite(slot.extra(EXTRA_TOP_N_SIGMA));
}

struct Moments {
    // Of the places on the grid, and modulo 2⁶⁴ of their squares.
    Wides sums;
    // The bits of the largest magnitude.
    u32 largest;

    static DEVICE Moments& of_tile(const Records<true>& records, u32 tile) {
        return *reinterpret_cast<Moments*>(
            records.words + (MOMENTS * records.stride + tile * (MOMENTS_TILE / CHUNK)));
    }

    DEVICE void add(Moments other) {
        *this = {{sums.first + other.sums.first, sums.second + other.sums.second},
            greater(largest, other.largest)};
    }

    DEVICE void add(const Keys<1>& bits, i32 grid) {
        UNROLL(i, 8) {
            u32 own = bits.octet[0][i], counts = opaque_vector(u32(is_finite(own)));
            Unpacked logit(own);
            u32 halves = logit.mantissa >> lesser(greater(2 + grid - logit.exponent, 0), 31);
            u32 size = lesser((halves + 1) / 2, GRID_ZERO - 1);
            u32 place = counts * (own >= FLOAT_SIGN ? GRID_ZERO - size : GRID_ZERO + size);
            add({{(u64(counts) << COUNT_SHIFT) + place, u64(place) * place},
                counts * (own & ~FLOAT_SIGN)});
        }
    }

    DEVICE Moments across(Workgroup& group) const { return {group.sum(sums), group.max(largest)}; }
};

DEVICE void record_moments(
    Workgroup& group, const Records<true>& records, u32 tile, const Keys<1>& bits) {
    Moments own = {};
    own.add(bits, USUAL_GRID);
    Moments all = own.across(group);
    if (group.thread == 0) Moments::of_tile(records, tile) = all;
}
