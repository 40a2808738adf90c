//! A logit over the temperature, as a 64-bit integer.

use super::fixed::split;

/// log2(e) × 2⁶³.
const LOG2_E: u64 = 0xB8AA_3B29_5C17_F0BB;

/// log2(e) / T as `mantissa × 2^(128 − shift)`, with the mantissa's top bit set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scale {
    pub mantissa: u32,
    pub shift: u32,
}

impl Scale {
    /// The scale for a finite temperature above 0.
    pub fn new(temperature: f32) -> Self {
        let (divisor, exponent) = split(temperature);
        let quotient = LOG2_E / u64::from(divisor);
        let dropped = 32 - quotient.leading_zeros();
        Self { mantissa: (quotient >> dropped) as u32, shift: (41 + exponent) as u32 - dropped }
    }

    /// The score of a logit that is not NaN. It never falls as the logit rises.
    ///
    /// From about 2³² on, the logit's own bits are the high word: neighbouring floats are then
    /// further apart than noise or min-p can reach, so only their order matters.
    #[inline]
    pub fn score(self, logit: f32) -> i64 {
        let (mantissa, exponent) = split(logit);
        let shift = self.shift as i32 - exponent;
        let magnitude = if shift <= 0 || logit.is_infinite() {
            u64::from(logit.abs().to_bits()) << 32
        } else {
            (u64::from(mantissa << 2) * u64::from(self.mantissa)) >> shift.min(63)
        } as i64;
        if logit.is_sign_negative() { -magnitude } else { magnitude }
    }

    /// The low word of a score below about 2³², with no branch. Above that it is some word.
    #[inline(always)]
    pub fn low_word(self, logit: f32) -> u32 {
        let (mantissa, exponent) = split(logit);
        let shift = (self.shift.wrapping_sub(exponent as u32)).min(63);
        let magnitude = ((u64::from(mantissa << 2) * u64::from(self.mantissa)) >> shift) as u32;
        if logit.is_sign_negative() { magnitude.wrapping_neg() } else { magnitude }
    }
}

/// How far `score` lies below `top`, saturating at 256.
pub(crate) fn distance(top: i64, score: i64) -> u32 {
    u32::try_from(top.abs_diff(score)).unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPERATURES: [f32; 9] = [1e-45, 1e-38, 1e-20, 1e-4, 0.8, 1.0, 3.0, 1e20, f32::MAX];

    #[test]
    fn score_follows_the_formula_then_only_the_order() {
        for temperature in TEMPERATURES {
            let scale = Scale::new(temperature);
            assert!(scale.mantissa >= 1 << 31);
            let mut previous = 0;
            for bits in (0..0x7F80_0000).step_by(40_009).chain([0x7F7F_FFFF, 0x7F80_0000]) {
                let logit = f32::from_bits(bits);
                let score = scale.score(logit);
                assert!(score >= previous && scale.score(-logit) == -score);
                previous = score;
                let exact = f64::from(logit) / f64::from(temperature) / 2f64.ln() * 2f64.powi(24);
                if exact < 2f64.powi(56) {
                    assert!((score as f64 - exact).abs() <= 1.0 + exact * 1e-9, "{logit}");
                } else {
                    let gap = distance(score, scale.score(logit.next_down()));
                    assert!(gap > 255 << 24, "{logit} at {temperature}");
                }
            }
        }
    }
}
