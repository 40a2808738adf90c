// Probability relative to the best token's 2⁴⁰: the twin of `src/exact/mass.rs`.

#import base/float

// No token further than this has any mass.
const MASSLESS_BEYOND = 40u << 24u;

// 2²⁴ at a whole distance, and down to half of that before the next.
fn mass_mantissa(distance: u32) -> u32 {
    let fraction = distance & 0xFFFFFFu;
    let short = fraction >> 7u;
    let arch = (short * (short ^ 0x1FFFFu) + 0xFFFFu) >> 16u;
    var depth = u32(EXP2[0]);
    // The first two terms are small enough to join before the shift, in one multiply-add.
#unroll i 2
    depth = ((u32(EXP2[i + 1u]) << 17u) + 0x1FFFFu - depth * short) >> 17u;
#endunroll
    depth = u32(EXP2[3]) - ((depth * short) >> 17u);
    return 0x1000000u - (fraction >> 1u) - ((arch * depth) >> 12u);
}

fn mass_at(distance: u32) -> Wide {
    let mantissa = mass_mantissa(distance);
    return wide_shift_right(Wide(mantissa << 16u, mantissa >> 16u), min(distance >> 24u, 63u));
}

// A token's mass times its distance, in the mass's units.
fn weighted_mass(distance: u32) -> Wide {
    let product = wide_multiply(mass_mantissa(distance), distance);
    return wide_shift_right(product, min(8u + (distance >> 24u), 63u));
}

// For a float under 2²³, in units of the best token's mass.
fn mass_of_float(value: f32) -> Wide {
    return Wide(u32(fract(value * 0x1p8f) * 0x1p24f) << 8u, u32(value * 0x1p8f));
}

fn top_p_fraction(below_one: u32) -> u32 {
    let share = unpack(below_one);
    let down = u32(clamp(118 - share.exponent, 0, 24));
    return ((share.mantissa << u32(clamp(share.exponent - 118, 0, 8))) + (1u << down) - 1u) >> down;
}

fn min_p_distance(min_p: u32) -> u32 {
    let share = unpack(min_p);
    let distance = negative_log2(max(share.mantissa, 1u)) + (u32(127 - share.exponent) << 24u);
    return select(max(distance, 9u << 24u) - (9u << 24u), NONE, is_zero(min_p));
}

fn top_p_goal(total: Wide, fraction: u32, drops_crossing: bool) -> Wide {
    let low = wide_multiply(total.x, fraction);
    let rounded_up = Wide(low.y + u32(low.x != 0u || drops_crossing), 0u);
    let goal = wide_add(wide_multiply(total.y, fraction), rounded_up);
    return select(goal, Wide(1u, 0u), all(goal == Wide(0u)));
}

// A mass under 2⁶³ as three pieces of 21 bits, which a workgroup can sum without carries.
fn mass_pieces(mass: Wide) -> vec3<u32> {
    return vec3(mass.x, (mass.x >> 21u) | (mass.y << 11u), mass.y >> 10u) & vec3(0x1FFFFFu);
}

fn join_pieces(sums: vec3<u32>) -> Wide {
    return wide_add(Wide(sums.x, sums.z << 10u), Wide(sums.y << 21u, sums.y >> 11u));
}
