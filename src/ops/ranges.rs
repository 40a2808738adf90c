//! The part of each row that top-k and argmax look at.

use std::ops::Range;

use crate::error::{Error, Result, holds};

pub(crate) const STARTS_ARE_WIDE: u32 = 1;
pub(crate) const LENGTHS_ARE_WIDE: u32 = 2;
pub(crate) const LENGTHS_ARE_ENDS: u32 = 4;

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

/// Optional starts and lengths, held as `List`: host slices or device buffers, of words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ranges<List> {
    pub starts: Option<List>,
    pub lengths: Option<List>,
    pub sequences: Sequences,
    pub flags: u32,
}

impl<List> Default for Ranges<List> {
    fn default() -> Self {
        Self { starts: None, lengths: None, sequences: Sequences::default(), flags: 0 }
    }
}

impl<List> Ranges<List> {
    pub fn set_starts(&mut self, starts: List, flags: u32) {
        (self.starts, self.flags) = (Some(starts), self.flags & !STARTS_ARE_WIDE | flags);
    }

    pub fn set_lengths(&mut self, lengths: List, flags: u32, [rows_each, compression]: [u32; 2]) {
        (self.lengths, self.flags) = (Some(lengths), self.flags & STARTS_ARE_WIDE | flags);
        self.sequences = Sequences { rows_each, compression };
    }

    /// Of an entry, in the list that this flag widens.
    pub fn words_each(&self, wide: u32) -> u64 {
        if self.flags & wide == 0 { 1 } else { 2 }
    }

    pub fn validate(&self, rows: usize, words: impl Fn(&List) -> u64) -> Result<()> {
        let Sequences { rows_each, compression } = self.sequences;
        if rows_each == 0 || !rows.is_multiple_of(rows_each as usize) {
            let requirement = format!("a divisor of the {rows} rows");
            return Err(Error::invalid("rows_per_sequence", rows_each, requirement));
        }
        if compression == 0 {
            return Err(Error::invalid("compression", compression, "at least 1"));
        }
        if let Some(starts) = &self.starts {
            holds(
                "starts",
                words(starts) / self.words_each(STARTS_ARE_WIDE),
                rows as u64,
                "entries",
            )?;
        }
        if let Some(lengths) = &self.lengths {
            let name = if self.flags & LENGTHS_ARE_ENDS == 0 { "lengths" } else { "ends" };
            holds(
                name,
                words(lengths) / self.words_each(LENGTHS_ARE_WIDE),
                rows as u64 / u64::from(rows_each),
                "entries",
            )?;
        }
        Ok(())
    }
}

impl Ranges<&[i32]> {
    /// The columns of `row` that count. `open_row` in the shaders is its twin.
    pub fn of_row(&self, row: usize, columns: usize) -> Range<usize> {
        let entry = |words: &[i32], place: usize, wide| match self.words_each(wide) {
            1 => words[place].max(0) as usize,
            _ => bytemuck::cast::<_, i64>([words[2 * place], words[2 * place + 1]])
                .clamp(0, i32::MAX.into()) as usize,
        };
        let start =
            self.starts.map_or(0, |starts| entry(starts, row, STARTS_ARE_WIDE)).min(columns);
        let length = self.lengths.map_or(columns, |lengths| {
            let rows_each = self.sequences.rows_each as usize;
            let later_rows = rows_each - 1 - row % rows_each;
            let sequence = entry(lengths, row / rows_each, LENGTHS_ARE_WIDE);
            sequence.saturating_sub(later_rows) / self.sequences.compression as usize
        });
        let length =
            if self.flags & LENGTHS_ARE_ENDS == 0 { length } else { length.saturating_sub(start) };
        start..start + length.min(columns - start)
    }
}
