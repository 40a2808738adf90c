//! Grammar masks: a bit for each token that a row may draw.

use crate::error::{Error, Result, at_most, holds};
use crate::{NONE, Shape};

/// Optional masks and the map from rows to them, held as `List`: host slices or device buffers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Masks<List> {
    /// The words, and their shape with a mask as a row.
    pub bits: Option<(List, Shape)>,
    pub map: Option<List>,
}

impl<List> Default for Masks<List> {
    fn default() -> Self {
        Self { bits: None, map: None }
    }
}

impl<List> Masks<List> {
    pub fn validate(&self, rows: usize, words: impl Fn(&List) -> u64) -> Result<()> {
        let Some((bits, shape)) = &self.bits else {
            let unused = self.map.as_ref().map(|_| Error::invalid("mask_map", "set", "with masks"));
            return unused.map_or(Ok(()), Err);
        };
        at_most("masks", shape.rows as u64, (NONE - 1).into(), "the most masks in a batch")?;
        holds("masks", words(bits), shape.extent(), "words")?;
        match &self.map {
            Some(map) => holds("mask_map", words(map), rows as u64, "entries"),
            None => holds("masks", shape.rows as u64, rows as u64, "rows"),
        }
    }
}

impl<'a> Masks<&'a [u32]> {
    /// A device finds a bad entry by itself, and gives its row a status.
    pub fn validate_entries(&self, rows: usize) -> Result<()> {
        let count = self.bits.map_or(0, |(_, shape)| shape.rows);
        let mut entries = self.map.unwrap_or_default().iter().take(rows).enumerate();
        match entries.find(|&(_, &entry)| entry != NONE && entry as usize >= count) {
            Some((row, entry)) => Err(Error::invalid(
                "mask_map",
                format!("{entry} for row {row}"),
                format!("NONE, or below the count of {count}"),
            )),
            None => Ok(()),
        }
    }

    /// The words of a row's mask, if it has one.
    pub fn of_row(&self, row: usize) -> Option<&'a [u32]> {
        let (bits, shape) = self.bits?;
        let mask = match self.map.map(|map| map[row]) {
            Some(NONE) => return None,
            Some(entry) => entry as usize,
            None => row,
        };
        let first = if shape.columns == 0 { 0 } else { shape.row_start(mask) as usize };
        Some(&bits[first..][..shape.columns])
    }
}
