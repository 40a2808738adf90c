// Integer keys that are larger for a value that ranks earlier. Logits are never floats here,
// because WGSL may assume that floats hold no NaN, infinity or subnormal.
//
// Padding is 0, every NaN is 1, and a number is SIGN_BIT plus or minus its magnitude's bits.

const KEY_PADDING = 0u;
const KEY_WORST_INFINITY = SIGN_BIT - INFINITY_BITS;
const KEY_MAX = SIGN_BIT | (SIGN_BIT - 1u);
const SPARE_BITS = 32u - 8u * KEY_BYTES;

// The f32 bits of an f16 magnitude. A subnormal is an exact product, and a normal f32.
fn widen_f16(magnitude: u32) -> u32 {
    let subnormal = bitcast<u32>(f32(magnitude) * 0x1p-24f);
    let rebiased = (magnitude << 13u) + select(112u << 23u, 224u << 23u, magnitude >= 0x7C00u);
    return select(rebiased, subnormal, magnitude < 0x400u);
}

// Elements' bits in the type that keys are made from, which is f32 where logits are adjusted.
fn key_bits(bits: vec4<u32>) -> vec4<u32> {
    if (KEY_BYTES == ELEMENT_BYTES) {
        return bits;
    }
    var wide = bits << vec4(16u);
#if IS_F16
#unroll i 4
    wide[i] = (wide[i] & 0x80000000u) | widen_f16(bits[i] & 0x7FFFu);
#endunroll
#endif
    return wide;
}

// `flip` is SIGN_BIT to rank the smallest first, and otherwise 0.
fn keys_of(bits: vec4<u32>, flip: u32) -> vec4<u32> {
    let flipped = bits ^ vec4(flip);
    // Read as a signed integer, a negative float's bits are minus its key.
    let whole = (bitcast<vec4<i32>>(flipped) << vec4(SPARE_BITS)) >> vec4(SPARE_BITS);
    let key = bitcast<vec4<u32>>(abs(whole)) | (~flipped & vec4(SIGN_BIT));
    return select(key, vec4(KEY_NAN), key - KEY_WORST_INFINITY > vec4(2u * INFINITY_BITS));
}

// The f32 bits of an unflipped key's magnitude.
fn key_magnitude(key: u32) -> u32 {
    let magnitude = bitcast<u32>(abs(bitcast<i32>(key - SIGN_BIT)));
    if (KEY_BYTES == 4u) {
        return magnitude;
    }
    return select(magnitude << 16u, widen_f16(magnitude), IS_F16 == 1u);
}

fn key_sign(key: u32) -> u32 {
    return (key - SIGN_BIT) & 0x80000000u;
}

// The f32 bits of an unflipped key's value.
fn key_float(key: u32) -> u32 {
    return key_sign(key) | key_magnitude(key);
}
