// Probability relative to the best token's 2⁴⁰: the twin of `src/exact/mass.rs`.
#pragma once

#include "../base/fixed.h"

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

DEVICE u64 top_p_goal(u64 total, u32 fraction, bool drops_crossing) {
    u64 low = u64(u32(total)) * fraction;
    u64 goal = (total >> 32) * fraction + (low >> 32) + ((u32(low) != 0) | drops_crossing);
    return greater(goal, 1ull);
}
