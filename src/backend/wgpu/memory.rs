//! Making buffers, and wgpu's own rules for those of one call.

use super::Wgpu;
use super::wgpu::{self, BufferUsages as Usages};
use crate::dispatch::driver::{Pass, Use};
use crate::error::{Error, Result, at_most};
use crate::kernel::binding::Binding;

impl Wgpu {
    pub(super) fn create_storage(&self, bytes: u64) -> Result<wgpu::Buffer> {
        let buffer = self.allocate(bytes, Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST)?;
        self.shared.scopes.check_not_lost().map(|()| buffer)
    }

    /// Within a guard.
    pub(super) fn uniform(&self, contents: &[u8]) -> wgpu::Buffer {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("wavepick params"),
            size: contents.len() as u64,
            usage: Usages::UNIFORM | Usages::COPY_DST,
            mapped_at_creation: false,
        });
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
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
        self.shared
            .scopes
            .guard_allocation("a device buffer", bytes, || self.device.create_buffer(&descriptor))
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

/// A browser refuses writable bindings that overlap, and a binding starts at the aligned byte below its range.
pub(super) fn check_apart(
    driver: &Wgpu,
    pass: &Pass<'_, Wgpu>,
    bindings: &[Binding],
) -> Result<()> {
    let (gap, pooled) = (driver.shared.limits.binding_gap, driver.shared.dialect.pooled);
    let writable =
        bindings.iter().filter(|binding| gap > 0 && (pooled || binding.role.is_written()));
    let all = Vec::from_iter(writable.filter_map(|own| Some((own.role, pass.bound_at(own)?))));
    for (place, (role, (buffer, window))) in all.iter().enumerate() {
        for (other, (its_buffer, its_window)) in &all[place + 1..] {
            if buffer == its_buffer
                && window.start < its_window.end
                && its_window.start < window.end
            {
                let value = format!("in the same {gap} bytes of a buffer as {}", other.name());
                let requirement =
                    format!("clear of it in a browser: start each at a multiple of {gap} bytes");
                return Err(Error::invalid(role.name(), value, requirement));
            }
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
