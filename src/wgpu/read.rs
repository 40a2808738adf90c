//! Reading buffers back to the host.

use super::context::{Context, guard};
use super::wgpu;
use crate::error::zeros;
use crate::wait::Wait;
use crate::{Error, Result};

impl Context {
    /// Waits for submitted work, and reads back the whole values in a range.
    ///
    /// The buffer needs `COPY_SRC` usage, and the range starts at a multiple of 4 bytes.
    pub fn read<T: bytemuck::Pod>(&self, range: wgpu::BufferSlice<'_>) -> Result<Vec<T>> {
        pollster::block_on(self.fetch(range, Wait::Blocking))
    }

    /// [`read`](Self::read), without blocking the thread.
    pub async fn read_async<T: bytemuck::Pod>(
        &self,
        range: wgpu::BufferSlice<'_>,
    ) -> Result<Vec<T>> {
        self.fetch(range, Wait::Yielding).await
    }

    pub(crate) async fn fetch<T: bytemuck::Pod>(
        &self,
        range: wgpu::BufferSlice<'_>,
        wait: Wait,
    ) -> Result<Vec<T>> {
        let count = (range.size() as usize).checked_div(size_of::<T>()).unwrap_or(0);
        if count == 0 {
            return Ok(Vec::new());
        }
        let staging = self.stage(range)?;
        let (sender, mapped) = futures_channel::oneshot::channel();
        guard(&self.device, || {
            staging.map_async(wgpu::MapMode::Read, .., |result| drop(sender.send(result)));
        })?;
        // A native device makes progress only while something polls it.
        let device = self.device.clone();
        let poll = move || device.poll(wgpu::PollType::wait_indefinitely()).map_err(Error::device);
        wait.for_work(poll).await?;
        mapped.await.map_err(Error::device)?.map_err(Error::device)?;

        let bytes = staging.get_mapped_range(..).map_err(Error::device)?;
        let mut values = zeros::<T>("the read-back", count)?;
        bytemuck::cast_slice_mut(&mut values).copy_from_slice(&bytes[..count * size_of::<T>()]);
        Ok(values)
    }

    /// Submits a copy of the range into a buffer that the host can map.
    fn stage(&self, range: wgpu::BufferSlice<'_>) -> Result<wgpu::Buffer> {
        let (source, offset) = (range.buffer(), range.offset());
        if !source.usage().contains(wgpu::BufferUsages::COPY_SRC) {
            let value = format!("in a buffer with {:?}", source.usage());
            return Err(Error::invalid("range", value, "in a buffer with COPY_SRC usage"));
        }
        let bytes = range.size().next_multiple_of(4);
        if !offset.is_multiple_of(4) || offset + bytes > source.size() {
            let value = format!("bytes {offset} to {}", offset + range.size());
            return Err(Error::invalid("range", value, "whole words of its buffer"));
        }
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let staging = self.allocate(bytes, usage)?;
        self.submit(|encoder| encoder.copy_buffer_to_buffer(source, offset, &staging, 0, bytes))?;
        Ok(staging)
    }
}
