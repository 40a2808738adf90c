//! Between integers and floats, for what a sampler works out once a row. Kernels do the same on bits.

use super::fixed::{FRACTION_BITS, negative_log2};
use super::mass::mass_mantissa;

/// One log2 unit.
pub(crate) const ONE: u32 = 1 << FRACTION_BITS;

#[inline]
pub(crate) fn saturated(value: f32) -> f32 {
    value.clamp(f32::MIN, f32::MAX)
}

/// `value × 2^exponent`, rounded once.
pub(crate) fn scaled_float(value: u64, exponent: i32) -> f32 {
    let dropped = 33_u32.saturating_sub(value.leading_zeros());
    let sticky = value >> dropped | u64::from(value.trailing_zeros() < dropped);
    let power = f64::from_bits(((1023 + exponent + dropped as i32) as u64) << 52);
    saturated((sticky as f64 * power) as f32)
}

/// With 24 fraction bits, rounded down and clamped.
pub(crate) fn fixed(value: f32) -> u32 {
    (value * ONE as f32) as u32
}

/// For a value above 0.
pub(crate) fn fixed_log2(value: u64) -> u32 {
    let zeros = value.leading_zeros();
    ((64 - zeros) * ONE).saturating_sub(negative_log2((value << zeros >> 32) as u32))
}

/// 2^(exponent − distance).
pub(crate) fn float_exp2(exponent: i32, distance: u32) -> f32 {
    scaled_float(mass_mantissa(distance).into(), exponent - 24 - (distance / ONE) as i32)
}

#[test]
fn each_follows_its_formula() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100_000 {
        let value = (rng.u64(..1 << 63) >> rng.u32(..63)).max(1);
        assert_eq!(scaled_float(value, -3), value as f32 / 8.0);
        let log = f64::from(fixed_log2(value)) / f64::from(ONE);
        assert!((log - (value as f64).log2()).abs() < 1e-6, "{value}");
        let distance = rng.u32(..100 * ONE);
        let exact = (9.0 - f64::from(distance) / f64::from(ONE)).exp2();
        assert!((f64::from(float_exp2(9, distance)) / exact - 1.0).abs() < 3e-6, "{distance}");
    }
}
