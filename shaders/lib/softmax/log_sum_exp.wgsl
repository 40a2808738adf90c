// Sums of exponentials. Distances are the sampler's integers, so no temperature or logit
// overflows. Only the sum is a float, and it decides no token.

#import softmax/score
#import workgroup/reduce_scan

fn relative_weight(scale: Scale, top_score: Wide, key: u32) -> f32 {
    let distance = min(distance_below(top_score, score_of(scale, key)), 100u << 24u);
    return select(0.0, exp2(f32(distance) * -0x1p-24f), key > KEY_WORST_INFINITY);
}

// Whole parts and fractions are summed as integers. 256 threads of 23 bits fit a word.
fn workgroup_add_weights(weight: f32) -> f32 {
    let whole = workgroup_add(u32(weight));
    return f32(whole) + f32(workgroup_add(u32(fract(weight) * 0x1p23f + 0.5))) * 0x1p-23f;
}

// A sum of weights, relative to that of its best key.
struct Weights {
    top: u32,
    sum: f32,
}

// Merges `count` pairs of (best key, sum), which lie `spacing` words apart in scratch.
fn merge_weights(scale: Scale, first_word: u32, spacing: u32, count: u32) -> Weights {
    var top = KEY_PADDING;
    for (var part = thread; part < count; part += THREADS) {
        top = max(top, scratch_word(first_word + part * spacing));
    }
    top = workgroup_max(top);
    var sum = 0.0;
    for (var part = thread; part < count; part += THREADS) {
        let at = first_word + part * spacing;
        let weight = relative_weight(scale, score_of(scale, top), scratch_word(at));
        sum += bitcast<f32>(scratch_word(at + 1u)) * weight;
    }
    return Weights(top, workgroup_add_weights(sum));
}
