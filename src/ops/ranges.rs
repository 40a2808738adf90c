//! The part of each row that top-k and argmax look at.

use std::ops::Range;

use crate::error::{Error, Result, holds};

/// How a list of lengths maps to rows. One length a row is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Sequences {
    pub rows_each: u32,
    pub compression: u32,
}

impl Default for Sequences {
    fn default() -> Self {
        Self { rows_each: 1, compression: 1 }
    }
}

/// Optional starts and lengths, held as `List`: host slices or device buffers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranges<List> {
    pub starts: Option<List>,
    pub lengths: Option<List>,
    pub sequences: Sequences,
}

impl<List> Default for Ranges<List> {
    fn default() -> Self {
        Self { starts: None, lengths: None, sequences: Sequences::default() }
    }
}

impl<List> Ranges<List> {
    pub fn validate(&self, rows: usize, entries: impl Fn(&List) -> u64) -> Result<()> {
        let Sequences { rows_each, compression } = self.sequences;
        if rows_each == 0 || !rows.is_multiple_of(rows_each as usize) {
            let requirement = format!("a divisor of the {rows} rows");
            return Err(Error::invalid("rows_per_sequence", rows_each, requirement));
        }
        if compression == 0 {
            return Err(Error::invalid("compression", compression, "at least 1"));
        }
        if let Some(starts) = &self.starts {
            holds("starts", entries(starts), rows as u64, "entries")?;
        }
        if let Some(lengths) = &self.lengths {
            holds("lengths", entries(lengths), rows as u64 / u64::from(rows_each), "entries")?;
        }
        Ok(())
    }
}

impl Ranges<&[i32]> {
    /// The columns of `row` that count. `open_row` in the shaders is its twin.
    pub fn of_row(&self, row: usize, columns: usize) -> Range<usize> {
        let start = self.starts.map_or(0, |starts| starts[row].max(0) as usize).min(columns);
        let length = self.lengths.map_or(columns, |lengths| {
            let rows_each = self.sequences.rows_each as usize;
            let later_rows = rows_each - 1 - row % rows_each;
            let sequence = lengths[row / rows_each].max(0) as usize;
            sequence.saturating_sub(later_rows) / self.sequences.compression as usize
        });
        start..start + length.min(columns - start)
    }
}
