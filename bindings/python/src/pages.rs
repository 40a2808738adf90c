//! A page table's arrays.

use pyo3::prelude::*;
use wavepick::PageTable;

use crate::error::Result;
use crate::kind::Kind;
use crate::settings::count;
use crate::tensor::{Layout, Tensor};

/// The table, any map from rows to its rows, the page's size, and the cache's count of pages.
pub type Given<'py> =
    (Bound<'py, PyAny>, Option<Bound<'py, PyAny>>, Bound<'py, PyAny>, Bound<'py, PyAny>);

pub struct Pages<'py> {
    pub entries: Tensor<'py>,
    pub map: Option<Tensor<'py>>,
    page_size: usize,
    page_count: usize,
}

impl<'py> Pages<'py> {
    pub fn open(kind: &Kind<'_, 'py>, rows: usize, given: &Given<'py>) -> Result<Self> {
        let (entries, map, page_size, page_count) = given;
        let open_map =
            |map| kind.open("table_map", map, Layout::Dense)?.of_words()?.with_rows(rows);
        Ok(Self {
            entries: kind.open("page_table", entries, Layout::Rows)?.of_words()?,
            map: map.as_ref().map(open_map).transpose()?,
            page_size: count("page_size", page_size)?,
            page_count: count("page_count", page_count)?,
        })
    }

    /// With its two arrays where the call reads them.
    pub fn table<List>(&self, entries: List, map: Option<List>) -> PageTable<List> {
        let table = PageTable::new(entries, self.entries.shape, self.page_size, self.page_count);
        map.into_iter().fold(table, PageTable::table_map)
    }
}
