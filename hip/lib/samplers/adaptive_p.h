// Adaptive-p: a token's score falls with the gap between its probability and an aim, which makes up
// for how far the draws so far have missed the target.
#pragma once

#include "cutoffs.h"

DEVICE bool has_adaptive_p(const Slot& slot) {
    return slot.extra(EXTRA_ADAPTIVE_TARGET) <= FLOAT_SIGN;
}

DEVICE u32 running_mean(const Request& request) {
    return state_or(request, setting(request, EXTRA_ADAPTIVE_TARGET));
}

DEVICE u32 adaptive_aim(const Request& request) {
    u32 target = setting(request, EXTRA_ADAPTIVE_TARGET);
    i32 aim = float_subtract(float_add(target, target), running_mean(request));
    return lesser(greater(aim, 0), i32(FLOAT_ONE));
}

DEVICE u32 chance_at(const Range& range, u32 distance) {
    return float_divide(scaled_float(mass_at(distance), 0), scaled_float(range.mass, 0));
}

// The factors are one over the width of the peak, and its sharpness in log2 units.
DEVICE u32 reshaped_distance(u32 chance, u32 aim) {
    u32 gap = float_multiply(float_subtract(chance, aim) & ~FLOAT_SIGN, bits_of(3.3333333f));
    u32 fall = float_divide(float_multiply(gap, gap), float_add(FLOAT_ONE, gap));
    return fixed(float_multiply(fall, bits_of(14.42695f)));
}

DEVICE u32 next_mean(const Request& request, u32 chance) {
    u32 decay = lesser(setting(request, EXTRA_ADAPTIVE_DECAY) & ~FLOAT_SIGN, bits_of(0.99f));
    u32 added = float_multiply(float_subtract(FLOAT_ONE, decay), chance);
    return float_add(float_multiply(decay, running_mean(request)), added);
}
