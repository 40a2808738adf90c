// Between integers and floats' bits, for what a sampler works out once a row: the twin of
// `src/exact/real.rs`.

#import softmax/mass

// One log2 unit.
const ONE = 0x1000000u;

// value × 2^exponent, for a value under 2⁶³.
fn scaled_float(value: Wide, exponent: i32) -> u32 {
    let dropped = select(33u - countLeadingZeros(value.y), value.x >> 31u, value.y == 0u);
    let lost = select(value.x << ((32u - dropped) % 32u), 0u, dropped == 0u);
    let sticky = wide_shift_right(value, dropped).x | u32(lost != 0u);
    return pack(0u, sticky, 157 + exponent + i32(dropped));
}

fn float_of_fixed(value: u32) -> u32 {
    return scaled_float(Wide(value, 0u), -24);
}

// With 24 fraction bits, rounded down and clamped.
fn fixed(value: u32) -> u32 {
    let own = unpack(value);
    let up = u32(clamp(own.exponent - 126, 0, 8));
    let size = (own.mantissa << up) >> u32(clamp(126 - own.exponent, 0, 31));
    return select(select(size, NONE, own.exponent > 134), 0u, value >= FLOAT_SIGN);
}

fn saturating_subtract(a: u32, b: u32) -> u32 {
    return a - min(a, b);
}

// For a value above 0.
fn fixed_log2(value: Wide) -> u32 {
    let words = select(value, Wide(0u, value.x), value.y == 0u);
    let zeros = countLeadingZeros(words.y) % 32u;
    let bits = select(64u, 32u, value.y == 0u) - zeros;
    let normal = (words.y << zeros) | ((words.x >> 1u) >> (31u - zeros));
    return saturating_subtract(bits * ONE, negative_log2(normal));
}

// 2^(exponent − distance).
fn float_exp2(exponent: i32, distance: u32) -> u32 {
    return pack(0u, mass_mantissa(distance), 133 + exponent - i32(distance / ONE));
}
