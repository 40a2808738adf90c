// Distances below the best logit from the low words of scores alone, for weighing a whole row.
// They are exact up to 48 units, which is past all mass. A further one is only sure to be over 47.

#import softmax/score
#import base/float

struct Ruler {
    scale: Scale,
    top: u32,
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
fn open_ruler(scale: Scale, top: u32) -> Ruler {
    let exponent = i32(scale.shift) - 27;
    let subnormal = 0xC00000u >> u32(clamp(1 - exponent, 0, 31));
    let gap = select((u32(exponent) << 23u) | 0x400000u, subnormal, exponent < 1);
    var lowest = float_subtract(key_float(top), gap);
    lowest = select(lowest, FLOAT_SIGN | (FLOAT_INFINITY - 1u), exponent > 254);
    lowest = select(lowest, key_float(top), is_beyond_noise(scale, key_magnitude(top)));
    let magnitude = i32(lowest & ~FLOAT_SIGN);
    return Ruler(scale, low_score(scale, top), select(magnitude, -magnitude, lowest >= FLOAT_SIGN));
}

fn near_distance(ruler: Ruler, key: u32) -> u32 {
    let is_near = signed_magnitude(key) >= ruler.lowest;
    return select(0xFFFFFFFFu, ruler.top - low_score(ruler.scale, key), is_near);
}
