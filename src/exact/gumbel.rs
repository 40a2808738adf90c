//! Gumbel noise from Threefry-4x32 with 13 rounds (Salmon, Moraes, Dror and Shaw, 2011).
//!
//! One call serves eight tokens with 16 bits each. The high halves of their words come from one
//! call and the low halves from another, which only tokens that may win have to make.

use super::fixed::{FRACTION_BITS, LOG_RATIO, negative_log2, polynomial, times_fraction};

const ROTATIONS: [(u32, u32); 8] =
    [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)];

#[inline(always)]
fn threefry(key: [u32; 4], counter: [u32; 4]) -> [u32; 4] {
    let schedule =
        [key[0], key[1], key[2], key[3], 0x1BD1_1BDA ^ key[0] ^ key[1] ^ key[2] ^ key[3]];
    let mut x = counter;
    // Written out, as a loop of calls vectorises only if it has no loop inside.
    macro_rules! rounds {
        ($($round:literal)*) => { $(mix(&mut x, &schedule, $round);)* };
    }
    rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12);
    x
}

#[inline(always)]
fn mix(x: &mut [u32; 4], schedule: &[u32; 5], round: usize) {
    if round.is_multiple_of(4) {
        for lane in 0..4 {
            x[lane] = x[lane].wrapping_add(schedule[(round / 4 + lane) % 5]);
        }
        x[3] = x[3].wrapping_add(round as u32 / 4);
    }
    let (first, second) = ROTATIONS[round % 8];
    let (a, b) = if round.is_multiple_of(2) { (1, 3) } else { (3, 1) };
    x[0] = x[0].wrapping_add(x[a]);
    x[a] = x[a].rotate_left(first) ^ x[0];
    x[2] = x[2].wrapping_add(x[b]);
    x[b] = x[b].rotate_left(second) ^ x[2];
}

/// The random words of one draw.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise {
    pub seed: u64,
    pub stream: u32,
    pub position: u32,
}

impl Noise {
    /// For the eight tokens from `8 × octet`, the high halves of their words with 0, or the low.
    #[inline]
    pub fn halves(&self, octet: u32, which: u32) -> [u16; 8] {
        let words = self.pairs(octet, which);
        std::array::from_fn(|place| (words[place / 2] >> (place % 2 * 16)) as u16)
    }

    /// The same, two to a word.
    #[inline(always)]
    pub fn pairs(&self, octet: u32, which: u32) -> [u32; 4] {
        let key = [self.seed as u32, (self.seed >> 32) as u32, self.stream, 0];
        threefry(key, [octet, self.position, 0, which])
    }

    /// A word that is no token's.
    pub fn coin(&self) -> u32 {
        self.pairs(0, 2)[0]
    }

    /// Another, by which a draft is accepted.
    pub fn draft_coin(&self) -> u32 {
        self.pairs(0, 2)[1]
    }

    pub fn word(&self, token: u32) -> u32 {
        let half = |which| u32::from(self.halves(token / 8, which)[token as usize % 8]);
        (half(0) << 16) | half(1)
    }
}

/// No word gives more noise than this.
pub(crate) const MAX_GUMBEL: u32 = 39 << FRACTION_BITS;

/// No word with this high half gives more noise than this.
pub(crate) fn most_gumbel(high: u16) -> u32 {
    if high == 0 { MAX_GUMBEL } else { (high.leading_zeros() + 7) << FRACTION_BITS }
}

/// 6 − log2(−log2(1 − u)) for u = (word + ½) / 2³²: Gumbel noise, moved up to be positive.
///
/// Winners have small words, so the inner logarithm keeps its relative accuracy there: below ½
/// it is the normalised u times a polynomial.
pub fn gumbel(word: u32) -> u32 {
    let small = word < 1 << 31;
    let odd = (if small { word } else { !word }) << 1 | 1;
    let zeros = odd.leading_zeros();
    let normal = odd << zeros;
    if small {
        let inner = times_fraction(polynomial(&LOG_RATIO, word >> 7), normal >> 8);
        negative_log2(inner as u32) + ((zeros + 2) << FRACTION_BITS)
    } else {
        negative_log2(negative_log2(odd) + (1 << FRACTION_BITS)) - (2 << FRACTION_BITS)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One peak races a flat tail. The tail's chance is an integral over the peak's word, of how
    /// many words would beat it.
    #[test]
    fn a_far_tail_wins_its_share() {
        for (tail, logit) in [(262_143.0, -20.0_f64), (1_048_575.0, -22.9)] {
            let lag = (-logit / 2f64.ln() * 2f64.powi(24)) as u32;
            let words_beating = |peak: u32| {
                let beats = |word: u32| word > 0 && gumbel(word - 1) > gumbel(peak) + lag;
                (0..32)
                    .rev()
                    .fold(0, |count, bit| count | (u32::from(beats(count | 1 << bit)) << bit))
            };
            let loses =
                |peak| 1.0 - (1.0 - f64::from(words_beating(peak)) / 2f64.powi(32)).powf(tail);
            let share = (1 << 15..=u32::MAX).step_by(1 << 16).map(loses).sum::<f64>() / 65_536.0;
            let exact = 1.0 - 1.0 / (1.0 + tail * logit.exp());
            assert!((share - exact).abs() < 3e-5, "{share} against {exact}");
        }
    }

    #[test]
    fn gumbel_follows_the_formula_to_both_ends() {
        let ends = (0..5000).flat_map(|step| [step, !step, (1 << 31) + step, (1 << 31) - step]);
        for word in ends.chain((0..=u32::MAX).step_by(4099)) {
            let u = (f64::from(word) + 0.5) / 2f64.powi(32);
            let exact = 6.0 - (-(-u).ln_1p() / 2f64.ln()).log2();
            let error = f64::from(gumbel(word)) / 2f64.powi(24) - exact;
            assert!(error.abs() < 2e-6, "{word}: {error}");
            assert!(gumbel(word) <= most_gumbel((word >> 16) as u16).min(MAX_GUMBEL), "{word}");
        }
    }
}
