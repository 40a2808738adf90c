//! A caller's buffer range in the role that it plays, and the checks that keep kernels inside it.

use std::ops::Range;

use super::wgpu;
use crate::error::{Error, Result, holds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Logits,
    /// The logits again, for 16-byte loads.
    LogitQuads,
    Scratch,
    Starts,
    Lengths,
    Indices,
    Values,
    LogSumExp,
    Slots,
    Results,
    Masks,
    SlotMap,
    MaskMap,
    Drafts,
}

impl Role {
    pub fn binding(self) -> u32 {
        match self {
            Self::Logits => 1,
            Self::LogitQuads => 2,
            Self::Scratch => 3,
            Self::Starts | Self::Slots => 4,
            Self::Lengths | Self::Results => 5,
            Self::Indices | Self::Masks => 6,
            Self::Values | Self::SlotMap => 7,
            Self::LogSumExp | Self::MaskMap | Self::Drafts => 8,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Logits | Self::LogitQuads => "logits",
            Self::Scratch => "scratch",
            Self::Starts => "starts",
            Self::Lengths => "lengths",
            Self::Indices => "indices",
            Self::Values => "values",
            Self::LogSumExp => "log_sum_exp",
            Self::Slots => "slots",
            Self::Results => "results",
            Self::Masks => "masks",
            Self::SlotMap => "slot_map",
            Self::MaskMap => "mask_map",
            Self::Drafts => "drafts",
        }
    }

    pub fn is_written(self) -> bool {
        use Role::*;
        matches!(self, Scratch | Indices | Values | LogSumExp | Slots | Results)
    }

    /// The widest type that a kernel reads it as.
    pub fn min_bytes(self) -> u64 {
        if matches!(self, Self::LogitQuads | Self::Scratch | Self::Slots) { 16 } else { 4 }
    }
}

/// Row `r` uses `width` units of `unit` bytes, from `first + r / rows_each × stride`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand<'a> {
    pub role: Role,
    pub slice: wgpu::BufferSlice<'a>,
    pub unit: u64,
    pub first: u64,
    pub stride: u64,
    pub width: u64,
    pub rows_each: u64,
}

impl<'a> Operand<'a> {
    /// `width` words for each row, with no gaps.
    pub fn dense(role: Role, slice: wgpu::BufferSlice<'a>, width: u64) -> Self {
        Self { role, slice, unit: 4, first: 0, stride: width, width, rows_each: 1 }
    }

    /// `words` that any row may use, so that every part of a split batch binds them all.
    pub fn whole(role: Role, slice: wgpu::BufferSlice<'a>, words: u64) -> Self {
        Self { stride: 0, ..Self::dense(role, slice, words) }
    }

    /// The bytes of the buffer that some rows use. It saturates, so that `check` refuses excess.
    pub fn bytes(&self, rows: &Range<u64>) -> Range<u64> {
        // Parts of a split batch run one after another, so they share their scratch.
        let rows = if self.role == Role::Scratch { 0..rows.end - rows.start } else { rows.clone() };
        let place = |row: u64, past: u64| {
            let units = (row / self.rows_each).saturating_mul(self.stride);
            let units = units.saturating_add(self.first).saturating_add(past);
            units.saturating_mul(self.unit).saturating_add(self.slice.offset())
        };
        place(rows.start, 0)..place(rows.end - 1, self.width)
    }

    /// Checks that the slice can serve `rows` rows, and returns the whole words that they touch.
    pub fn check(&self, rows: u64) -> Result<Range<u64>> {
        let (name, buffer, offset) = (self.role.name(), self.slice.buffer(), self.slice.offset());
        if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
            let value = format!("a buffer with {:?}", buffer.usage());
            return Err(Error::invalid(name, value, "a buffer with STORAGE usage"));
        }
        let alignment = if self.role == Role::Logits { self.unit } else { self.role.min_bytes() };
        if !offset.is_multiple_of(alignment) {
            let requirement = format!("at a multiple of {alignment} bytes");
            return Err(Error::invalid(name, format!("at byte {offset}"), requirement));
        }
        let bytes = self.bytes(&(0..rows));
        holds(name, self.slice.size(), bytes.end - offset, "bytes")?;
        let end = bytes.end.next_multiple_of(4);
        holds(name, buffer.size() - offset, end - offset, "bytes, counting whole words")?;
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
    buffer: Option<wgpu::BufferSlice>,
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
pub(super) fn check_sharing(operands: &[(Operand, Range<u64>)], pooled: bool) -> Result<()> {
    for (place, (a, a_bytes)) in operands.iter().enumerate() {
        for (b, b_bytes) in &operands[place + 1..] {
            let written = (a.role.is_written(), b.role.is_written());
            if a.slice.buffer() != b.slice.buffer() || written == (false, false) {
                continue;
            }
            if a_bytes.start < b_bytes.end && b_bytes.start < a_bytes.end {
                return Err(Error::Overlap { first: a.role.name(), second: b.role.name() });
            }
            if written != (true, true) && !pooled {
                return Err(Error::invalid(
                    a.role.name(),
                    format!("in the same buffer as {}", b.role.name()),
                    "in another, unless the context was made with `ContextOptions::pooled`",
                ));
            }
        }
    }
    Ok(())
}

/// Stand-ins for buffers that a call does not use. No kernel touches them.
#[derive(Debug)]
pub(super) struct Placeholders([wgpu::Buffer; 2]);

impl Placeholders {
    /// The largest alignment that a device may ask for.
    const SPACING: u64 = 256;

    pub fn new(device: &wgpu::Device) -> Self {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("wavepick placeholder"),
            size: 9 * Self::SPACING,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        };
        Self([(); 2].map(|()| device.create_buffer(&descriptor)))
    }

    pub fn binding(&self, role: Role) -> wgpu::BufferBinding<'_> {
        wgpu::BufferBinding {
            buffer: &self.0[usize::from(role.is_written())],
            offset: u64::from(role.binding()) * Self::SPACING,
            size: wgpu::BufferSize::new(role.min_bytes()),
        }
    }
}
