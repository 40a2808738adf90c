// An f32 as the sum of two f16s, which keep 21 of its bits. A matrix is then two planes, or one if
// its values are as narrow or may be rounded.
//
// An f16 has little range, so runs of values fall into bands by their largest. A product takes one
// band of each side, scaled to below 2^15, with zeros for all else. A real model's weights and
// hidden states lie in their home bands, so one product is all that it needs.
#pragma once

#include "logical_warp.h"
#include "matrix.h"

constexpr u32 HOME = 8;

// The home band ends at 2^TOP. The lowest also takes all that is smaller.
template <i32 TOP, u32 BINADES, u32 LOWEST> struct Bands {
    // From 0 to 15. Zeros add nothing, and count as at home.
    static DEVICE u32 of(float largest) {
        u32 exponent = bits_of(largest) >> 23 & 0xFF;
        u32 band = (exponent + (HOME + 1) * BINADES - (127 + TOP)) / BINADES;
        return exponent == 0 ? HOME : lesser(greater(band, LOWEST), 15u);
    }

    // The power of two that a band is scaled by.
    static DEVICE i32 gain(u32 band) { return 15 - TOP + i32(HOME - band) * i32(BINADES); }
};

using HiddenBands = Bands<10, 16, 1>;
using FloatBands = Bands<4, 19, 2>;
// Such a weight is a multiple of 2^−24, so the home band is exact for the smallest.
using QuantisedBands = Bands<8, 16, HOME>;

DEVICE float power_of_two(i32 exponent) {
    return float_of(u32(lesser(greater(exponent, -126), 127) + 127) << 23);
}

DEVICE float largest_of(const Floats& a, const Floats& b) {
    float largest = 0;
    UNROLL(i, 4)
        largest = float_max(largest, float_max(__builtin_fabsf(a.at[i]), __builtin_fabsf(b.at[i])));
    return largest;
}

// Eight values go to one cell of each plane, and the low plane's lies four cells on.
DEVICE void store_planes(Quad* cell, const float (&values)[8], u32 planes) {
    auto store = [](Quad* to, auto value) {
        Quad pairs;
        UNROLL(i, 4) {
            Registers<float, 2> pair = {value(2 * i), value(2 * i + 1)};
            pairs.word[i] =
                __builtin_bit_cast(u32, __builtin_convertvector(pair, Registers<_Float16, 2>));
        }
        *to = pairs;
    };
    u32 kept = planes == 2 ? 0xFFFFE000 : 0xFFFFFFFF;
    auto high = [&](u32 i) { return float_of(bits_of(values[i]) & kept); };
    store(cell, high);
    if (planes == 2) store(cell + 4, [&](u32 i) { return values[i] - high(i); });
}
