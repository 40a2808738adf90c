// Scores as floats, which bound what the exact integers would give and never pick a token.
//
// Logits are clamped to ±2⁶⁰, and a usable scale lies from 2⁻⁵⁰ to 2⁶¹. So nothing overflows, no
// subnormal matters, and beside a best logit under 2⁵⁹ in size, a clamped one has no mass.

#import softmax/score

const FLOAT_LIMIT = (127u + 60u) << 23u;

// log2(e) / T to a relative 2⁻²³, or 0 if it is out of range.
fn float_scale(scale: Scale) -> f32 {
    let biased = 286u - scale.shift;
    let bits = (biased << 23u) | ((scale.mantissa >> 8u) & 0x7FFFFFu);
    return bitcast<f32>(select(0u, bits, biased - 77u <= 110u));
}

fn floats_serve(scale: Scale, top: u32) -> bool {
    return (float_scale(scale) != 0.0) & (key_magnitude(top) < FLOAT_LIMIT - (1u << 23u));
}

// Padding, NaN and −inf are all the lowest.
fn clamped_logit(key: u32) -> f32 {
    return bitcast<f32>(key_sign(key) | min(key_magnitude(key), FLOAT_LIMIT));
}

// The same, from the bits of a number at the top of a word.
fn clamped_number(bits: u32) -> f32 {
    if ((KEY_BYTES == 2u) & (IS_F16 == 1u)) {
        let magnitude = min(widen_f16((bits >> 16u) & 0x7FFFu), FLOAT_LIMIT);
        return bitcast<f32>((bits & FLOAT_SIGN) | magnitude);
    }
    let below = bitcast<u32>(min(bitcast<i32>(bits), i32(FLOAT_LIMIT)));
    return bitcast<f32>(min(below, FLOAT_SIGN | FLOAT_LIMIT));
}

// The `min` stops a compiler from scaling the two logits before it subtracts them.
fn float_mass(scale: f32, top_logit: f32, logit: f32) -> f32 {
    return exp2(min(logit - top_logit, 0.0) * scale);
}

// Integers that order as finite floats do, and are all above 0.
fn ordered_bits(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    return bits ^ (bitcast<u32>(bitcast<i32>(bits) >> 31u) | FLOAT_SIGN);
}

fn ordered_float(ordered: u32) -> f32 {
    return bitcast<f32>(select(~ordered, ordered ^ FLOAT_SIGN, ordered >= FLOAT_SIGN));
}
