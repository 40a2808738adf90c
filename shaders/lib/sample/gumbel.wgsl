// Gumbel noise from Threefry-4x32 with 13 rounds: the twin of `src/exact/gumbel.rs`.

#import base/fixed

struct Noise {
    seed: Wide,
    stream: u32,
    position: u32,
}

const ROTATIONS = array(
    vec2(10u, 26u), vec2(11u, 21u), vec2(13u, 27u), vec2(23u, 5u),
    vec2(6u, 20u), vec2(17u, 11u), vec2(25u, 10u), vec2(18u, 20u),
);

// Sixteen bits for each token of an octet: the high halves of their words, or with 1 the low.
fn noise_halves(noise: Noise, octet: u32, which: u32) -> vec4<u32> {
    let parity = 0x1BD11BDAu ^ noise.seed.x ^ noise.seed.y ^ noise.stream;
    let schedule = array(noise.seed.x, noise.seed.y, noise.stream, 0u, parity);
    var x = vec4(octet, noise.position, 0u, which);
#unroll round 13
    const turn = round / 4u;
    if (round % 4u == 0u) {
        x += vec4(
            schedule[turn],
            schedule[(turn + 1u) % 5u],
            schedule[(turn + 2u) % 5u],
            schedule[(turn + 3u) % 5u] + turn,
        );
    }
    let others = select(x.wy, x.yw, round % 2u == 0u);
    let sums = x.xz + others;
    const rotation = ROTATIONS[round % 8u];
    let mixed = ((others << rotation) | (others >> (32u - rotation))) ^ sums;
    let placed = select(mixed.yx, mixed, round % 2u == 0u);
    x = vec4(sums.x, placed.x, sums.y, placed.y);
#endunroll
    return x;
}

fn half_of(halves: vec4<u32>, token: u32) -> u32 {
    let pair = select(halves.xy, halves.zw, (token & 4u) != 0u);
    return (select(pair.x, pair.y, (token & 2u) != 0u) >> (token % 2u * 16u)) & 0xFFFFu;
}

fn joined_halves(high: vec4<u32>, low: vec4<u32>, token: u32) -> u32 {
    return (half_of(high, token) << 16u) | half_of(low, token);
}

fn noise_word(noise: Noise, token: u32) -> u32 {
    let octet = token / 8u;
    return joined_halves(noise_halves(noise, octet, 0u), noise_halves(noise, octet, 1u), token);
}

fn gumbel(word: u32) -> u32 {
    let small = word < 0x80000000u;
    let odd = (select(~word, word, small) << 1u) | 1u;
    let zeros = countLeadingZeros(odd);
    let normal = odd << zeros;
    // Both cases share one polynomial.
    let fraction = select(~normal, word, small) >> 7u;
    let product = u32(times_fraction(log_ratio(fraction), select(fraction, normal >> 8u, small)));
    let inner = select(((zeros + 1u) << 24u) + (product >> 4u), product, small);
    return negative_log2(inner) + select(0u, (zeros + 4u) << 24u, small) - (2u << 24u);
}

fn most_gumbel(high_half: u32) -> u32 {
    return select(countLeadingZeros(high_half) - 9u, 39u, high_half == 0u) << 24u;
}
