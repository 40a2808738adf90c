//! Which bytes of a caller's range each row uses, and the checks that keep kernels inside it.

use std::ops::Range;

use crate::error::{Error, Result, holds};
use crate::kernel::Role;
use crate::{ElementType, Shape, WeightShape};

/// Row `r` uses `width` units of `unit` bytes, from `first + r / rows_each × stride`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub role: Role,
    /// Where the caller's range starts, once a batch has it.
    pub address: u64,
    pub unit: u64,
    pub first: u64,
    pub stride: u64,
    pub width: u64,
    pub rows_each: u64,
}

impl Operand {
    /// `width` words for each row, with no gaps.
    pub fn dense(role: Role, width: u64) -> Self {
        Self { role, address: 0, unit: 4, first: 0, stride: width, width, rows_each: 1 }
    }

    /// `words` that any row may use, so that every part of a split batch binds them all.
    pub fn whole(role: Role, words: u64) -> Self {
        Self::dense(role, words).all_of(1)
    }

    /// `floats` for each row, which are read four at a time.
    pub fn quads(role: Role, floats: u64) -> Self {
        Self { unit: 16, ..Self::dense(role, floats / 4) }
    }

    /// A row of blocks for each row.
    pub fn blocks(role: Role, shape: &WeightShape) -> Self {
        let unit = shape.format.alignment() as u64;
        Self { unit, ..Self::dense(role, shape.row_bytes() as u64 / unit) }
    }

    /// A row of a matrix for each row.
    pub fn rows(role: Role, shape: &Shape, element: ElementType) -> Self {
        let [unit, first, stride] = [element.bytes(), shape.offset, shape.stride].map(|n| n as u64);
        Self { unit, first, stride, ..Self::dense(role, shape.columns as u64) }
    }

    /// All of a matrix, for every row.
    pub fn matrix(role: Role, shape: &Shape, element: ElementType) -> Self {
        Self { stride: 0, width: shape.with_offset(0).extent(), ..Self::rows(role, shape, element) }
    }

    /// What so many dense rows hold, for every row.
    pub fn all_of(self, rows: u64) -> Self {
        Self { stride: 0, width: self.width * rows, ..self }
    }

    /// The addresses that some rows use. It saturates, so that `check` refuses excess.
    pub fn bytes(&self, rows: &Range<u64>) -> Range<u64> {
        // Parts of a split batch run one after another, so they share their scratch.
        let rows = if self.role == Role::Scratch { 0..rows.end - rows.start } else { rows.clone() };
        let place = |row: u64, past: u64| {
            let units = (row / self.rows_each).saturating_mul(self.stride);
            let units = units.saturating_add(self.first).saturating_add(past);
            units.saturating_mul(self.unit).saturating_add(self.address)
        };
        place(rows.start, 0)..place(rows.end - 1, self.width)
    }

    /// Checks that a range of `size` bytes can serve `rows` rows, and returns the whole words that
    /// they touch.
    pub fn check(&self, size: u64, rows: u64) -> Result<Range<u64>> {
        let (name, address) = (self.role.name(), self.address);
        let alignment = self.unit.max(self.role.min_bytes());
        if !address.is_multiple_of(alignment) {
            let requirement = format!("at a multiple of {alignment} bytes");
            return Err(Error::invalid(name, format!("at byte {address}"), requirement));
        }
        let bytes = self.bytes(&(0..rows));
        holds(name, size, bytes.end - address, "bytes")?;
        Ok(bytes.start & !3..bytes.end.next_multiple_of(4))
    }

    /// What to bind for some rows: whole words, from the aligned boundary below them.
    pub fn window(&self, rows: &Range<u64>, alignment: u64) -> Range<u64> {
        let bytes = self.bytes(rows);
        bytes.start / alignment * alignment..bytes.end.next_multiple_of(4)
    }
}

/// Checks that a buffer is passed exactly when the options ask for it.
pub(super) fn check_optional(role: Role, is_passed: bool, asked_for: bool) -> Result<()> {
    let what = match role {
        Role::Unconditional => "guidance",
        Role::Drafts => "verification",
        Role::Parents => "trees",
        Role::DraftProbs => "them",
        _ => "it",
    };
    let (value, requirement) = match (is_passed, asked_for) {
        (false, true) => ("missing", format!("passed, as the options ask for {what}")),
        (true, false) => ("passed", format!("left out, as the options do not ask for {what}")),
        _ => return Ok(()),
    };
    Err(Error::invalid(role.name(), value, requirement))
}
