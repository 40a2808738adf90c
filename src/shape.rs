//! Where a matrix of logits lies in a slice or a buffer.

use crate::error::{Result, at_most};

pub(crate) const MAX_ROWS: u64 = 1 << 28;
const MAX_COLUMNS: u64 = 1 << 28;

/// The rows and columns of a matrix of logits, and its place in a slice or buffer.
///
/// Everything counts elements. Row `r` starts at `offset + r × stride`.
///
/// ```
/// // Two rows of 50,257 tokens, each padded to 50,304.
/// let shape = wavepick::Shape::new(2, 50_257).with_stride(50_304);
/// assert_eq!(shape.columns(), 50_257);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of rows.
    pub rows: usize,
    /// The number of values in a row.
    pub columns: usize,
    /// The distance between rows.
    pub stride: usize,
    /// Where the first row starts.
    pub offset: usize,
}

impl Shape {
    /// A dense matrix at the start of its slice or buffer. Operations take up to 2²⁸ rows and
    /// columns, and the sampler up to 2²⁰ columns.
    pub const fn new(rows: usize, columns: usize) -> Self {
        Self { rows, columns, stride: columns, offset: 0 }
    }

    /// Sets the distance between rows. Rows may overlap: 0 repeats one row.
    #[must_use]
    pub const fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
    }

    /// Sets where the first row starts.
    #[must_use]
    pub const fn with_offset(self, offset: usize) -> Self {
        Self { offset, ..self }
    }

    /// The number of rows.
    pub const fn rows(&self) -> usize {
        self.rows
    }

    /// The number of values in a row.
    pub const fn columns(&self) -> usize {
        self.columns
    }

    pub(crate) fn validate(&self) -> Result<()> {
        at_most("rows", self.rows as u64, MAX_ROWS, "the most in a batch")?;
        at_most("columns", self.columns as u64, MAX_COLUMNS, "the longest row")
    }

    /// Where a row starts. It saturates, so an absurd shape fails the length check.
    pub(crate) fn row_start(&self, row: usize) -> u64 {
        (row as u64).saturating_mul(self.stride as u64).saturating_add(self.offset as u64)
    }

    /// How many elements the slice or buffer must hold.
    pub fn extent(&self) -> u64 {
        if self.rows == 0 || self.columns == 0 {
            return 0;
        }
        self.row_start(self.rows - 1).saturating_add(self.columns as u64)
    }
}
