//! Reading buffers back to the host.

use super::{Wgpu, wgpu};
use crate::dispatch::driver::Region;
use crate::error::zeros;
use crate::wait::refuse_to_block_a_browser;
use crate::{Error, Result};

pub(super) fn unreadable() -> Error {
    Error::invalid("range", "in a buffer that is mapped or destroyed", "readable")
}

impl Wgpu {
    pub(super) async fn read_back<T: bytemuck::Pod>(
        &self,
        range: Region<'_, wgpu::Buffer>,
        count: usize,
    ) -> Result<Vec<T>> {
        refuse_to_block_a_browser().await?;
        let Region { buffer: source, address: offset, size } = range;
        let bytes = ((count * size_of::<T>()) as u64).next_multiple_of(4);
        if !offset.is_multiple_of(4) || offset + bytes > source.size() {
            let value = format!("bytes {offset} to {}", offset + size);
            return Err(Error::invalid("range", value, "whole words of its buffer"));
        }
        let (buffer, start) = match source.usage().contains(wgpu::BufferUsages::MAP_READ) {
            true => (source.clone(), offset),
            false => (self.stage(source, offset, bytes)?, 0),
        };
        let skipped = start % wgpu::MAP_ALIGNMENT;
        let window = start - skipped..start + bytes;
        let mapping = self.map(buffer, window.clone()).await?;
        let bytes = mapping.buffer.get_mapped_range(window).map_err(Error::device)?;
        let mut values = zeros::<T>("the read-back", count)?;
        bytemuck::cast_slice_mut(&mut values)
            .copy_from_slice(&bytes[skipped as usize..][..count * size_of::<T>()]);
        Ok(values)
    }

    /// Submits a copy into a buffer that the host can map.
    fn stage(&self, source: &wgpu::Buffer, offset: u64, bytes: u64) -> Result<wgpu::Buffer> {
        if !source.usage().contains(wgpu::BufferUsages::COPY_SRC) {
            let value = format!("in a buffer with {:?}", source.usage());
            let requirement = "in a buffer with COPY_SRC or MAP_READ usage";
            return Err(Error::invalid("range", value, requirement));
        }
        let staging =
            self.allocate(bytes, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST)?;
        self.submit(|encoder| encoder.copy_buffer_to_buffer(source, offset, &staging, 0, bytes))?;
        Ok(staging)
    }
}
