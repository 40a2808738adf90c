//! Requests' state on the device.

use std::collections::HashMap;
use std::mem::offset_of;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::{Context, Gpu, capacity::SlotCapacity, tenant::Tenant};
use crate::error::at_most;
use crate::kernel::slot::Header;
use crate::plan;
use crate::wait::block_on;
use crate::{Error, Progress, Result, Sampling};

/// A slot of device memory for each request: its settings, position and history.
///
/// Writes and edits need no new binding. On wgpu they go through the queue, and land before all of the
/// next submit. On Vulkan they take their turn on the context's queue, and on HIP on its stream. An
/// empty slot gives [`Status::BAD_SETTINGS`](crate::Status::BAD_SETTINGS).
#[derive(Clone, Debug)]
pub struct Slots<G: Gpu> {
    pub(crate) context: Context<G>,
    /// The slots, and then the scratch of their edits.
    pub(super) buffer: G::Buffer,
    pub(super) capacity: SlotCapacity,
    count: usize,
    tenants: Arc<Mutex<HashMap<usize, Tenant>>>,
    /// Bound at the first edit.
    pub(super) editor: Arc<OnceLock<G::Bound>>,
}

impl<G: Gpu> Context<G> {
    /// Allocates `count` empty slots, which together must fit one storage binding.
    pub fn create_slots(&self, count: usize, capacity: SlotCapacity) -> Result<Slots<G>> {
        capacity.validate()?;
        let counting = self.allocate_slots(count, capacity.with_counts());
        counting.or_else(|_| self.allocate_slots(count, capacity))
    }

    pub(super) fn allocate_slots(&self, count: usize, capacity: SlotCapacity) -> Result<Slots<G>> {
        let slot_bytes = 4 * capacity.words() as u64;
        let edit_words = plan::edit::scratch(capacity.history).words();
        let edit_bytes = self.limits.binding_gap + 4 * u64::from(edit_words);
        let room =
            self.limits.binding_bytes.min(self.limits.buffer_bytes.saturating_sub(edit_bytes));
        let reason = "the slots must fit one storage binding";
        at_most("slot count", count as u64, room / slot_bytes, reason)?;
        let buffer = self.create_buffer(count as u64 * slot_bytes + edit_bytes)?;
        let (tenants, editor) = Default::default();
        Ok(Slots { context: self.clone(), buffer, capacity, count, tenants, editor })
    }
}

impl<G: Gpu> Slots<G> {
    /// The number of slots.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Gives a slot to a request, replacing all that it held. To move a request that is under way,
    /// [`read`](Self::read) it and write one that [resumes](Sampling::resume) it. A request
    /// with the very history and position at which this slot was read to have stopped stays stopped
    /// too, unless its `prompt_length` says that all of that is a prompt.
    ///
    /// The slot takes the end of a history that is too long for it, unless the penalties would see
    /// more. That is an error, as is a penalty window that the slot cannot hold.
    pub fn write(&self, slot: usize, request: &Sampling) -> Result<()> {
        self.capacity.check(request, request.length())?;
        self.capacity.check_window(request)?;
        self.first_byte(slot)?;
        let mut tenants = self.tenants();
        let (request, tenant) = Tenant::replace(tenants.get(&slot), request);
        let (front, ring) = (self.capacity.front(&request), self.capacity.ring(&request));
        let mut parts = [(0, front), (self.capacity.ring_offset(), ring)];
        // Only a long write can be refused, and then the slot should stay as it was.
        parts.sort_by_key(|(_, words)| std::cmp::Reverse(words.len()));
        parts.iter().try_for_each(|(first, words)| self.write_words(slot, *first, words))?;
        tenants.insert(slot, tenant);
        Ok(())
    }

