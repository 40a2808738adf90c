// A logit over the temperature: the twin of `src/exact/score.rs`. Scores here have 2⁶³ added, so
// that they compare as unsigned.

#import base/key
#import base/fixed

struct Scale {
    mantissa: u32,
    shift: u32,
}

// Whether so large a logit is scored by its bits alone.
fn is_beyond_noise(scale: Scale, magnitude: u32) -> bool {
    return scale.shift <= max(magnitude >> 23u, 1u) || magnitude >= 0x7F800000u;
}

// The size of a score that is not beyond noise.
fn scaled_magnitude(scale: Scale, magnitude: u32) -> Wide {
    let exponent = max(magnitude >> 23u, 1u);
    let mantissa = magnitude - ((exponent - 1u) << 23u);
    // A byte of the scale at a time, so that each product fits a word.
    var upper = 0u;
#unroll byte 4
    upper = (upper >> 8u) + mantissa * ((scale.mantissa >> (8u * byte)) & 0xFFu);
#endunroll
    let product = Wide(mantissa * (scale.mantissa << 2u), upper >> 6u);
    return wide_shift_right(product, min(scale.shift - exponent, 63u));
}

fn score_of(scale: Scale, key: u32) -> Wide {
    let magnitude = key_magnitude(key);
    let scaled = scaled_magnitude(scale, magnitude);
    let size = select(scaled, Wide(0u, magnitude), is_beyond_noise(scale, magnitude));
    let zero = Wide(0u, 0x80000000u);
    return select(zero + size, wide_subtract(zero, size), key < SIGN_BIT);
}

fn distance_below(top: Wide, score: Wide) -> u32 {
    let gap = wide_subtract(top, score);
    return select(0xFFFFFFFFu, gap.x, gap.y == 0u);
}
