// Sums of exponentials, in parts that are rescaled as they merge. Distances are the sampler's
// integers, so no temperature or logit overflows. Only the sum is a float, and it decides no token.

#import base/scratch
#import workgroup/reduce_scan
#if OCTETS
#import load/tile
#endif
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

#if OCTETS
fn tile_exp_sum(scale: Scale, keys: TileKeys, top: u32) -> ExpSum {
    let top_score = score_of(scale, top);
    var sum = 0.0;
#unroll step OCTETS
#unroll i 8
    sum += relative_exp(scale, top_score, keys[step][i / 4u][i % 4u]);
#endunroll
#endunroll
    return ExpSum(top, workgroup_add_exps(sum));
}
#endif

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

// (logit − best) / T − ln(sum), in bits, so that it is right for floats of any size.
fn log_prob(key: u32, total: ExpSum, temperature: u32) -> u32 {
    let log_sum = bitcast<u32>(log(total.sum));
    let ends = vec2(key_float(key), key_float(total.top));
    if (key == total.top) {
        return float_subtract(0u, select(log_sum, 0u, total.sum <= 1.0));
    }
    if (!is_finite(ends.y)) {
        return FLOAT_SIGN | FLOAT_INFINITY;
    }
    // Where the gap would saturate, it is taken by halves.
    let is_huge = max(ends.x << 1u, ends.y << 1u) >= 0xFD000000u;
    let down = FLOAT_ONE - (u32(is_huge) << 23u);
    var gap = float_subtract(ends.x, ends.y);
    if (is_huge | (temperature != FLOAT_ONE)) {
        gap = float_subtract(float_multiply(ends.x, down), float_multiply(ends.y, down));
        gap = float_multiply(float_divide(gap, temperature), 2u * FLOAT_ONE - down);
    }
    return float_subtract(gap, log_sum);
}

fn asked_scale() -> Scale {
    return Scale(params.scale_mantissa, params.scale_shift);
}

#if HAS_LOG_SUM_EXP
fn write_log_sum_exp(row_index: u32, total: ExpSum) {
    var bits = vec2(0xFF800000u);
    if (total.top > KEY_WORST_INFINITY) {
        bits = vec2(key_float(total.top), bitcast<u32>(log(total.sum)));
    }
    log_sum_exp[params.log_sum_exp_at + 2u * row_index] = bits.x;
    log_sum_exp[params.log_sum_exp_at + 2u * row_index + 1u] = bits.y;
}
#endif
