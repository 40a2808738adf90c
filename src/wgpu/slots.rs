//! Requests' state on the device.

use std::mem::offset_of;

use super::context::Context;
use super::wgpu;
use crate::error::at_most;
use crate::plan::slot::Slot;
use crate::{Error, Result, Sampling};

const SLOT_BYTES: u64 = size_of::<Slot>() as u64;

/// A slot of device memory for each request: its settings, seed, stream and position.
///
/// Writes go through the queue, so they land before all of the next submit, and need no new
/// binding. A slot that was never written gives [`Status::BAD_SETTINGS`](crate::Status).
#[derive(Clone, Debug)]
pub struct Slots {
    context: Context,
    pub(crate) buffer: wgpu::Buffer,
    count: usize,
}

impl Context {
    /// Allocates `count` slots.
    pub fn create_slots(&self, count: usize) -> Result<Slots> {
        let most = self.shared.buffer_limit / SLOT_BYTES;
        at_most("slot count", count as u64, most, "the device's largest buffer")?;
        let buffer = self.create_buffer(count as u64 * SLOT_BYTES)?;
        Ok(Slots { context: self.clone(), buffer, count })
    }

    /// A slot for each request, which must be valid.
    pub(crate) fn slots_for(&self, requests: &[Sampling]) -> Result<Slots> {
        let buffer = self.upload(&requests.iter().map(Slot::new).collect::<Vec<_>>())?;
        Ok(Slots { context: self.clone(), buffer, count: requests.len() })
    }
}

impl Slots {
    /// The number of slots.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Gives a slot to a new request, replacing all that it held.
    pub fn write(&self, slot: usize, request: &Sampling) -> Result<()> {
        request.validate()?;
        self.write_bytes(slot, 0, bytemuck::bytes_of(&Slot::new(request)))
    }

    /// Changes a request's settings, seed and stream. The slot keeps its own position.
    pub fn write_settings(&self, slot: usize, request: &Sampling) -> Result<()> {
        request.validate()?;
        let settings = Slot::new(request).settings;
        self.write_bytes(slot, offset_of!(Slot, settings), bytemuck::bytes_of(&settings))
    }

    /// Changes a request's position alone.
    pub fn write_position(&self, slot: usize, position: u32) -> Result<()> {
        self.write_bytes(slot, offset_of!(Slot, position), bytemuck::bytes_of(&position))
    }

    pub(crate) fn write_bytes(&self, slot: usize, offset: usize, bytes: &[u8]) -> Result<()> {
        if slot >= self.count {
            return Err(Error::invalid("slot", slot, format!("below the count of {}", self.count)));
        }
        self.context.write(&self.buffer, slot as u64 * SLOT_BYTES + offset as u64, bytes)
    }
}
