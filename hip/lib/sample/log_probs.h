// A row's log-probabilities, from its survey. Only the final distribution of a filtered row reads
// its kept chunks again.
#pragma once

#include "../softmax/log_sum_exp.h"
#include "request.h"

struct Distribution {
    Row row;
    // Whether its keys are not those that the draw saw.
    bool is_raw;
    Scale scale = {UNIT_SCALE_MANTISSA, UNIT_SCALE_SHIFT};
    u32 temperature = FLOAT_ONE;
    // Whether it has only the tokens that the draw kept, so that no survey could sum it.
    bool is_cut = false;

    DEVICE explicit Distribution(const Request& request)
        : row(request.row),
          is_raw(request.asks_for(FLAG_LOG_PROBS_RAW) & (row.adjustments.layers != 0)) {
        row.adjustments.layers = uniform(is_raw ? 0 : row.adjustments.layers);
        if (!request.asks_for(FLAG_LOG_PROBS_FINAL)) return;
        scale = request.scale();
        temperature = request.header[SLOT_TEMPERATURE];
        is_cut = request.is_greedy() | request.is_filtered();
    }
};

// (logit − best) / T − ln(sum), in bits, so that it is right for floats of any size.
DEVICE u32 log_prob(u32 key, ExpSum total, u32 temperature) {
    u32 logit = key_float(key), best = key_float(total.top);
    if (key == total.top) return float_subtract(0, total.log_sum());
    if (!is_finite(best)) return FLOAT_MINUS_INFINITY;
    // Where the gap would saturate, it is taken by halves.
    bool is_huge = greater(logit << 1, best << 1) >= 0xFD000000;
    u32 down = FLOAT_ONE - (u32(is_huge) << 23), gap = float_subtract(logit, best);
    if (is_huge | (temperature != FLOAT_ONE)) {
        gap = float_subtract(float_multiply(logit, down), float_multiply(best, down));
        gap = float_multiply(float_divide(gap, temperature), 2 * FLOAT_ONE - down);
    }
    return float_subtract(gap, total.log_sum());
}
