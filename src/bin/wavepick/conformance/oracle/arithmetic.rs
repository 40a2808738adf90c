//! Scores, masses and noise as `docs/kernels.md` defines them, in integers too wide to overflow.
//! The coefficients and the places where a value is rounded down are part of the definition.

/// One log2 unit.
pub const ONE: i64 = 1 << 24;

/// A magnitude as `mantissa / 2³¹ × 2^exponent`, with the mantissa from 2³¹ to below 2³².
fn parts(value: f32) -> (i64, i64) {
    let bits = f64::from(value.abs()).to_bits() as i64;
    ((1 << 31) + bits % (1 << 52) / (1 << 21), bits / (1 << 52) - 1023)
}

/// logit × log2(e) / T, rounded towards 0. The factor is cut to 32 bits first.
pub fn scores(temperature: f32) -> impl Fn(f32) -> i64 {
    scores_times(temperature, 0)
}

/// The same, doubled so many times.
pub fn scores_times(temperature: f32, doublings: i64) -> impl Fn(f32) -> i64 {
    /// With 63 fraction bits.
    const LOG2_E: i128 = 13_306_513_097_844_322_491;
    let (divisor, divisor_exponent) = parts(temperature);
    let (mut factor, mut factor_exponent) =
        (LOG2_E / i128::from(divisor), doublings - 1 - divisor_exponent);
    while factor >= 1 << 32 {
        (factor, factor_exponent) = (factor / 2, factor_exponent + 1);
    }
    move |logit| {
        let (mantissa, exponent) = parts(logit);
        let size = match exponent + factor_exponent {
            // So far out, only the order matters.
            32.. => i64::from(logit.abs().to_bits()) << 32,
            power => ((i128::from(mantissa) * factor) >> (62 - 24 - power).min(127)) as i64,
        };
        if logit < 0.0 { -size } else { size }
    }
}

/// 2^(40 − distance), with 2⁻ᵗ as 1 − t/2 − t(1 − t) × q(−t).
pub fn mass(distance: u64) -> u64 {
    let (whole, t) = (distance / ONE as u64, distance % ONE as u64);
    let (short, short_one) = (t / 128, 1 << 17);
    let times_t = |value: u64| value * short / short_one;
    let q = 50_632 - times_t(12_331 - times_t(2163 - times_t(244)));
    let arch = (short * (short_one - 1 - short)).div_ceil(1 << 16);
    let power = ONE as u64 - t / 2 - arch * q / (1 << 12);
    if whole > 40 { 0 } else { (power << 16) >> whole }
}

/// The largest distance that min-p keeps.
pub fn min_p_distance(min_p: f32) -> u64 {
    let (mantissa, exponent) = parts(min_p);
    if min_p == 0.0 { u64::MAX } else { minus_log2(mantissa, 31 - exponent).max(0) as u64 }
}

/// 6 − log2(−log2(1 − u)), for u = (word + ½) / 2³².
pub fn gumbel(word: u32) -> i64 {
    // With 33 fraction bits.
    let u = 2 * i64::from(word) + 1;
    let (inner, fraction_bits) = if u < 1 << 32 {
        let length = i64::from(u.ilog2()) + 1;
        (times(log_ratio(u / 256), (u * ONE) >> length), 27 + 33 - length)
    } else {
        (minus_log2((1 << 33) - u, 33), 24)
    };
    6 * ONE + minus_log2(inner, fraction_bits)
}

/// −log2(value / 2^fraction_bits).
pub fn minus_log2(value: i64, fraction_bits: i64) -> i64 {
    let length = i64::from(value.ilog2()) + 1;
    // The value is about (1 − t/2) × 2^length.
    let t = 2 * ONE - 1 - ((2 * ONE * value) >> length);
    (fraction_bits - length) * ONE + times(log_ratio(t), t) / 16
}

/// −log2(1 − t/2) / (t/2), with 27 fraction bits.
fn log_ratio(t: i64) -> i64 {
    let terms =
        [193_635_222, 48_412_351, 16_065_074, 6_589_669, 460_085, 4_752_747, -3_272_272, 1_792_540];
    terms.iter().rfold(0, |higher, term| term + times(higher, t))
}

/// The product with a 24-bit fraction leaves out that of the two low 12 bits.
pub fn times(value: i64, fraction: i64) -> i64 {
    (value * fraction - value.rem_euclid(4096) * fraction.rem_euclid(4096)).div_euclid(ONE)
}

/// A token's 32 random bits.
pub fn word(seed: u64, stream: u32, position: u32, token: u32) -> u32 {
    word_from(seed, stream, position, token, [0, 1])
}

