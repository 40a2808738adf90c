//! The integer arithmetic that decides tokens.
//!
//! Drivers disagree on `exp`, `log`, division and summation order, so none of those decides a
//! token. Each file here has twins of the same name in `shaders/lib/` and `hip/lib/`, which give
//! the same bits.
//! Scores, distances and noise are in log2 units, with 24 fraction bits.

#[cfg(test)]
pub(crate) mod cases;
pub(crate) mod fixed;
pub(crate) mod mass;
pub(crate) mod noise;
pub(crate) mod score;

/// A wrong low bit changes too few tokens for the conformance list to notice.
#[cfg(feature = "cli")]
#[test]
fn every_bit_is_the_oracles() {
    use crate::conformance::oracle::arithmetic as oracle;
    let mut rng = fastrand::Rng::with_seed(0);
    for case in 0..1 << 20 {
        let [stream, position, token, bits] = [(); 4].map(|()| rng.u32(..));
        let (seed, bits) = (rng.u64(..), bits >> (case % 32));
        let word = noise::Noise { seed, stream, position }.word(token);
        assert_eq!(word, oracle::word(seed, stream, position, token), "case {case}");
        for word in [bits, !bits] {
            assert_eq!(i64::from(noise::gumbel(word)), oracle::gumbel(word), "{word}");
        }
        assert_eq!(mass::mass(bits), oracle::mass(bits.into()), "{bits}");
        let min_p = f32::from_bits(rng.u32(1..=1_f32.to_bits()));
        assert_eq!(u64::from(mass::min_p_reach(min_p)), oracle::min_p_distance(min_p), "{min_p}");
        let temperature = f32::from_bits(rng.u32(1..=f32::MAX.to_bits()));
        let (scale, score) = (score::Scale::new(temperature), oracle::scores(temperature));
        let size = f32::from_bits(rng.u32(..=f32::MAX.to_bits()));
        for logit in [size, -size, 0.0, f32::INFINITY] {
            assert_eq!(scale.score(logit), score(logit), "{logit} at {temperature}");
        }
    }
}
