// Probability relative to the best token's 2⁴⁰: the twin of `src/exact/mass.rs`.
#pragma once

#include "../base/fixed.h"
#include "../base/float.h"

// No token further than this has any mass.
constexpr u32 MASSLESS_BEYOND = 40 << 24;

// 2²⁴ at a whole distance, and down to half of that before the next.
template <i32... TERMS> DEVICE u32 mass_mantissa(Polynomial<TERMS...>, u32 distance) {
    u32 fraction = distance & 0xFFFFFF, brief = fraction >> 7, depth = 0;
    u32 arch = (brief * (brief ^ 0x1FFFF) + 0xFFFF) >> 16;
    ((depth = TERMS - (depth * brief >> 17)), ...);
    return (1 << 24) - (fraction >> 1) - (arch * depth >> 12);
}

DEVICE u64 mass_at(u32 distance) {
    return u64(mass_mantissa(Exp2{}, distance)) << 16 >> lesser(distance >> 24, 63u);
}

// A token's mass times its distance, in the mass's units.
DEVICE u64 weighted_mass(u32 distance) {
    return u64(mass_mantissa(Exp2{}, distance)) * distance >> lesser(8 + (distance >> 24), 63u);
}

// For a float under 2²³, in units of the best token's mass.
DEVICE u64 mass_of_float(float value) {
    u32 whole = u32(value * 0x1p8f);
    return u64(whole) << 32 | u32((value * 0x1p8f - float(whole)) * 0x1p24f) << 8;
}

DEVICE u32 top_p_fraction(u32 below_one) {
    Unpacked share(below_one);
    u32 up = lesser(greater(share.exponent - 118, 0), 8);
    u32 down = lesser(greater(118 - share.exponent, 0), 24);
    return ((share.mantissa << up) + (1u << down) - 1) >> down;
}

DEVICE u32 min_p_distance(u32 min_p) {
    if (is_zero(min_p)) return NONE;
    Unpacked share(min_p);
    u32 distance = negative_log2(share.mantissa) + (u32(127 - share.exponent) << 24);
    return greater(distance, 9u << 24) - (9u << 24);
}

DEVICE u64 top_p_goal(u64 total, u32 fraction, bool drops_crossing) {
    u64 low = u64(u32(total)) * fraction;
    u64 goal = (total >> 32) * fraction + (low >> 32) + ((u32(low) != 0) | drops_crossing);
    return greater(goal, 1ull);
}