/// The same, from these halves.
pub fn word_from(seed: u64, stream: u32, position: u32, token: u32, halves: [u32; 2]) -> u32 {
    let [high, low] = halves.map(|half| {
        let key = [seed as u32, (seed >> 32) as u32, stream, 0];
        let output = threefry(key, [token / 8, position, 0, half]);
        (output[token as usize % 8 / 2] >> (16 * (token % 2))) % 65_536
    });
    65_536 * high + low
}

/// The word for XTC's coin.
pub fn coin(seed: u64, stream: u32, position: u32) -> u32 {
    threefry([seed as u32, (seed >> 32) as u32, stream, 0], [0, position, 0, 2])[0]
}

/// The word for the coin that accepts a draft.
pub fn draft_coin(seed: u64, stream: u32, position: u32) -> u32 {
    threefry([seed as u32, (seed >> 32) as u32, stream, 0], [0, position, 0, 2])[1]
}

/// Threefry-4x32-13 in the form of Threefish: a round mixes two pairs, the words are permuted
/// between rounds, and a subkey is added before every fourth.
fn threefry([k0, k1, k2, k3]: [u32; 4], counter: [u32; 4]) -> [u32; 4] {
    const ROTATIONS: [[u32; 8]; 2] =
        [[10, 11, 13, 23, 6, 17, 25, 18], [26, 21, 27, 5, 20, 11, 10, 20]];
    let k = [k0, k1, k2, k3, 0x1BD1_1BDA ^ k0 ^ k1 ^ k2 ^ k3];
    let add_subkey = |[a, b, c, d]: [u32; 4], s: usize| {
        let add = |x: u32, i: usize| x.wrapping_add(k[(s + i) % 5]);
        [add(a, 0), add(b, 1), add(c, 2), add(d, 3).wrapping_add(s as u32)]
    };
    let mix = |x: u32, y: u32, by: u32| (x.wrapping_add(y), y.rotate_left(by) ^ x.wrapping_add(y));
    let round = |[a, b, c, d]: [u32; 4], r: usize| {
        let ((a, b), (c, d)) = (mix(a, b, ROTATIONS[0][r % 8]), mix(c, d, ROTATIONS[1][r % 8]));
        [a, b, c, d]
    };
    let mut x = counter;
    for s in 0..3 {
        x = add_subkey(x, s);
        for r in 4 * s..4 * s + 4 {
            let [a, b, c, d] = round(x, r);
            x = [a, d, c, b];
        }
    }
    round(add_subkey(x, 3), 12)
}

/// The known-answer vectors published with Random123.
#[test]
fn threefry_gives_the_published_answers() {
    assert_eq!(threefry([0; 4], [0; 4]), [0x531c7e4f, 0x39491ee5, 0x2c855a92, 0x3d6abf9a]);
    assert_eq!(threefry([!0; 4], [!0; 4]), [0xc4189358, 0x1c9cc83a, 0xd5881c67, 0x6a0a89e0]);
    let counter = [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344];
    let key = [0xa4093822, 0x299f31d0, 0x082efa98, 0xec4e6c89];
    assert_eq!(threefry(key, counter), [0x4aa71d8f, 0x734738c2, 0x431fc6a8, 0xae6debf1]);
}

/// A wrong low bit changes too few tokens for the conformance list to notice.
#[test]
fn the_library_has_every_bit() {
    use wavepick::probe::exact;
    let mut rng = fastrand::Rng::with_seed(0);
    for case in 0..1 << 20 {
        let [stream, position, token, bits] = [(); 4].map(|()| rng.u32(..));
        let (seed, bits) = (rng.u64(..), bits >> (case % 32));
        let expected = word(seed, stream, position, token);
        assert_eq!(exact::word(seed, stream, position, token), expected, "case {case}");
        for word in [bits, !bits] {
            assert_eq!(i64::from(exact::gumbel(word)), gumbel(word), "{word}");
        }
        assert_eq!(exact::mass(bits), mass(bits.into()), "{bits}");
        let min_p = f32::from_bits(rng.u32(1..=1_f32.to_bits()));
        assert_eq!(u64::from(exact::min_p_distance(min_p)), min_p_distance(min_p), "{min_p}");
        let temperature = f32::from_bits(rng.u32(1..=f32::MAX.to_bits()));
        let size = f32::from_bits(rng.u32(..=f32::MAX.to_bits()));
        for logit in [size, -size, 0.0, f32::INFINITY] {
            let expected = scores(temperature)(logit);
            assert_eq!(exact::score(logit, temperature), expected, "{logit} at {temperature}");
        }
    }
}
