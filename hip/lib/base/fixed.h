// Fixed-point products and logarithms: the twin of `src/exact/fixed.rs`.
#pragma once

#include "layout.h"

// The limbs fit RDNA's full-rate 24-bit multiplies.
DEVICE i32 times_fraction(i32 value, u32 fraction) {
    i32 high = value >> 12, fraction_high = fraction >> 12;
    i32 middle = high * i32(fraction & 0xFFF) + (value & 0xFFF) * fraction_high;
    return high * fraction_high + (middle >> 12);
}

// Horner's rule at a 24-bit fraction.
template <i32 FIRST, i32... REST> DEVICE i32 polynomial(Polynomial<FIRST, REST...>, u32 fraction) {
    i32 sum = FIRST;
    ((sum = times_fraction(sum, fraction) + REST), ...);
    return sum;
}

DEVICE u32 negative_log2(u32 nonzero) {
    u32 zeros = leading_zeros(nonzero);
    u32 gap = ~(nonzero << zeros) >> 7;
    return (zeros << 24) + (u32(times_fraction(polynomial(LogRatio{}, gap), gap)) >> 4);
}
