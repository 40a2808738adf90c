// A logit over the temperature: the twin of `src/exact/score.rs`. Scores here have 2⁶³ added, so
// that they compare as unsigned.

#import key
#import fixed

struct Scale {
    mantissa: u32,
    shift: u32,
}

// Whether so large a logit is scored by its bits alone.
fn is_beyond_noise(scale: Scale, magnitude: u32) -> bool {
    return scale.shift <= max(magnitude >> 23u, 1u) || magnitude >= 0x7F800000u;
}

fn score_of(scale: Scale, key: u32) -> Wide {
    let magnitude = key_magnitude(key);
    let exponent = max(magnitude >> 23u, 1u);
    let product = wide_multiply((magnitude - ((exponent - 1u) << 23u)) << 2u, scale.mantissa);
    let scaled = wide_shift_right(product, min(scale.shift - exponent, 63u));
    let size = select(scaled, Wide(0u, magnitude), is_beyond_noise(scale, magnitude));
    let zero = Wide(0u, 0x80000000u);
    return select(zero + size, wide_subtract(zero, size), key < SIGN_BIT);
}

fn distance_below(top: Wide, score: Wide) -> u32 {
    let gap = wide_subtract(top, score);
    return select(0xFFFFFFFFu, gap.x, gap.y == 0u);
}
