//! A caller's buffer range in the role that it plays, and the checks that keep kernels inside it.

use std::ops::Range;

use super::backend::{BufferSlice, Context, memory};
use crate::error::{Error, Result, holds};
use crate::kernel::Role;
use crate::{ElementType, Shape, WeightShape};

/// Row `r` uses `width` units of `unit` bytes, from `first + r / rows_each × stride`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand<'a> {
    pub role: Role,
    pub slice: BufferSlice<'a>,
    pub unit: u64,
    pub first: u64,
    pub stride: u64,
    pub width: u64,
    pub rows_each: u64,
}

impl<'a> Operand<'a> {
    /// `width` words for each row, with no gaps.
    pub fn dense(role: Role, slice: BufferSlice<'a>, width: u64) -> Self {
        Self { role, slice, unit: 4, first: 0, stride: width, width, rows_each: 1 }
    }

    /// `words` that any row may use, so that every part of a split batch binds them all.
    pub fn whole(role: Role, slice: BufferSlice<'a>, words: u64) -> Self {
        Self::dense(role, slice, words).all_of(1)
    }

    /// `floats` for each row, which are read four at a time.
    pub fn quads(role: Role, slice: BufferSlice<'a>, floats: u64) -> Self {
        Self { unit: 16, ..Self::dense(role, slice, floats / 4) }
    }

    /// A row of blocks for each row.
    pub fn blocks(role: Role, slice: BufferSlice<'a>, shape: &WeightShape) -> Self {
        let unit = shape.format.alignment() as u64;
        Self { unit, ..Self::dense(role, slice, shape.row_bytes() as u64 / unit) }
    }

    /// All of a matrix, for every row.
    pub fn matrix(role: Role, slice: BufferSlice<'a>, shape: &Shape, element: ElementType) -> Self {
        let (unit, first) = (element.bytes() as u64, shape.offset as u64);
        Self { unit, first, ..Self::whole(role, slice, shape.with_offset(0).extent()) }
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
            units.saturating_mul(self.unit).saturating_add(memory::address(&self.slice))
        };
        place(rows.start, 0)..place(rows.end - 1, self.width)
    }

    /// Checks that the slice can serve `rows` rows, and returns the whole words that they touch.
    pub fn check(&self, context: &Context, rows: u64) -> Result<Range<u64>> {
        let (name, offset) = (self.role.name(), memory::address(&self.slice));
        let alignment = self.unit.max(self.role.min_bytes());
        if !offset.is_multiple_of(alignment) {
            let requirement = format!("at a multiple of {alignment} bytes");
            return Err(Error::invalid(name, format!("at byte {offset}"), requirement));
        }
        let bytes = self.bytes(&(0..rows));
        holds(name, self.slice.size(), bytes.end - offset, "bytes")?;
        let end = bytes.end.next_multiple_of(4);
        memory::check_bindable(context, self.role, &self.slice, end)?;
        Ok(bytes.start & !3..end)
    }

    /// What to bind for some rows: whole words, from the aligned boundary below them.
    pub fn window(&self, rows: &Range<u64>, alignment: u64) -> Range<u64> {
        let bytes = self.bytes(rows);
        bytes.start / alignment * alignment..bytes.end.next_multiple_of(4)
    }
}

/// Checks that a buffer is passed exactly when the options ask for it.
pub(super) fn check_optional(
    role: Role,
    buffer: Option<BufferSlice>,
    asked_for: bool,
) -> Result<()> {
    let (value, requirement) = match (buffer, asked_for) {
        (None, true) => ("missing", "passed, as the options ask for it"),
        (Some(_), false) => ("passed", "left out, as the options do not ask for it"),
        _ => return Ok(()),
    };
    Err(Error::invalid(role.name(), value, requirement))
}

/// Checks operands that share a buffer. Each comes with the bytes that it touches.
pub(super) fn check_sharing(context: &Context, operands: &[(Operand, Range<u64>)]) -> Result<()> {
    for (place, (a, a_bytes)) in operands.iter().enumerate() {
        for (b, b_bytes) in &operands[place + 1..] {
            let either_is_written = a.role.is_written() || b.role.is_written();
            if !either_is_written || !memory::may_overlap(&a.slice, &b.slice) {
                continue;
            }
            if a_bytes.start < b_bytes.end && b_bytes.start < a_bytes.end {
                return Err(Error::Overlap { first: a.role.name(), second: b.role.name() });
            }
            memory::check_neighbours(context, a.role, b.role)?;
        }
    }
    Ok(())
}
