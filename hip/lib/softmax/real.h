// Between integers and floats' bits, for what a sampler works out once a row: the twin of
// `src/exact/real.rs`.
#pragma once

#include "mass.h"

// One log2 unit.
constexpr u32 ONE = 1 << 24;

DEVICE u32 saturating_subtract(u32 a, u32 b) { return a - lesser(a, b); }

DEVICE u32 leading_zeros(u64 value) {
    return value >> 32 != 0 ? leading_zeros(u32(value >> 32)) : 32 + leading_zeros(u32(value));
}

// value × 2^exponent.
DEVICE u32 scaled_float(u64 value, i32 exponent) {
    u32 dropped = saturating_subtract(33, leading_zeros(value));
    u32 sticky = u32(value >> dropped) | (value >> dropped << dropped != value);
    return pack(0, sticky, 157 + exponent + i32(dropped));
}

DEVICE u32 float_of_fixed(u32 value) { return scaled_float(value, -24); }

// With 24 fraction bits, rounded down and clamped.
DEVICE u32 fixed(u32 value) {
    Unpacked own(value);
    u32 size = u32(u64(own.mantissa) << 8 >> lesser(greater(134 - own.exponent, 0), 63));
    return value >= FLOAT_SIGN ? 0 : own.exponent > 134 ? NONE : size;
}

// For a value above 0.
DEVICE u32 fixed_log2(u64 value) {
    u32 zeros = leading_zeros(value | 1);
    return saturating_subtract(
        (64 - zeros) * ONE, negative_log2(u32(value << zeros >> 32) | FLOAT_SIGN));
}

// 2^(exponent − distance).
DEVICE u32 float_exp2(i32 exponent, u32 distance) {
    return pack(0, mass_mantissa(Exp2{}, distance), 133 + exponent - i32(distance / ONE));
}
