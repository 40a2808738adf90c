//! Making buffers, and wgpu's own rules for those of one call.

use super::Wgpu;
use super::errors::{check_not_lost, guard_allocation};
use super::wgpu::{self, BufferUsages as Usages};
use crate::dispatch::driver::Use;
use crate::error::{Error, Result, at_most};

impl Wgpu {
    pub(super) fn create_storage(&self, bytes: u64) -> Result<wgpu::Buffer> {
        let buffer = self.allocate(bytes, Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST)?;
        check_not_lost(&self.device).map(|()| buffer)
    }

    pub(super) fn allocate(&self, bytes: u64, usage: Usages) -> Result<wgpu::Buffer> {
        let most = self.shared.limits.buffer_bytes & !3;
        at_most("buffer size", bytes, most, "the device's largest buffer")?;
        let descriptor = wgpu::BufferDescriptor {
            label: Some("wavepick"),
            size: bytes.next_multiple_of(4),
            usage,
            mapped_at_creation: false,
        };
        guard_allocation(&self.device, "a device buffer", bytes, || {
            self.device.create_buffer(&descriptor)
        })
    }
}

pub(super) fn check(uses: &[Use<'_, wgpu::Buffer>], pooled: bool) -> Result<()> {
    for (place, used @ Use { role, region, .. }) in uses.iter().enumerate() {
        let (name, buffer) = (role.name(), region.buffer);
        if !buffer.usage().contains(Usages::STORAGE) {
            let value = format!("a buffer with {:?}", buffer.usage());
            return Err(Error::invalid(name, value, "a buffer with STORAGE usage"));
        }
        used.check_whole_words(buffer.size())?;
        let conflicts = |other: &&Use<'_, wgpu::Buffer>| {
            !pooled && other.region.buffer == buffer && other.role.is_written() != role.is_written()
        };
        if let Some(other) = uses[place + 1..].iter().find(conflicts) {
            return Err(Error::invalid(
                name,
                format!("in the same buffer as {}", other.role.name()),
                "in another, unless the context was made with `ContextOptions::pooled`",
            ));
        }
    }
    Ok(())
}

pub(super) fn check_write(range: wgpu::BufferSlice<'_>, bytes: u64) -> Result<()> {
    let (start, usage) = (range.offset(), range.buffer().usage());
    if !(start | bytes).is_multiple_of(4) {
        let value = format!("bytes {start} to {}", start + bytes);
        return Err(Error::invalid("range", value, "whole words of its buffer"));
    }
    if !usage.contains(Usages::COPY_DST) {
        let value = format!("in a buffer with {usage:?}");
        return Err(Error::invalid("range", value, "in a buffer with COPY_DST usage"));
    }
    Ok(())
}
