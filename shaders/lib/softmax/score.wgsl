// A logit over the temperature: the twin of `src/exact/score.rs`. Scores here have 2⁶³ added, so
// that they compare as unsigned.

#import base/float
#import base/key

struct Scale {
    mantissa: u32,
    shift: u32,
}

const UNIT_SCALE = Scale(UNIT_SCALE_MANTISSA, UNIT_SCALE_SHIFT);

// As `Scale::new`. The division takes a byte at a time.
fn scale_of(temperature: u32) -> Scale {
    let divisor = unpack(temperature);
    let mantissa = max(divisor.mantissa, 1u);
    var rest = Wide(0x5C17F0BBu, 0xB8AA3B29u);
    var remainder = 0u;
    for (var step = 0u; step < 8u; step++) {
        let part = (remainder << 8u) | (rest.y >> 24u);
        rest = Wide((rest.x << 8u) | (part / mantissa), (rest.y << 8u) | (rest.x >> 24u));
        remainder = part % mantissa;
    }
    let dropped = 32u - countLeadingZeros(rest.y);
    return Scale(wide_shift_right(rest, dropped).x, 41u + u32(divisor.exponent) - dropped);
}

fn is_scale(scale: Scale) -> bool {
    return (scale.mantissa >= 0x80000000u)
        & (scale.shift - MIN_SCALE_SHIFT <= MAX_SCALE_SHIFT - MIN_SCALE_SHIFT);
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

// Gives distances below the best logit from the low words of scores alone, for weighing a whole
// row. They are exact up to 48 units, which is past all mass. A further one is sure to be over 47.
struct MaxScore {
    scale: Scale,
    low_word: u32,
    // The signed magnitude from which the low words are under 256 units apart.
    lowest: i32,
}

fn signed_magnitude(key: u32) -> i32 {
    if (KEY_BYTES == 4u) {
        return bitcast<i32>(key - SIGN_BIT);
    }
    return bitcast<i32>(select(key_magnitude(key), 0u - key_magnitude(key), key < SIGN_BIT));
}

fn low_score(scale: Scale, key: u32) -> u32 {
    let size = scaled_magnitude(scale, key_magnitude(key)).x;
    return size * bitcast<u32>((signed_magnitude(key) >> 31u) | 1);
}

// For a best key above −inf. The logits' gap here is 48 to 96 units. Rounding at most doubles it,
// and skips no float within it.
fn max_score(scale: Scale, top: u32) -> MaxScore {
    let exponent = i32(scale.shift) - 27;
    let subnormal = 0xC00000u >> u32(clamp(1 - exponent, 0, 31));
    let gap = select((u32(exponent) << 23u) | 0x400000u, subnormal, exponent < 1);
    var lowest = float_subtract(key_float(top), gap);
    lowest = select(lowest, FLOAT_SIGN | (FLOAT_INFINITY - 1u), exponent > 254);
    lowest = select(lowest, key_float(top), is_beyond_noise(scale, key_magnitude(top)));
    let size = i32(lowest & ~FLOAT_SIGN);
    return MaxScore(scale, low_score(scale, top), select(size, -size, lowest >= FLOAT_SIGN));
}

fn near_distance(best: MaxScore, key: u32) -> u32 {
    let is_near = signed_magnitude(key) >= best.lowest;
    return select(0xFFFFFFFFu, best.low_word - low_score(best.scale, key), is_near);
}
