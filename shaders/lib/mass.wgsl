// Probability relative to the best token's 2⁴⁰: the twin of `src/exact/mass.rs`.

#import fixed

fn mass_at(distance: u32) -> Wide {
    let power = (40u << 24u) - min(distance, 40u << 24u);
    var mantissa = EXP2[0];
#unroll i 4
    mantissa = times_fraction(mantissa, power & 0xFFFFFFu) + EXP2[i + 1u];
#endunroll
    let widened = Wide(u32(mantissa) << 13u, u32(mantissa) >> 19u);
    return select(wide_shift_right(widened, 40u - (power >> 24u)), Wide(0u), distance > 40u << 24u);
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
