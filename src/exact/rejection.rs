//! Rejection sampling in masses: a draft's probability becomes its share of the target's total.

/// The calls of Threefry that give the residual's words their halves. No plain draw has them, so the
/// draft may have used any of its noise.
pub(crate) const RESIDUAL_HALVES: u32 = 3;

/// Anything else counts as 0.
pub(crate) fn is_probability(value: f32) -> bool {
    value > 0.0 && value <= 1.0
}

/// `total × probability`, rounded down.
pub(crate) fn share_of(total: u64, probability: f32) -> u64 {
    if !is_probability(probability) {
        return 0;
    }
    let exponent = (probability.to_bits() >> 23).max(1);
    let mantissa = probability.to_bits() - ((exponent - 1) << 23);
    ((u128::from(total) * u128::from(mantissa)) >> (150 - exponent).min(127)) as u64
}

/// True for `mass / share` of all coins.
pub(crate) fn accepts(mass: u64, share: u64, coin: u32) -> bool {
    u128::from(share) * u128::from(coin) < u128::from(mass) << 32
}

#[test]
fn a_share_is_the_product() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100_000 {
        // A total of 24 bits has an exact product in f64.
        let total = rng.u64(..1 << 24) << rng.u32(..37);
        let probability = f32::from_bits(rng.u32(..=1_f32.to_bits()));
        assert_eq!(share_of(total, probability), (total as f64 * f64::from(probability)) as u64);
    }
    assert_eq!([1.0, 1.5, -0.5, f32::NAN].map(|own| share_of(9, own)), [9, 0, 0, 0]);
}
