// Sums of exponentials, in parts that are rescaled as they merge. Distances are the sampler's
// integers, so no temperature or logit overflows. Only the sum is a float, and it decides no token.

#import base/scratch
#import workgroup/reduce_scan
#import softmax/score

// A sum of exponentials, relative to that of its best key.
struct ExpSum {
    top: u32,
    sum: f32,
}

fn relative_exp(scale: Scale, top_score: Wide, key: u32) -> f32 {
    let distance = min(distance_below(top_score, score_of(scale, key)), 100u << 24u);
    return select(0.0, exp2(f32(distance) * -0x1p-24f), key > KEY_WORST_INFINITY);
}

// Whole parts and fractions are summed as integers. 256 threads of 23 bits fit a word.
fn workgroup_add_exps(own: f32) -> f32 {
    let whole = workgroup_add(u32(own));
    return f32(whole) + f32(workgroup_add(u32(fract(own) * 0x1p23f + 0.5))) * 0x1p-23f;
}

// Merges `count` of them, which lie `spacing` words apart in scratch.
fn merge_exp_sums(scale: Scale, first_word: u32, spacing: u32, count: u32) -> ExpSum {
    var top = KEY_PADDING;
    for (var part = thread; part < count; part += THREADS) {
        top = max(top, scratch_word(first_word + part * spacing));
    }
    top = workgroup_max(top);
    var sum = 0.0;
    for (var part = thread; part < count; part += THREADS) {
        let at = first_word + part * spacing;
        let factor = relative_exp(scale, score_of(scale, top), scratch_word(at));
        sum += bitcast<f32>(scratch_word(at + 1u)) * factor;
    }
    return ExpSum(top, workgroup_add_exps(sum));
}

#if IS_TOP_K
fn asked_scale() -> Scale {
    return Scale(params.scale_mantissa, params.scale_shift);
}

fn write_log_sum_exp(row_index: u32, total: ExpSum) {
    var bits = vec2(0xFF800000u);
    if (total.top > KEY_WORST_INFINITY) {
        bits = vec2(key_float(total.top), bitcast<u32>(log(total.sum)));
    }
    log_sum_exp[params.log_sum_exp_at + 2u * row_index] = bits.x;
    log_sum_exp[params.log_sum_exp_at + 2u * row_index + 1u] = bits.y;
}
#endif
