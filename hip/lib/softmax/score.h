// A logit over the temperature: the twin of `src/exact/score.rs`. Scores here have 2⁶³ added, so
// that they compare as unsigned.
#pragma once

#include "../base/float.h"

struct Scale {
    u32 mantissa, shift;

    static DEVICE Scale unit() { return {UNIT_SCALE_MANTISSA, UNIT_SCALE_SHIFT}; }

    // As `Scale::new`.
    static DEVICE Scale of(u32 temperature) {
        Unpacked divisor(temperature);
        u64 quotient = 0xB8AA3B295C17F0BB / greater(divisor.mantissa, 1u);
        u32 dropped = 32 - leading_zeros(u32(quotient >> 32));
        return {u32(quotient >> dropped), 41 + divisor.exponent - dropped};
    }

    DEVICE bool is_valid() const {
        return (mantissa >= 0x80000000)
            & (shift - MIN_SCALE_SHIFT <= MAX_SCALE_SHIFT - MIN_SCALE_SHIFT);
    }

    // Whether so large a logit is scored by its bits alone.
    DEVICE bool is_beyond_noise(u32 magnitude) const {
        return (shift <= greater(magnitude >> 23, 1u)) | (magnitude >= FLOAT_INFINITY);
    }

    DEVICE u64 score(u32 key) const {
        u32 magnitude = key_magnitude(key);
        u32 exponent = greater(magnitude >> 23, 1u);
        u64 product = u64((magnitude - ((exponent - 1) << 23)) << 2) * mantissa;
        u64 scaled = product >> lesser(shift - exponent, 63u);
        u64 size = is_beyond_noise(magnitude) ? u64(magnitude) << 32 : scaled;
        return (1ull << 63) + (key < FLOAT_SIGN ? 0 - size : size);
    }
};

// Measures how far keys lie below the best one.
struct MaxScore {
    Scale scale;
    u32 top;
    u64 top_score = scale.score(top);

    DEVICE u32 distance(u32 key) const {
        u64 gap = top_score - scale.score(key);
        return gap >> 32 == 0 ? u32(gap) : 0xFFFFFFFF;
    }
};
