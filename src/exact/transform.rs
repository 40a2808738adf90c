//! The logit scale and the soft cap.
//!
//! tanh x is (e²ˣ − 1) / (e²ˣ + 1). Every step of it here never falls as its input rises, so the cap keeps
//! the logits' order.

use super::fixed::polynomial;
use super::real::{ONE, saturated, scaled_float};
use super::score::Scale;

/// 2ᵗ on [0, 1], highest power first, with 28 fraction bits. All are positive, and they add up to under 2.
pub(crate) const RISING_EXP2: [i32; 7] =
    [58508, 333244, 2598796, 14893447, 64486229, 186065231, 268435456];

/// Below this share of the cap, a logit is nearer its capped value than the formula would bring it.
const LINEAR_BELOW: f32 = 1.0 / 128.0;

#[derive(Clone, Copy)]
pub(crate) struct Transform {
    scale: f32,
    scale_first: bool,
    /// With 2 × log2(e) over it.
    cap: Option<(f32, Scale)>,
}

impl Transform {
    /// A cap of 0 is none.
    pub fn new(scale: f32, cap: f32, scale_first: bool) -> Self {
        let doubled = |own: Scale| Scale { shift: own.shift - 1, ..own };
        Self { scale, scale_first, cap: (cap != 0.0).then(|| (cap, doubled(Scale::new(cap)))) }
    }

    #[inline]
    pub fn apply(self, logit: f32) -> f32 {
        let scaled = |logit: f32| saturated(logit * self.scale);
        let capped = |logit| self.cap.map_or(logit, |(cap, scale)| soft_cap(logit, cap, scale));
        match (logit.is_finite(), self.scale_first) {
            (false, _) => logit,
            (true, true) => capped(scaled(logit)),
            (true, false) => scaled(capped(logit)),
        }
    }
}

#[inline]
fn soft_cap(logit: f32, cap: f32, scale: Scale) -> f32 {
    let power = scale.score(logit.abs()).min(i64::from(31 * ONE)) as u32;
    // The top and the bottom are both divided by the power's whole part.
    let (rising, one) =
        (polynomial(&RISING_EXP2, power % ONE) as u64 >> 5, 1 << 23 >> (power / ONE));
    let tanh = scaled_float(((rising - one) << 28) / (rising + one), -28);
    let seam = cap * LINEAR_BELOW;
    if logit.abs() <= seam { logit } else { (cap * tanh).max(seam).copysign(logit) }
}

/// `logit` and `unconditional` have been scaled and capped.
#[inline]
pub(crate) fn guided(logit: f32, unconditional: f32, scale: f32) -> f32 {
    match (logit.is_finite(), unconditional.is_finite()) {
        (true, true) => {
            saturated(unconditional + saturated(scale * saturated(logit - unconditional)))
        }
        _ if unconditional.is_nan() => unconditional,
        _ => logit,
    }
}

#[test]
fn the_cap_follows_tanh_and_keeps_the_order() {
    for cap in [1e-45, 1e-38, 0.01, 1.0, 30.0, 50.0, 1e9, f32::MAX] {
        let transform = Transform::new(1.0, cap, false);
        let neighbours = [128.0, 2.9, 1.0, 0.2].map(|share: f32| (cap / share).min(1e38).to_bits());
        let runs = neighbours.into_iter().flat_map(|bits| bits.saturating_sub(9999)..bits + 9999);
        for bits in (1..0x7F80_0000).step_by(4099).chain(runs).filter(|&bits| bits > 0) {
            let logit = f32::from_bits(bits);
            let (found, wide) = (transform.apply(logit), f64::from(cap));
            let exact = wide * (f64::from(logit) / wide).tanh();
            let tolerance = (3e-7 * wide).min(3e-5 * exact) + 2e-45;
            assert!((f64::from(found) - exact).abs() <= tolerance, "{logit} under {cap}: {found}");
            assert!(transform.apply(logit.next_down()) <= found, "{logit} under {cap}");
            assert_eq!(transform.apply(-logit), -found);
        }
    }
}
