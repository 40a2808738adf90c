// What the two launches of log-sum-exp share.
#pragma once

#include "../load/row.h"
#include "log_sum_exp.h"

DEVICE Scale asked_scale(const Arguments& args) {
    return {args.params.scale_mantissa, args.params.scale_shift};
}

DEVICE void write_log_sum_exp(const Arguments& args, const Row& row, Weights weights) {
    bool is_empty = weights.top <= KEY_WORST_INFINITY;
    args.log_sum_exp[2 * row.index] = is_empty ? FLOAT_MINUS_INFINITY : key_float(weights.top);
    args.log_sum_exp[2 * row.index + 1] = is_empty ? FLOAT_MINUS_INFINITY : weights.log_sum();
}
