// Probability relative to the best token's 2⁴⁰: the twin of `src/exact/mass.rs`.
#pragma once

#include "fixed.h"

DEVICE u64 mass_at(u32 distance) {
    constexpr u32 FURTHEST = 40 << 24;
    u32 power = FURTHEST - lesser(distance, FURTHEST);
    u64 mantissa = u32(polynomial(Exp2{}, power & 0xFFFFFF));
    return distance > FURTHEST ? 0 : mantissa << 13 >> (40 - (power >> 24));
}

DEVICE u64 top_p_goal(u64 total, u32 fraction, bool drops_crossing) {
    u64 low = u64(u32(total)) * fraction;
    u64 goal = (total >> 32) * fraction + (low >> 32) + ((u32(low) != 0) | drops_crossing);
    return greater(goal, 1ull);
}
