//! One file for each command.

pub mod bench;
pub mod check;
pub mod devices;
pub mod sample;
pub mod score;
pub mod top_k;

use std::ops::Range;

use wavepick::{Logits, Shape};

/// A GPU is sent a copy of a call's rows, which this keeps small beside the file.
const VALUES_AT_ONCE: usize = 1 << 22;

/// Each call's rows, up to `most_rows` but at least one, and their place in a dense matrix.
fn batches(matrix: Shape, most_rows: usize) -> impl Iterator<Item = (Range<usize>, Shape)> {
    let (rows, columns) = (matrix.rows(), matrix.columns());
    let at_once = most_rows.min(VALUES_AT_ONCE / columns.max(1)).max(1);
    (0..rows).step_by(at_once).map(move |first| {
        let own = first..rows.min(first + at_once);
        let shape = Shape::new(own.len(), columns).with_offset(first * columns);
        (own, shape)
    })
}

/// For a call that only checks its limits.
fn no_rows(columns: usize) -> Logits<'static, f32> {
    Logits::new(&[], Shape::new(0, columns))
}
