//! Drafts that lie by rows, as a card reads them, and the same for the CPU.

use std::ops::Range;

use pyo3::prelude::*;
use wavepick::{Draft, NONE, Shape};

use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::tensor::{Layout, Tensor};

/// The tokens, their parents, and their probabilities.
pub type Given<'py> = (Bound<'py, PyAny>, Option<Bound<'py, PyAny>>, Option<Bound<'py, PyAny>>);

pub struct Drafts<'py> {
    pub tokens: Tensor<'py>,
    pub parents: Option<Tensor<'py>>,
    pub probs: Option<Tensor<'py>>,
}

impl<'py> Drafts<'py> {
    pub fn open(kind: &Kind<'_, 'py>, batch: Shape, given: &Given<'py>) -> Result<Self> {
        let (tokens, parents, probs) = given;
        // The last row's entry is never read.
        let by_row = |name, list| match kind.open(name, list, Layout::Dense)?.of_words()? {
            own if own.shape.rows + 1 == batch.rows => Ok(own),
            own => own.with_rows(batch.rows),
        };
        let open_probs = |probs| {
            let own = kind.open("draft_probs", probs, Layout::Rows)?.with_rows(batch.rows)?;
            own.number(true)?;
            if own.shape.columns != batch.columns {
                let wanted = format!("of {}, one for each token", batch.columns);
                return Err(wrong_value(
                    own.name,
                    format!("of {} columns", own.shape.columns),
                    wanted,
                ));
            }
            let is_dense = own.shape.rows == 1 || own.shape == batch;
            if is_dense { Ok(own) } else { kind.open(own.name, &kind.dense(probs)?, Layout::Rows) }
        };
        Ok(Self {
            tokens: by_row("drafts", tokens)?,
            parents: parents.as_ref().map(|list| by_row("parents", list)).transpose()?,
            probs: probs.as_ref().map(open_probs).transpose()?,
        })
    }

    /// That of the sequence in these rows, whose last has none.
    pub fn on_host(&self, rows: &Range<usize>) -> Result<Draft<'_>> {
        let (first, end) = (rows.start, rows.end - 1);
        let mut draft = Draft::new(&self.tokens.values()?[first..end]);
        if let Some(parents) = &self.parents {
            draft = draft.parents(&parents.values()?[first..end]);
        }
        if let Some(probs) = &self.probs {
            let width = probs.shape.columns;
            draft = draft.probs(&probs.values()?[first * width..end * width]);
        }
        Ok(draft)
    }
}

/// Each run of rows that share a slot. Padding is a row by itself.
pub fn sequences(slot_map: &[u32]) -> Vec<Range<usize>> {
    let runs = slot_map.chunk_by(|a, b| a == b && *a != NONE);
    runs.scan(0, |end, run| Some(std::mem::replace(end, *end + run.len())..*end)).collect()
}
