// What the two dispatches of log-sum-exp share. Distances are the sampler's integers, so no
// temperature or logit overflows. Only the sum is a float, and it decides no token.

#import row
#import score
#import workgroup

@group(0) @binding(8) var<storage, read_write> log_sum_exps: array<u32>;

fn scaled(key: u32) -> Wide {
    return score_of(Scale(params.scale_mantissa, params.scale_shift), key);
}

fn relative_weight(top: Wide, key: u32) -> f32 {
    let distance = min(distance_below(top, scaled(key)), 100u << 24u);
    return select(0.0, exp2(f32(distance) * -0x1p-24f), key > KEY_WORST_INFINITY);
}

// Whole parts and fractions are summed as integers. 256 threads of 23 bits fit a word.
fn workgroup_add_weights(weight: f32) -> f32 {
    let whole = workgroup_add(u32(weight));
    return f32(whole) + f32(workgroup_add(u32(fract(weight) * 0x1p23f + 0.5))) * 0x1p-23f;
}

fn write_log_sum_exp(top: u32, sum: f32) {
    var bits = vec2(0xFF800000u);
    if (top > KEY_WORST_INFINITY) {
        bits = vec2(key_sign(top) | key_magnitude(top), bitcast<u32>(log(sum)));
    }
    log_sum_exps[params.log_sum_exp_at + 2u * row.index] = bits.x;
    log_sum_exps[params.log_sum_exp_at + 2u * row.index + 1u] = bits.y;
}
