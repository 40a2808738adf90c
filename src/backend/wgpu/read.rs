//! Reading buffers back to the host.

use std::ops::Range;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::errors::{check_not_lost, guard};
use super::{Wgpu, poll, wgpu};
use crate::dispatch::driver::Region;
use crate::error::zeros;
use crate::wait::{may_block, wait_for};
use crate::{Error, Result};

/// A sleeping thread wakes later than most calls end, so a wait first polls for this long.
const POLL_FOR: Duration = Duration::from_micros(200);

/// A buffer that is mapped or about to be, until this is dropped.
struct Mapping<'a> {
    device: &'a wgpu::Device,
    buffer: wgpu::Buffer,
}

impl Drop for Mapping<'_> {
    fn drop(&mut self) {
        // wgpu 30 reports a buffer that has gone bad, which the caller has been told already.
        drop(guard(self.device, || self.buffer.unmap()));
    }
}

impl Wgpu {
    pub(super) async fn read_back<T: bytemuck::Pod>(
        &self,
        range: Region<'_, wgpu::Buffer>,
        count: usize,
    ) -> Result<Vec<T>> {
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
        // Only this wait can be cancelled. A cancelled mapping would let its submit end a later one
        // too early.
        if !may_block().await {
            let device = self.device.clone();
            wait_for(move || poll(&device, true)).await?;
        }
        let mapping = self.map(buffer, window.clone());
        let mapping = mapping.or_else(|error| check_not_lost(&self.device).and(Err(error)))?;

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

    fn map(&self, buffer: wgpu::Buffer, window: Range<u64>) -> Result<Mapping<'_>> {
        let (sender, mapped) = mpsc::channel();
        let started = guard(&self.device, || {
            buffer.map_async(wgpu::MapMode::Read, window, move |result| drop(sender.send(result)));
        });
        let mut outcome = mapped.try_recv().ok();
        // wgpu refuses a mapped buffer at once and reports nothing. That mapping is another's.
        if started.is_ok() && matches!(outcome, Some(Err(_))) {
            return Err(Error::invalid(
                "range",
                "in a buffer that is mapped or destroyed",
                "readable",
            ));
        }
        let (mapping, start) = (Mapping { device: &self.device, buffer }, Instant::now());
        started?;
        // A native device makes progress only while something polls it.
        while outcome.is_none() && start.elapsed() < POLL_FOR {
            poll(&self.device, false)?;
            outcome = mapped.try_recv().ok();
        }
        if outcome.is_none() {
            self.check_owns(&mapping.buffer)?;
            poll(&self.device, true)?;
        }
        let outcome = outcome.map_or_else(|| mapped.recv(), Ok);
        outcome.map_err(Error::device)?.map_err(Error::device)?;
        Ok(mapping)
    }

    /// Another device's buffer would never be mapped. Only an encoder can tell whose it is.
    fn check_owns(&self, buffer: &wgpu::Buffer) -> Result<()> {
        guard(&self.device, || {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let transition = wgpu::BufferTransition { buffer, state: wgpu::BufferUses::MAP_READ };
            encoder.transition_resources([transition].into_iter(), std::iter::empty());
            drop(encoder.finish());
        })
    }
}
