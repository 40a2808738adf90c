//! Distances below a row's best logit.

use crate::exact::score::{Scale, distance};

/// Measures logits against the best one, at a temperature.
#[derive(Clone, Copy)]
pub(super) struct MaxScore {
    scale: Scale,
    best: f32,
    top: i64,
    top_word: u32,
}

impl MaxScore {
    /// `best` is above −inf, and the temperature above 0.
    pub fn new(best: f32, temperature: f32) -> Self {
        let scale = Scale::new(temperature);
        Self { scale, best, top: scale.score(best), top_word: scale.low_word(best) }
    }

    pub fn distance(&self, logit: f32) -> u32 {
        distance(self.top, self.scale.score(logit))
    }

    /// The same for a logit whose distance is under 256 units, from the scores' low words alone. Where
    /// those mean nothing, only the best logit itself is so near.
    #[inline(always)]
    pub fn near_distance(&self, logit: f32) -> u32 {
        self.top_word.wrapping_sub(self.scale.low_word(logit))
    }

    /// The lowest logit above −inf whose distance is at most `limit`. A loop can then compare
    /// floats, and need not score them.
    pub fn floor(&self, limit: u32) -> f32 {
        let float = |place: i32| f32::from_bits(place.unsigned_abs()).copysign(place as f32);
        let place = |logit: f32| logit.abs().to_bits() as i32 * logit.signum() as i32;
        let (mut too_low, mut within) = (place(f32::NEG_INFINITY), place(self.best));
        while too_low + 1 < within {
            let middle = too_low.midpoint(within);
            let is_within = self.distance(float(middle)) <= limit;
            *(if is_within { &mut within } else { &mut too_low }) = middle;
        }
        float(within)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_floor_is_the_last_logit_within_the_limit() {
        for best in [f32::MIN, -3.0, -0.0, 0.0, 1e-45, 2.5, 1e30, f32::MAX, f32::INFINITY] {
            for temperature in [1e-45, 0.7, f32::MAX] {
                let max_score = MaxScore::new(best, temperature);
                for limit in [0, 1, 5 << 24, u32::MAX - 1, u32::MAX] {
                    let floor = max_score.floor(limit);
                    assert!(
                        (f32::MIN..=best).contains(&floor) && max_score.distance(floor) <= limit
                    );
                    assert!(
                        limit > 5 << 24
                            || max_score.near_distance(floor) == max_score.distance(floor)
                    );
                    assert!(floor == f32::MIN || max_score.distance(floor.next_down()) > limit);
                }
            }
        }
    }
}
