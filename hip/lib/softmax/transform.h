// The logit scale and the soft cap: the twin of `src/exact/transform.rs`.
#pragma once

#include "../base/fixed.h"
#include "score.h"

struct Transform {
    u32 scale, cap, scale_first;
    // 2 × log2(e) over the cap.
    Scale over_cap =
        is_zero(cap) ? Scale{} : Scale{Scale::of(cap).mantissa, Scale::of(cap).shift - 1};

    DEVICE u32 capped(u32 logit) const {
        u32 size = logit & ~FLOAT_SIGN;
        u32 power = u32(lesser(over_cap.score(FLOAT_SIGN + size) - (1ull << 63), 31ull << 24));
        u32 rising = u32(polynomial(RisingExp2{}, power & 0xFFFFFF)) >> 5;
        u32 one = 0x800000 >> (power >> 24), dividend = rising - one;
        u32 tanh = pack(0, long_divide(dividend, rising + one), 129);
        u32 seam = float_multiply(cap, bits_of(0x1p-7f));
        return size <= seam ? logit
                            : (logit & FLOAT_SIGN) | greater(float_multiply(cap, tanh), seam);
    }

    DEVICE u32 operator()(u32 logit) const {
        u32 own = logit;
        if (scale != FLOAT_ONE && scale_first) own = float_multiply(own, scale);
        if (!is_zero(cap)) own = capped(own);
        if (scale != FLOAT_ONE && !scale_first) own = float_multiply(own, scale);
        return is_finite(logit) ? own : logit;
    }
};
