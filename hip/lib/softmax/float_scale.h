// Scores as floats, which bound what the exact integers would give and never pick a token.
//
// Logits are clamped to ±2⁶⁰, and a usable scale lies from 2⁻⁵⁰ to 2⁶¹. So nothing overflows, no
// subnormal matters, and beside a best logit under 2⁵⁹ in size, a clamped one has no mass.
#pragma once

#include "score.h"

constexpr u32 FLOAT_LIMIT = (127 + 60) << 23;

// log2(e) / T to a relative 2⁻²³, or 0 if it is out of range.
DEVICE float float_scale(Scale scale) {
    u32 biased = 286 - scale.shift;
    return float_of(biased - 77 <= 110 ? biased << 23 | (scale.mantissa >> 8 & 0x7FFFFF) : 0);
}

DEVICE bool floats_serve(Scale scale, u32 top) {
    return (bits_of(float_scale(scale)) != 0) & (key_magnitude(top) < FLOAT_LIMIT - (1 << 23));
}

// Padding, NaN and −inf are all the lowest.
DEVICE float clamped_logit(u32 key) {
    u32 magnitude = lesser(key - FLOAT_SIGN, FLOAT_SIGN - key);
    return float_of(key_sign(key) | lesser(magnitude, FLOAT_LIMIT));
}

// The same, from the bits of a number.
DEVICE float clamped_number(u32 bits) {
    return float_of(lesser(u32(lesser(i32(bits), i32(FLOAT_LIMIT))), FLOAT_SIGN | FLOAT_LIMIT));
}

// Weighs tokens in units of the best one's mass.
struct Scales {
    float scale, top_logit;

    DEVICE Scales(Scale exact, u32 top)
        : scale(float_scale(exact)), top_logit(clamped_logit(top)) {}
    DEVICE float weigh_logit(float logit) const { return rough_exp2((logit - top_logit) * scale); }
    DEVICE float weigh(u32 key) const { return weigh_logit(clamped_logit(key)); }
};

// Integers that order as finite floats do, and are all above 0.
DEVICE u32 ordered_bits(float value) {
    return bits_of(value) ^ (u32(i32(bits_of(value)) >> 31) | FLOAT_SIGN);
}

DEVICE float ordered_float(u32 ordered) {
    return float_of(ordered >= FLOAT_SIGN ? ordered ^ FLOAT_SIGN : ~ordered);
}
