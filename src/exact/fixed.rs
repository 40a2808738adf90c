//! Fixed-point products and logarithms that need only 32-bit multiplies.

pub(crate) const FRACTION_BITS: u32 = 24;

/// −log2(1 − t/2) / (t/2) on [0, 1], highest power first, with 27 fraction bits.
/// A minimax fit, within a relative 1.5e-7.
pub(crate) const LOG_RATIO: [i32; 8] =
    [1792540, -3272272, 4752747, 460085, 6589669, 16065074, 48412351, 193635222];

/// `value × fraction / 2²⁴`, less the product of the low limbs. Needs |value| < 2³⁰.
pub(crate) fn times_fraction(value: i32, fraction: u32) -> i32 {
    let (high, low) = (value >> 12, value & 0xFFF);
    let (fraction_high, fraction_low) = ((fraction >> 12) as i32, (fraction & 0xFFF) as i32);
    high * fraction_high + ((high * fraction_low + low * fraction_high) >> 12)
}

/// Horner's rule at a 24-bit fraction.
pub(crate) fn polynomial(coefficients: &[i32], fraction: u32) -> i32 {
    coefficients.iter().fold(0, |sum, coefficient| times_fraction(sum, fraction) + coefficient)
}

/// −log2(value / 2³²) for a value above 0.
pub(crate) fn negative_log2(value: u32) -> u32 {
    let zeros = value.leading_zeros();
    let gap = !(value << zeros) >> 7;
    (zeros << FRACTION_BITS) + (times_fraction(polynomial(&LOG_RATIO, gap), gap) as u32 >> 4)
}

/// A float's magnitude as `mantissa × 2^(exponent − 150)`.
#[inline]
pub(crate) fn split(value: f32) -> (u32, i32) {
    let magnitude = value.to_bits() & 0x7FFF_FFFF;
    let exponent = (magnitude >> 23).max(1);
    (magnitude - ((exponent - 1) << 23), exponent as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn negative_log2_is_within_a_millionth() {
        let powers = (0..32).flat_map(|bit| [1 << bit, (1 << bit) + 1, u32::MAX >> bit]);
        for value in powers.chain((1..=u32::MAX).step_by(9973)) {
            let found = f64::from(negative_log2(value)) / f64::from(1 << FRACTION_BITS);
            let error = found - (32.0 - f64::from(value).log2());
            assert!(error.abs() < 1e-6, "{value}: {error}");
        }
    }
}
