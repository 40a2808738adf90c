// An f32 as the sum of two f16s, which keep 21 of its bits. A matrix is then two planes, or one if its
// values are as narrow or may be rounded.
//
// An f16 has little range, so runs of values fall into bands by their largest. A product takes one
// band of each side, scaled to below 2^15, with zeros for all else. A real model's weights and hidden
// states lie in their home bands, so one product is all that it needs.

struct Bands {
    // The home band ends at 2^top.
    top: i32,
    binades: u32,
    // The lowest band also takes all that is smaller.
    lowest: u32,
}

const HOME = 8u;
const HIDDEN_BANDS = Bands(10, 16u, 1u);
#if FLOAT_WEIGHTS
const WEIGHT_BANDS = Bands(4, 19u, 2u);
#else
// Such a weight is a multiple of 2^−24, so the home band is exact for the smallest.
const WEIGHT_BANDS = Bands(8, 16u, HOME);
#endif

fn largest_of(a: vec4<f32>, b: vec4<f32>) -> f32 {
    let quad = max(abs(a), abs(b));
    return max(max(quad.x, quad.y), max(quad.z, quad.w));
}

// From 0 to 15. Zeros add nothing, and count as at home.
fn band_of(bands: Bands, largest: f32) -> u32 {
    let exponent = (bitcast<u32>(largest) >> 23u) & 0xFFu;
    let band = (exponent + (HOME + 1u) * bands.binades - u32(127 + bands.top)) / bands.binades;
    return select(clamp(band, bands.lowest, 15u), HOME, bands.lowest < HOME && exponent == 0u);
}

// The power of two that a band is scaled by.
fn gain_of(bands: Bands, band: u32) -> i32 {
    return 15 - bands.top + (i32(HOME) - i32(band)) * i32(bands.binades);
}

fn power_of_two(exponent: i32) -> f32 {
    return bitcast<f32>(u32(clamp(exponent, -126, 127) + 127) << 23u);
}

// The high plane's quad, and the low one's.
fn planes_of(quad: vec4<f32>, planes: u32) -> array<vec4<f16>, 2> {
    let high = bitcast<vec4<f32>>(bitcast<vec4<u32>>(quad) & vec4(0xFFFFE000u));
    return array(vec4<f16>(select(quad, high, planes == 2u)), vec4<f16>(quad - high));
}
