// What the two dispatches of log-sum-exp share.

#import load/row
#import softmax/log_sum_exp
#import base/scratch

fn asked_scale() -> Scale {
    return Scale(params.scale_mantissa, params.scale_shift);
}

fn write_log_sum_exp(weights: Weights) {
    var bits = vec2(0xFF800000u);
    if (weights.top > KEY_WORST_INFINITY) {
        bits = vec2(key_float(weights.top), bitcast<u32>(log(weights.sum)));
    }
    log_sum_exp[params.log_sum_exp_at + 2u * row.index] = bits.x;
    log_sum_exp[params.log_sum_exp_at + 2u * row.index + 1u] = bits.y;
}
