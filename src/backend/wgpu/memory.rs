//! wgpu's own rules for the buffers of one call.

use super::{BufferSlice, Context, wgpu};
use crate::error::{Error, Result, holds};
use crate::kernel::Role;

/// Where a slice starts, among the bytes that it may overlap.
pub(crate) fn address(slice: &BufferSlice) -> u64 {
    slice.offset()
}

pub(crate) fn may_overlap(a: &BufferSlice, b: &BufferSlice) -> bool {
    a.buffer() == b.buffer()
}

/// Checks that a slice can be bound up to the address `end`, which may lie just past it.
pub(crate) fn check_bindable(_: &Context, role: Role, slice: &BufferSlice, end: u64) -> Result<()> {
    let (buffer, offset) = (slice.buffer(), slice.offset());
    if !buffer.usage().contains(wgpu::BufferUsages::STORAGE) {
        let value = format!("a buffer with {:?}", buffer.usage());
        return Err(Error::invalid(role.name(), value, "a buffer with STORAGE usage"));
    }
    holds(role.name(), buffer.size() - offset, end - offset, "bytes, counting whole words")
}

/// Checks that two roles can lie apart in one buffer.
pub(crate) fn check_neighbours(context: &Context, a: Role, b: Role) -> Result<()> {
    if a.is_written() == b.is_written() || context.shared.dialect.pooled {
        return Ok(());
    }
    Err(Error::invalid(
        a.name(),
        format!("in the same buffer as {}", b.name()),
        "in another, unless the context was made with `ContextOptions::pooled`",
    ))
}
