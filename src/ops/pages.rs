//! The page table, through which top-k's indices become places in a paged cache.

use crate::error::{Error, Result, at_most, holds};
use crate::{NONE, Shape, TopK};

/// So that a place fits an `i32`.
const MAX_PLACES: u64 = 1 << 31;

/// Where each sequence's tokens lie in a paged cache, for [`TopK::paged`]. `List` is a slice of `u32`
/// on the host, or a range of a device's buffer.
///
/// Index `i` of a row becomes the place `entry × page_size + i % page_size`, where the entry is number
/// `i / page_size` in the row's sequence of the table.
///
/// ```
/// use wavepick::{Logits, PageTable, Picker, Shape, TopK};
///
/// // Tokens 0 and 1 lie in page 7 of the cache's 8, and tokens 2 and 3 in page 3.
/// let table = PageTable::new(&[7, 3][..], Shape::new(1, 2), 2, 8);
/// let scores = Logits::from(&[0.5, 3.0, 2.0, -1.0_f32]).page_table(table);
/// assert_eq!(Picker::cpu().top_k(scores, &TopK::new(2).paged(true))?.indices, [15, 6]);
/// # Ok::<(), wavepick::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PageTable<List> {
    pub(crate) entries: List,
    pub(crate) shape: Shape,
    pub(crate) page_size: usize,
    pub(crate) page_count: usize,
    pub(crate) table_map: Option<List>,
}

impl<List> PageTable<List> {
    /// `shape` has a row of entries for each sequence. The cache has `page_count` pages of `page_size`
    /// tokens, and at most 2³¹ places.
    pub fn new(entries: List, shape: Shape, page_size: usize, page_count: usize) -> Self {
        Self { entries, shape, page_size, page_count, table_map: None }
    }

    setters! {
        /// A `u32` for each row of logits: its row of the table. Without it, the sequences take the
        /// table's rows in turn.
        pub fn table_map(table_map: List);
    }

    /// For a batch of so many rows, in sequences of `rows_each`.
    pub(crate) fn validate(
        table: Option<&Self>,
        options: &TopK,
        (rows, rows_each): (usize, u32),
        words: impl Fn(&List) -> u64,
    ) -> Result<()> {
        let Self { entries, shape, page_size, page_count, table_map } = match (table, options.paged)
        {
            (Some(table), true) => table,
            (None, false) => return Ok(()),
            (Some(_), false) => {
                return Err(Error::invalid(
                    "page_table",
                    "passed",
                    "left out unless top-k is paged",
                ));
            }
            (None, true) => {
                return Err(Error::invalid("page_table", "missing", "passed, as top-k is paged"));
            }
        };
        for (name, size) in [("page_size", *page_size), ("page_count", *page_count)] {
            if size == 0 {
                return Err(Error::invalid(name, 0, "at least 1"));
            }
        }
        let reason = "a place in the cache must fit an i32";
        at_most("page_size", *page_size as u64, MAX_PLACES, reason)?;
        at_most("page_count", *page_count as u64, MAX_PLACES / *page_size as u64, reason)?;
        let longer_side = shape.rows.max(shape.columns) as u64;
        at_most("page_table", longer_side, MAX_PLACES, "the most rows, or entries in a row")?;
        holds("page_table", words(entries), shape.extent(), "entries")?;
        let sequences = rows as u64 / u64::from(rows_each);
        match table_map {
            Some(map) => holds("table_map", words(map), rows as u64, "entries"),
            None if shape.rows as u64 == sequences => Ok(()),
            // With a row for each row of logits, it would give other sequences' pages.
            None => Err(Error::invalid(
                "page_table",
                format!("of {} rows", shape.rows),
                format!("of {sequences}, one for each sequence, or have a table map"),
            )),
        }
    }
}

impl PageTable<&[u32]> {
    /// Turns a row's indices into places. Where this fails, a device writes `NONE` and a status.
    pub(crate) fn locate(&self, row: usize, rows_each: u32, indices: &mut [u32]) -> Result<()> {
        let Self { entries, shape, page_size, page_count, table_map } = *self;
        let own = table_map.map_or(row / rows_each as usize, |map| map[row] as usize);
        for index in indices.iter_mut().filter(|index| **index != NONE) {
            if own >= shape.rows {
                let value = format!("{} for row {row}", own as i32);
                let requirement = format!("one of the page table's {} rows", shape.rows);
                return Err(Error::invalid("table_map", value, requirement));
            }
            let (page, within) = (*index as usize / page_size, *index as usize % page_size);
            if page >= shape.columns {
                let value = format!("{} entries wide", shape.columns);
                let requirement = format!("wide enough for index {index} of row {row}");
                return Err(Error::invalid("page_table", value, requirement));
            }
            let entry = entries[shape.row_start(own) as usize + page];
            if entry as usize >= page_count {
                let value = format!("{} in entry {page} of its row {own}", entry.cast_signed());
                let requirement = format!("one of the cache's {page_count} pages");
                return Err(Error::invalid("page_table", value, requirement));
            }
            *index = (entry as usize * page_size + within) as u32;
        }
        Ok(())
    }
}
