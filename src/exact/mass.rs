//! A token's probability relative to the best token's, and the bars that filters set on it.

use super::fixed::{FRACTION_BITS, negative_log2, split};

/// The best token weighs 2⁴⁰. With 32 bits, a flat tail of a million tokens would be off by 1e-4.
pub(crate) const MASS_BITS: u32 = 40;

/// 2⁻ᵗ on [0, 1] is 1 − t/2 − t(1 − t) × q(−t). These are q's coefficients, highest power first,
/// with 18 fraction bits. The fit is exact at both ends, and within a relative 2.5e-6 as evaluated.
pub(crate) const EXP2: [i32; 4] = [244, 2163, 12331, 50632];

/// 2^(40 − distance), rounded down. Products are kept to 32 bits for speed: top-p weighs every token.
#[inline]
pub fn mass(distance: u32) -> u64 {
    scaled_mass(mass_mantissa(distance), distance)
}

/// The part of a mass that takes only 32-bit arithmetic.
#[inline]
pub(crate) fn mass_mantissa(distance: u32) -> u32 {
    let fraction = distance & 0xFF_FFFF;
    let short = fraction >> 7;
    let arch = (short * (short ^ 0x1_FFFF) + 0xFFFF) >> 16;
    let depth = EXP2.iter().fold(0, |sum, &term| term as u32 - ((sum * short) >> 17));
    (1 << FRACTION_BITS) - (fraction >> 1) - ((arch * depth) >> 12)
}

#[inline]
pub(crate) fn scaled_mass(mantissa: u32, distance: u32) -> u64 {
    (u64::from(mantissa) << (MASS_BITS - FRACTION_BITS)) >> (distance >> FRACTION_BITS).min(63)
}

/// A token's mass times its distance, in the mass's units.
pub(crate) fn weighted_mass(distance: u32) -> u64 {
    let product = u64::from(mass_mantissa(distance)) * u64::from(distance);
    product >> (8 + (distance >> FRACTION_BITS)).min(63)
}

/// Top-p as a 32-bit fraction, or `None` when it is off.
pub(crate) fn top_p_fraction(top_p: f32) -> Option<u32> {
    (top_p < 1.0).then(|| (f64::from(top_p) * 4_294_967_296.0).ceil() as u32)
}

/// The running mass at which a token crosses top-p: p of the total, or just past that where the
/// crossing token is dropped. At least 1, so that some token crosses.
pub(crate) fn top_p_goal(total: u64, fraction: u32, drops_crossing: bool) -> u64 {
    let share = u128::from(total) * u128::from(fraction) + u128::from(drops_crossing);
    (share.div_ceil(1 << 32) as u64).max(1)
}

/// The largest distance that min-p keeps. No distance is larger than the value for 0.
pub fn min_p_distance(min_p: f32) -> u32 {
    if min_p == 0.0 {
        return u32::MAX;
    }
    let (mantissa, exponent) = split(min_p);
    let distance =
        i64::from(negative_log2(mantissa)) + (i64::from(118 - exponent) << FRACTION_BITS);
    distance.max(0) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mass_follows_exp2() {
        assert_eq!(mass(0), 1 << 40);
        assert!((41 << 24..=u32::MAX).step_by(9973).all(|far| mass(far) == 0));
        assert_eq!(mass(u32::MAX), 0);
        for distance in (0..42 << 24).step_by(1009) {
            let exact = (40.0 - f64::from(distance) / 2f64.powi(24)).exp2();
            assert!((mass(distance) as f64 - exact).abs() <= 1.0 + exact * 2.5e-6, "{distance}");
            assert!(mass(distance) <= 1 << 40);
        }
    }

    #[test]
    fn min_p_distance_follows_log2() {
        assert_eq!(min_p_distance(1.0), 0);
        for min_p in [1e-45, 1e-38, 1e-10, 0.001, 0.05, 0.5, 0.999_999_9_f32] {
            let error = f64::from(min_p_distance(min_p)) / 2f64.powi(24) + f64::from(min_p).log2();
            assert!(error.abs() < 1e-6, "{min_p}: {error}");
        }
    }
}