    /// Changes all of a request but its progress: the slot keeps its own position, history and
    /// count of generated tokens, and stays stopped if it is. A fork's stream stays, and so does a
    /// random seed unless `request` has a seed. The state stays while it is for the same sampler.
    ///
    /// It refuses what [`write`](Self::write) would, for the history that the slot was written with.
    pub fn write_settings(&self, slot: usize, request: &Sampling) -> Result<()> {
        self.first_byte(slot)?;
        let mut tenants = self.tenants();
        let empty = Tenant::default();
        let tenant = tenants.get(&slot).unwrap_or(&empty);
        self.capacity.check(request, tenant.length)?;
        let settings = tenant.with_settings(request)?;
        self.capacity.check_window(&settings)?;
        let (front, is_random) = (self.capacity.front(&settings), request.seed.is_random());
        // Only the lists can be refused, and they come first, so the slot then stays as it was.
        let stateful = request.extras.stateful();
        let (keeps_seed, keeps_state) =
            (is_random && tenant.is_random, stateful.is_some() && stateful == tenant.stateful);
        for words in Header::settings_words(front.len(), keeps_seed, keeps_state) {
            self.write_words(slot, words.start, &front[words])?;
        }
        let tenant = tenants.entry(slot).or_default();
        (tenant.is_random, tenant.prompt) = (is_random, settings.first_generated());
        tenant.stateful = stateful;
        Ok(())
    }

    /// Changes a request's position alone.
    pub fn write_position(&self, slot: usize, position: u32) -> Result<()> {
        self.write_words(slot, offset_of!(Header, counters.position) / 4, &[position])
    }

    /// Empties a slot whose request has left.
    pub fn clear(&self, slot: usize) -> Result<()> {
        self.write_words(slot, 0, &[0; Header::WORDS])?;
        self.tenants().remove(&slot);
        Ok(())
    }

    /// Waits for submitted work, and reads back how far a slot's request has come.
    pub fn read(&self, slot: usize) -> Result<Progress> {
        block_on(self.read_async(slot))
    }

    /// [`read`](Self::read), without blocking the thread.
    pub async fn read_async(&self, slot: usize) -> Result<Progress> {
        let start = self.first_byte(slot)?;
        let range = G::slice(&self.buffer, start..start + 4 * self.capacity.ring_end() as u64);
        let mut progress = self.capacity.progress(&self.context.read_async(range).await?);
        if let Some(tenant) = self.tenants().get_mut(&slot) {
            progress.fork_stream = tenant.fork_stream;
            if progress.stopped_at.is_some() {
                tenant.stopped = Some(progress.clone());
            }
        }
        Ok(progress)
    }

    pub(super) fn tenants(&self) -> MutexGuard<'_, HashMap<usize, Tenant>> {
        self.tenants.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes the first slots all at once.
    pub(crate) fn write_all(&self, requests: &[Sampling]) -> Result<()> {
        let mut words = vec![0; requests.len() * self.capacity.words()];
        for (slot, request) in words.chunks_mut(self.capacity.words()).zip(requests) {
            self.capacity.check(request, request.length())?;
            let (front, ring) = (self.capacity.front(request), self.capacity.ring(request));
            slot[..front.len()].copy_from_slice(&front);
            slot[self.capacity.ring_offset()..][..ring.len()].copy_from_slice(&ring);
        }
        self.context.write(G::slice(&self.buffer, ..), &words)
    }

    /// The same, so that they can be edited.
    #[cfg(feature = "cli")]
    pub(crate) fn fill(&self, requests: &[Sampling]) -> Result<()> {
        let tenants = requests.iter().map(|request| Tenant::replace(None, request).1);
        self.write_all(requests).map(|()| self.tenants().extend(tenants.enumerate()))
    }

    pub(crate) fn write_words(&self, slot: usize, first: usize, words: &[u32]) -> Result<()> {
        let start = self.first_byte(slot)? + 4 * first as u64;
        self.context.write(G::slice(&self.buffer, start..), words)
    }

    pub(super) fn first_byte(&self, slot: usize) -> Result<u64> {
        if slot >= self.count {
            return Err(Error::invalid("slot", slot, format!("below the count of {}", self.count)));
        }
        Ok(4 * slot as u64 * self.capacity.words() as u64)
    }
}
