//! The sweep over top-k's shapes, and the rules by which a time in it is a cliff.

use std::collections::HashMap;
use std::time::Duration;

use wavepick::TopK;

use super::{Pattern, Point, Sweep};
use crate::conformance::settings::Sequences;
use crate::workloads::selection::KEPT_BLOCKS;

const MOST_ROWS: usize = 4096;
const MOST_K: usize = 4096;
const FEWEST_COLUMNS: usize = 256;
const MOST_COLUMNS: usize = 1 << 22;
/// 1 GiB.
const MOST_VALUES: usize = 1 << 28;
/// The buffer that short rows lie in.
const WIDE: usize = 1 << 20;

fn powers_of_4(first: usize, most: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), |size| Some(4 * size)).take_while(move |&size| size <= most)
}

/// Every count of rows that fits, with every k that the length allows.
fn points(prefix: &str, columns: usize, length: usize) -> Vec<Point> {
    let point = |rows, k| Point {
        name: format!("{prefix}={length}/rows={rows}/k={k}"),
        rows,
        k,
        // One order for every k, or the rules would compare two operations.
        options: TopK::new(k),
        length: (length < columns).then_some((length as i32, Sequences::OF_ONE_ROW)),
        is_flushed: false,
    };
    powers_of_4(1, MOST_ROWS.min(MOST_VALUES / columns))
        .flat_map(|rows| powers_of_4(1, MOST_K.min(length)).map(move |k| point(rows, k)))
        .collect()
}

pub(super) fn sweeps() -> Vec<Sweep> {
    use Pattern::*;
    let mut sweeps = Vec::new();
    for columns in powers_of_4(FEWEST_COLUMNS, MOST_COLUMNS) {
        let masked = Masked(KEPT_BLOCKS.min(columns / 64));
        for pattern in [Random, Real, Constant, Ascending, Descending, SixValues, masked] {
            let points = points(&format!("{}/columns", pattern.name()), columns, columns);
            sweeps.push(Sweep { pattern, columns, points });
        }
    }
    let short = powers_of_4(FEWEST_COLUMNS, WIDE / 4).map(|at| points("wide/length", WIDE, at));
    sweeps.push(Sweep { pattern: Random, columns: WIDE, points: short.flatten().collect() });
    sweeps
}

/// A point may take at most so many times as long as the plain random shapes that it is held to.
pub(super) struct Rule {
    pub text: &'static str,
    pub most: f64,
    held_to: fn(Kind, Size) -> Vec<Size>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    Patterned,
    InWideBuffer,
}

/// Rows, the columns that count, and k.
type Size = [usize; 3];

pub(super) const RULES: [Rule; 4] = [
    Rule {
        text: "a shape against one that is larger in rows, columns or k",
        most: 1.25,
        held_to: |kind, [rows, columns, k]| {
            let larger =
                |by| [[rows * by, columns, k], [rows, columns * by, k], [rows, columns, k * by]];
            powers_of_4(4, MOST_COLUMNS / FEWEST_COLUMNS)
                .filter(|_| kind == Kind::Plain)
                .flat_map(larger)
                .collect()
        },
    },
    Rule {
        text: "a shape against a quarter of its rows or columns",
        most: 4.5,
        held_to: |kind, [rows, columns, k]| match kind {
            Kind::Plain => vec![[rows / 4, columns, k], [rows, columns / 4, k]],
            _ => vec![],
        },
    },
    Rule {
        text: "other rows against random ones",
        most: 2.0,
        held_to: |kind, size| Vec::from_iter((kind == Kind::Patterned).then_some(size)),
    },
    Rule {
        text: "short rows in a wide buffer against the same in their own",
        most: 1.5,
        held_to: |kind, size| Vec::from_iter((kind == Kind::InWideBuffer).then_some(size)),
    },
];

/// How many times as long one point took as another.
pub(super) struct Ratio<'a> {
    pub value: f64,
    pub of: &'a str,
    pub to: &'a str,
}

impl Rule {
    /// Each point's worst ratio, worst first. A point with nothing to be held to is left out.
    pub fn ratios<'a>(&self, timed: &'a [(Sweep, Vec<Duration>)]) -> Vec<Ratio<'a>> {
        let points = || {
            timed.iter().flat_map(|(sweep, times)| {
                sweep.points.iter().zip(times).map(|(point, &time)| {
                    let (kind, columns) = match (sweep.pattern, point.length) {
                        (_, Some((length, _))) => (Kind::InWideBuffer, length as usize),
                        (Pattern::Random, _) => (Kind::Plain, sweep.columns),
                        _ => (Kind::Patterned, sweep.columns),
                    };
                    (kind, [point.rows, columns, point.k], (point.name.as_str(), time))
                })
            })
        };
        let plain: HashMap<_, _> = points()
            .filter_map(|(kind, size, timing)| (kind == Kind::Plain).then_some((size, timing)))
            .collect();
        let worst = points().filter_map(|(kind, size, (of, time))| {
            let others = (self.held_to)(kind, size).into_iter().filter_map(|size| plain.get(&size));
            let &(to, least) = others.min_by_key(|(_, time)| time)?;
            Some(Ratio { value: time.div_duration_f64(least), of, to })
        });
        let mut ratios: Vec<_> = worst.collect();
        ratios.sort_by(|a, b| b.value.total_cmp(&a.value));
        ratios
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The points that break each rule, when one takes `factor` times what its values cost.
    fn broken(odd: &str, factor: f64) -> [Vec<String>; 4] {
        let time = |sweep: &Sweep, point: &Point| {
            let columns = point.length.map_or(sweep.columns, |(length, _)| length as usize);
            let factor = if point.name == odd { factor } else { 1.0 };
            Duration::from_nanos((point.rows * columns) as u64).mul_f64(factor)
        };
        let timed = sweeps().into_iter().map(|sweep| {
            let times = sweep.points.iter().map(|point| time(&sweep, point)).collect();
            (sweep, times)
        });
        let timed: Vec<_> = timed.collect();
        RULES.each_ref().map(|rule| {
            let over = rule.ratios(&timed).into_iter().filter(|ratio| ratio.value > rule.most);
            over.map(|ratio| ratio.of.to_owned()).collect()
        })
    }

    #[test]
    fn each_rule_finds_its_own_cliff_and_no_other() {
        for (rule, odd, allowed, too_much) in [
            (0, "random/columns=256/rows=1/k=16", 1.2, 1.3),
            (1, "random/columns=4194304/rows=64/k=4096", 1.1, 1.2),
            (2, "masked/columns=4096/rows=16/k=4", 1.9, 2.1),
            (3, "wide/length=1024/rows=256/k=1", 1.4, 1.6),
        ] {
            let mut expected = <[Vec<String>; 4]>::default();
            assert_eq!(broken(odd, allowed), expected, "{odd}");
            expected[rule].push(odd.into());
            assert_eq!(broken(odd, too_much), expected);
        }
    }

    #[test]
    fn a_fast_shape_counts_against_every_smaller_one() {
        let [slower, ..] = broken("random/columns=256/rows=1/k=64", 0.5);
        assert_eq!(slower, [1, 4, 16].map(|k| format!("random/columns=256/rows=1/k={k}")));
    }

    #[test]
    fn the_sweep_reaches_a_gibibyte_and_no_more() {
        let sweeps = sweeps();
        assert_eq!(sweeps.iter().map(|sweep| 4 * sweep.shape().extent()).max(), Some(1 << 30));
        let plain = sweeps.iter().flat_map(Sweep::names).filter(|name| name.starts_with("random"));
        assert_eq!(plain.count(), 329);
    }
}
