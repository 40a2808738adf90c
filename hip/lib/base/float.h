// f32 arithmetic on bits, so that no compiler flag can fuse, flush or approximate it. Operands are
// finite. Results round to nearest even, keep subnormals, and saturate at the largest finite value.
#pragma once

#include "key.h"

DEVICE bool is_finite(u32 value) { return (value & ~FLOAT_SIGN) < FLOAT_INFINITY; }
DEVICE bool is_zero(u32 value) { return (value & ~FLOAT_SIGN) == 0; }
// Above 0, and at most 1.
DEVICE bool is_probability(u32 value) { return value - 1 < FLOAT_ONE; }
DEVICE bool is_positive_and_finite(u32 value) { return value - 1 < FLOAT_INFINITY - 1; }

// A magnitude, as mantissa × 2^(exponent − 150).
struct Unpacked {
    u32 mantissa;
    i32 exponent;

    DEVICE explicit Unpacked(u32 value) {
        u32 magnitude = value & ~FLOAT_SIGN;
        exponent = greater(magnitude >> 23, 1u);
        mantissa = magnitude - (u32(exponent - 1) << 23);
    }

    // With bit 23 set, unless the value is zero.
    DEVICE Unpacked& normalised() {
        u32 shift = leading_zeros(mantissa) - 8;
        mantissa <<= shift;
        exponent -= i32(shift);
        return *this;
    }
};

// The last bit stays set if any that was shifted out was.
DEVICE u32 shift_sticky(u32 value, i32 distance) {
    u32 shift = lesser(greater(distance, 0), 31);
    return value >> shift | (value >> shift << shift != value);
}

// Rounds mantissa × 2^(exponent − 157), for a mantissa under 2³¹.
DEVICE u32 pack(u32 sign, u32 mantissa, i32 exponent) {
    u32 zeros = leading_zeros(mantissa) - 1;
    i32 biased = exponent - i32(zeros);
    u32 aligned = shift_sticky(mantissa << zeros, 1 - biased);
    u32 rounded = (aligned + 63 + (aligned >> 7 & 1)) >> 7;
    u32 magnitude = (u32(lesser(greater(biased, 1), 255) - 1) << 23) + rounded;
    return (sign & FLOAT_SIGN) | (mantissa == 0 ? 0 : lesser(magnitude, FLOAT_INFINITY - 1));
}

DEVICE u32 float_add(u32 a, u32 b) {
    bool b_is_larger = a << 1 < b << 1;
    Unpacked larger(b_is_larger ? b : a), smaller(b_is_larger ? a : b);
    u32 part = shift_sticky(smaller.mantissa << 6, larger.exponent - smaller.exponent);
    u32 sum = (larger.mantissa << 6) + ((a ^ b) >= FLOAT_SIGN ? 0 - part : part);
    return pack(sum == 0 ? a & b : b_is_larger ? b : a, sum, larger.exponent + 1);
}

DEVICE u32 float_subtract(u32 a, u32 b) { return float_add(a, b ^ FLOAT_SIGN); }

DEVICE u32 float_multiply(u32 a, u32 b) {
    Unpacked x = Unpacked(a).normalised(), y = Unpacked(b).normalised();
    u64 product = u64(x.mantissa << 8) * (y.mantissa << 7);
    return pack(a ^ b, u32(product >> 32) | (u32(product) != 0), x.exponent + y.exponent - 126);
}

// With 28 fraction bits, seven at a time. Both are under 2²⁵.
DEVICE u32 long_divide(u32& remainder, u32 divisor) {
    u32 quotient = 0;
    UNROLL(step, 4) {
        quotient = (quotient << 7) + (remainder << 7) / divisor;
        remainder = (remainder << 7) % divisor;
    }
    return quotient;
}

// The divisor is not zero.
DEVICE u32 float_divide(u32 a, u32 b) {
    Unpacked x = Unpacked(a).normalised(), y = Unpacked(b).normalised();
    u32 quotient = long_divide(x.mantissa, y.mantissa | 0x800000);
    return pack(a ^ b, quotient | (x.mantissa != 0), x.exponent - y.exponent + 129);
}
