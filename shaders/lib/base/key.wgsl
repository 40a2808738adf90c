// Integer keys that are larger for a value that ranks earlier. Logits are never floats here,
// because WGSL may assume that floats hold no NaN, infinity or subnormal.
//
// Padding is 0, a number is SIGN_BIT plus or minus its magnitude's bits, and every NaN is just
// below the numbers.

const KEY_PADDING = 0u;
const KEY_WORST_INFINITY = SIGN_BIT - INFINITY_BITS;
const KEY_NAN = KEY_WORST_INFINITY - 1u;
const KEY_MAX = SIGN_BIT | (SIGN_BIT - 1u);
const SPARE_BITS = 32u - 8u * KEY_BYTES;

#if SMALLEST
const FLIP = SIGN_BIT;
#else
const FLIP = 0u;
#endif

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

fn keys_of(bits: vec4<u32>) -> vec4<u32> {
    let whole = (bits ^ vec4(FLIP)) << vec4(SPARE_BITS);
    // Read as a signed integer, a negative float's bits are minus its key.
    let key = bitcast<vec4<u32>>(abs(bitcast<vec4<i32>>(whole))) | (~whole & vec4(0x80000000u));
    // With the best infinity lifted to the word's end, the NaNs above it wrap round to the others.
    const LIFT = (KEY_WORST_INFINITY << SPARE_BITS) - 1u;
    return (max(key + LIFT, vec4((KEY_NAN << SPARE_BITS) + LIFT)) - LIFT) >> vec4(SPARE_BITS);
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

// Eight keys from a multiple of eight.
alias Octet = array<vec4<u32>, 2>;

// A chunk is the 32 values that one maximum, or one word of a mask, stands for.
const CHUNK_OCTETS = 4u;

fn octet_max(keys: Octet) -> u32 {
    let four = max(keys[0], keys[1]);
    return max(max(four.x, four.y), max(four.z, four.w));
}

fn octet_min(keys: Octet) -> u32 {
    let four = min(keys[0], keys[1]);
    return min(min(four.x, four.y), min(four.z, four.w));
}

fn octet_has_nan(keys: Octet) -> bool {
    return any((keys[0] == vec4(KEY_NAN)) | (keys[1] == vec4(KEY_NAN)));
}
