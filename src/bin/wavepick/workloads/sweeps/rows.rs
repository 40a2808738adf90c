//! The kinds of row that the sweeps time.

use std::sync::LazyLock;

use fastrand::Rng;
use wavepick::Shape;

use crate::conformance::{floats::gaussians, real_logits};
use crate::workloads::selection::kept_blocks;

/// An input repeats after so many values, or after one row if that is longer.
const DISTINCT_VALUES: usize = 1 << 22;

static NORMAL: LazyLock<Vec<f32>> =
    LazyLock::new(|| gaussians(DISTINCT_VALUES, &mut Rng::with_seed(0)));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pattern {
    Random,
    /// SmolLM2's built-in rows, end to end and over again.
    Real,
    Constant,
    Ascending,
    Descending,
    SixValues,
    /// −inf, but for so many random blocks of 8.
    Masked(usize),
}

impl Pattern {
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Real => "real",
            Self::Constant => "constant",
            Self::Ascending => "ascending",
            Self::Descending => "descending",
            Self::SixValues => "six-values",
            Self::Masked(_) => "masked",
        }
    }
}

/// The first rows of an input.
pub(super) fn distinct(pattern: Pattern, shape: Shape) -> Vec<f32> {
    let Shape { rows, columns, .. } = shape;
    let count = (DISTINCT_VALUES / columns).min(rows).max(1) * columns;
    let (mut normal, mut rng) = (NORMAL.iter().copied().cycle(), Rng::with_seed(1));
    let column = (0..count).map(|place| (place % columns) as f32);
    match pattern {
        Pattern::Random => normal.take(count).collect(),
        Pattern::Real => real_logits::smollm2().into_iter().cycle().take(count).collect(),
        Pattern::Constant => vec![1.0; count],
        Pattern::Ascending => column.collect(),
        Pattern::Descending => column.map(|value| -value).collect(),
        Pattern::SixValues => (0..count).map(|_| rng.u8(..6).into()).collect(),
        Pattern::Masked(blocks) => {
            let mut values = vec![f32::NEG_INFINITY; count];
            for row in values.chunks_mut(columns) {
                let kept = kept_blocks(row, blocks, &mut rng).into_iter().flatten();
                kept.zip(&mut normal).for_each(|(place, value)| *place = value);
            }
            values
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_is_what_its_name_says() {
        let row = |pattern| distinct(pattern, Shape::new(2, 256)).split_off(256);
        let kinds = |row: Vec<f32>| {
            row.into_iter().map(f32::to_bits).collect::<std::collections::HashSet<_>>().len()
        };
        assert_eq!([Pattern::Constant, Pattern::SixValues].map(row).map(kinds), [1, 6]);
        assert!(kinds(row(Pattern::Random)) > 250 && kinds(row(Pattern::Real)) > 200);
        assert!(row(Pattern::Ascending).is_sorted_by(|a, b| a < b));
        assert!(row(Pattern::Descending).is_sorted_by(|a, b| a > b));
        assert_eq!(row(Pattern::Masked(4)).into_iter().filter(|x| x.is_finite()).count(), 32);
        assert_eq!(distinct(Pattern::Constant, Shape::new(64, 1_000_000)).len(), 4_000_000);
    }
}
