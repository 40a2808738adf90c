//! Requests' state on the device.

use std::mem::offset_of;

use super::backend::{Buffer, Context};
use crate::error::at_most;
use crate::plan::slot::{Header, SlotCapacity};
use crate::wait::Wait;
use crate::{Error, Progress, Result, Sampling};

/// A slot of device memory for each request: its settings, position and history.
///
/// Writes need no new binding. On wgpu they go through the queue, and land before all of the next
/// submit. On HIP they take their turn on the context's stream. An empty slot gives
/// [`Status::BAD_SETTINGS`](crate::Status::BAD_SETTINGS).
#[derive(Clone, Debug)]
pub struct Slots {
    context: Context,
    pub(crate) buffer: Buffer,
    pub(crate) capacity: SlotCapacity,
    count: usize,
}

impl Context {
    /// Allocates `count` empty slots, which together must fit one storage binding.
    pub fn create_slots(&self, count: usize, capacity: SlotCapacity) -> Result<Slots> {
        capacity.validate()?;
        let slot_bytes = 4 * capacity.words() as u64;
        let most = self.limits.binding_bytes.min(self.limits.buffer_bytes) / slot_bytes;
        at_most("slot count", count as u64, most, "the slots must fit one storage binding")?;
        let buffer = self.create_buffer(count as u64 * slot_bytes)?;
        Ok(Slots { context: self.clone(), buffer, capacity, count })
    }

    /// A slot for each request.
    pub(crate) fn slots_for(&self, requests: &[Sampling], capacity: SlotCapacity) -> Result<Slots> {
        let slots = self.create_slots(requests.len(), capacity)?;
        slots.write_all(requests)?;
        Ok(slots)
    }
}

impl Slots {
    /// The number of slots.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Gives a slot to a new request, replacing all that it held.
    ///
    /// The slot takes the end of a history that is too long for it, unless the penalties would see
    /// more: that is an error.
    pub fn write(&self, slot: usize, request: &Sampling) -> Result<()> {
        self.capacity.check_request(request)?;
        let (front, ring) = (self.capacity.front(request), self.capacity.ring(request));
        let mut parts = [(0, front), (self.capacity.ring_offset(), ring)];
        // Only a long write can be refused, and then the slot should stay as it was.
        parts.sort_by_key(|(_, words)| std::cmp::Reverse(words.len()));
        parts.iter().try_for_each(|(first, words)| self.write_words(slot, *first, words))
    }

    /// Changes all of a request but its progress: the slot keeps its own position and history,
    /// and stays stopped if it is.
    pub fn write_settings(&self, slot: usize, request: &Sampling) -> Result<()> {
        self.capacity.check_settings(request)?;
        let first = offset_of!(Header, settings) / 4;
        self.write_words(slot, first, &self.capacity.front(request)[first..])
    }

    /// Changes a request's position alone.
    pub fn write_position(&self, slot: usize, position: u32) -> Result<()> {
        self.write_words(slot, offset_of!(Header, counters.position) / 4, &[position])
    }

    /// Empties a slot whose request has left.
    pub fn clear(&self, slot: usize) -> Result<()> {
        self.write_words(slot, 0, &[0; Header::WORDS])
    }

    /// Waits for submitted work, and reads back how far a slot's request has come.
    pub fn read(&self, slot: usize) -> Result<Progress> {
        pollster::block_on(self.fetch(slot, Wait::Blocking))
    }

    /// [`read`](Self::read), without blocking the thread.
    pub async fn read_async(&self, slot: usize) -> Result<Progress> {
        self.fetch(slot, Wait::Yielding).await
    }

    async fn fetch(&self, slot: usize, wait: Wait) -> Result<Progress> {
        let start = self.first_byte(slot)?;
        let range = self.buffer.slice(start..start + 4 * self.capacity.words() as u64);
        Ok(self.capacity.progress(&self.context.fetch(range, wait).await?))
    }

    /// Writes the first slots all at once.
    pub(crate) fn write_all(&self, requests: &[Sampling]) -> Result<()> {
        let mut words = vec![0; requests.len() * self.capacity.words()];
        for (slot, request) in words.chunks_mut(self.capacity.words()).zip(requests) {
            self.capacity.check_request(request)?;
            let (front, ring) = (self.capacity.front(request), self.capacity.ring(request));
            slot[..front.len()].copy_from_slice(&front);
            slot[self.capacity.ring_offset()..][..ring.len()].copy_from_slice(&ring);
        }
        self.context.write(&self.buffer, 0, bytemuck::cast_slice(&words))
    }

    pub(crate) fn write_words(&self, slot: usize, first: usize, words: &[u32]) -> Result<()> {
        let start = self.first_byte(slot)? + 4 * first as u64;
        self.context.write(&self.buffer, start, bytemuck::cast_slice(words))
    }

    fn first_byte(&self, slot: usize) -> Result<u64> {
        if slot >= self.count {
            return Err(Error::invalid("slot", slot, format!("below the count of {}", self.count)));
        }
        Ok(4 * slot as u64 * self.capacity.words() as u64)
    }
}
