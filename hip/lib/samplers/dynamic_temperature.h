// Dynamic temperature: it rises with the kept tokens' entropy, as a share of the most that they
// could have.
#pragma once

#include "cutoffs.h"

// For tokens that were measured at a temperature of 1.
DEVICE u32 dynamic_temperature(const Kept& kept, const Request& request, u32 middle) {
    u32 entropy = kept.range.mean_distance() + kept.range.least_surprise();
    u32 most = fixed_log2(greater(kept.candidates, 2u));
    u32 gap = saturating_subtract(fixed_log2(most), fixed_log2(entropy));
    u32 exponent = setting(request, EXTRA_DYNATEMP_EXPONENT),
        range = setting(request, EXTRA_DYNATEMP_RANGE);
    u32 power = float_exp2(0, fixed(float_multiply(float_of_fixed(gap), exponent)));
    u32 share = entropy == 0 && !is_zero(exponent) ? 0 : power;
    u32 lowest = greater(i32(float_subtract(middle, range)), 0);
    u32 width = float_subtract(float_add(middle, range), lowest);
    return float_add(lowest, float_multiply(width, share));
}
