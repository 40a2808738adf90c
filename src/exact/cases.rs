//! Cases that hold each backend's arithmetic to the reference's, bit for bit. A wrong low bit would
//! change one token in millions, which no list of sampling cases would notice.

use std::fmt::Debug;

use super::{gumbel, mass, score};
use crate::ElementType;

/// Each result has the size of its case.
pub(crate) struct Cases<Case> {
    pub given: Vec<Case>,
    expected: Vec<Case>,
}

impl<Case: bytemuck::Pod + Debug> Cases<Case> {
    pub fn assert_results(&self, bytes: &[u8]) {
        assert_eq!(bytes.len(), size_of_val(&self.expected[..]));
        let found = bytes.chunks(size_of::<Case>());
        for ((case, found), expected) in self.given.iter().zip(found).zip(&self.expected) {
            assert_eq!(found, bytemuck::bytes_of(expected), "{case:x?}");
        }
    }
}

/// A scale, a key, a distance and four words give a score, a mass, a goal, a word and its noise.
pub(crate) fn sampling() -> Cases<[u32; 8]> {
    let source = gumbel::Noise { seed: 1, stream: 0, position: 0 };
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for case in 0..1 << 16 {
        let word = |which: u32| source.word(16 * case + which);
        let scale = score::Scale::new(f32::from_bits(1 + word(0) % 0x7F7F_FFFF));
        let logit = f32::from_bits((word(1) % 0x7F80_0000) | (word(2) << 31));
        let logit = if case % 64 == 0 { logit.signum() * f32::INFINITY } else { logit };
        let key = ElementType::F32.key(logit.to_bits(), false);
        let (distance, low, high, fraction) = (word(3) >> (case % 5), word(4), word(5), word(6));
        let random = (word(7) >> (case % 32)) ^ if case % 3 == 0 { u32::MAX } else { 0 };
        cases.push([scale.mantissa, scale.shift, key, distance, low, high, fraction, random]);

        let wide = |high: u32| (u64::from(high) << 32) | u64::from(low);
        let drawn = gumbel::Noise { seed: wide(high), stream: fraction, position: random };
        expected.push([
            scale.score(logit) as u64 ^ (1 << 63),
            mass::mass(distance),
            mass::top_p_goal(wide(high >> 4), fraction, random % 2 == 1),
            u64::from(drawn.word(distance)) | (u64::from(gumbel::gumbel(random)) << 32),
        ]);
    }
    Cases {
        given: cases,
        expected: expected.into_iter().map(bytemuck::cast::<[u64; 4], _>).collect(),
    }
}

/// A scale, a best key and a key that is no better give their distance, up to 47 units.
#[cfg(has_wgpu)]
pub(crate) fn near_distances() -> Cases<[u32; 4]> {
    let source = gumbel::Noise { seed: 3, stream: 0, position: 0 };
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for case in 0..1 << 18 {
        let word = |which: u32| source.word(8 * case + which);
        let temperature = f32::from_bits(1 + word(0) % 0x7F7F_FFFF);
        // Logits from far under a unit to far beyond noise, with gaps around the last that has mass.
        let sign = if word(1) % 2 == 0 { 1.0 } else { -1.0 };
        let size = f64::from(temperature) * (f64::from(word(2)) / 2f64.powi(26) - 24.0).exp2();
        let top = ((sign * size) as f32).max(f32::MIN);
        let gap = f64::from(temperature) * f64::from(word(3) >> (case % 4)) / 2f64.powi(23);
        let logit = match case % 8 {
            0 => top.next_down(),
            1 => f32::from_bits(word(4)).min(top),
            _ => (f64::from(top) - gap) as f32,
        }
        .max(f32::MIN);
        let scale = score::Scale::new(temperature);
        let [top_key, key] = [top, logit].map(|x| ElementType::F32.key(x.to_bits(), false));
        cases.push([scale.mantissa, scale.shift, top_key, key]);
        expected.push([score::distance(scale.score(top), scale.score(logit)).min(47 << 24); 4]);
    }
    Cases { given: cases, expected }
}

/// Two floats and a divisor give their sum, difference, product and quotient, saturated.
pub(crate) fn floats() -> Cases<[u32; 4]> {
    let source = gumbel::Noise { seed: 2, stream: 0, position: 0 };
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for case in 0..1 << 20 {
        let word = |which: u32| source.word(8 * case + which);
        // Few mantissa bits make ties to round, and near exponents make sums cancel.
        let float = |bits: u32, shape: u32, exponent: u32| {
            let mantissa =
                [bits, bits << (shape % 24), !(bits << (shape % 24)), bits >> (shape % 32)];
            let mantissa = mantissa[shape as usize >> 30] & 0x7F_FFFF;
            f32::from_bits((shape << 8 & 1 << 31) | (exponent.min(254) << 23) | mantissa)
        };
        let first = (word(0) % 280).saturating_sub(12);
        let near = (first + word(1) % 53).saturating_sub(26);
        let second = [near, (word(1) % 280).saturating_sub(12)][case as usize % 2];
        let (a, b) = (float(word(2), word(3), first), float(word(4), word(5), second));
        let divisor = if b == 0.0 { 3.0 } else { b };
        cases.push([a, b, divisor, 0.0].map(f32::to_bits));
        let results = [a + b, a - b, a * b, a / divisor];
        expected.push(results.map(|result| result.clamp(f32::MIN, f32::MAX).to_bits()));
    }
    Cases { given: cases, expected }
}
