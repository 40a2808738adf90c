//! Buffers: the caller's, and the library's own.

use std::ops::RangeBounds;
use std::sync::{Arc, PoisonError};

use ash::vk::{self, Handle};
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme};
use gpu_allocator::{AllocationError, MemoryLocation};

use super::device::{Device, failure};
use crate::{Error, Result, Slice};

/// A `VkBuffer`: the caller's, or from [`create_buffer`](crate::dispatch::Context::create_buffer).
/// Clones share it.
///
/// The library's own is freed once no clone or [`Bound`](super::Bound) holds it. So keep it until
/// any commands of your own that use it have run.
#[derive(Clone, Debug)]
pub struct Buffer {
    raw: vk::Buffer,
    bytes: u64,
    own: Option<Arc<OwnBuffer>>,
}

/// A range of a [`Buffer`].
pub type BufferSlice<'a> = Slice<'a, Buffer>;

#[derive(Debug)]
pub(super) struct OwnBuffer {
    device: Arc<Device>,
    raw: vk::Buffer,
    bytes: u64,
    memory: Allocation,
}

impl Buffer {
    /// Wraps the first `bytes` of a buffer, which stays the caller's.
    ///
    /// # Safety
    ///
    /// It has so many bytes, with memory, on the device that it is used with, and belongs to the
    /// context's queue family. That holds until all the work that uses it has run. No other handle
    /// in the same call shares its memory.
    ///
    /// It has `STORAGE_BUFFER` usage to be bound, `TRANSFER_DST` to be written by the context, and
    /// `TRANSFER_SRC` to be read back.
    pub unsafe fn from_raw(buffer: vk::Buffer, bytes: u64) -> Self {
        Self { raw: buffer, bytes, own: None }
    }

    /// The handle, for your own commands.
    pub fn raw(&self) -> vk::Buffer {
        self.raw
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.bytes
    }

    /// A range of its bytes, less any part that lies outside it.
    pub fn slice(&self, bytes: impl RangeBounds<u64>) -> BufferSlice<'_> {
        Slice::whole(self, self.bytes).slice(bytes)
    }

    /// The bytes of one that the host can reach.
    pub(super) fn mapped(&self) -> Result<&[u8]> {
        self.own.as_ref().and_then(|own| own.memory.mapped_slice()).ok_or_else(not_mapped)
    }

    /// Checks what can be known about whether a device can reach it.
    pub(super) fn check_reach(&self, device: &Device, name: &'static str) -> Result<()> {
        match &self.own {
            Some(own) if own.device.handle() != device.handle() => {
                Err(Error::invalid(name, "on another device", "on the context's"))
            }
            None if self.raw.is_null() => Err(Error::invalid(name, "a null handle", "a buffer")),
            _ => Ok(()),
        }
    }
}

impl OwnBuffer {
    /// It has whole words, and what they hold is undefined. Any but `GpuOnly` is mapped and coherent.
    pub fn new(device: &Arc<Device>, bytes: u64, location: MemoryLocation) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        let bytes = bytes.next_multiple_of(4);
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let wanted = vk::BufferCreateInfo::default().size(bytes.max(4)).usage(usage);
        let no_memory = Error::OutOfMemory { purpose: "a device buffer", bytes };
        let refusal = |result| match result {
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => {
                no_memory.clone()
            }
            _ => failure(result),
        };
        // SAFETY: The device is live, and the buffer is not empty.
        let raw = unsafe { device.create_buffer(&wanted, None) }.map_err(refusal)?;
        let mut own = Self { device: device.clone(), raw, bytes, memory: Allocation::default() };
        let wanted = AllocationCreateDesc {
            name: "wavepick",
            // SAFETY: The buffer is the device's.
            requirements: unsafe { device.get_buffer_memory_requirements(raw) },
            location,
            linear: true,
            allocation_scheme: AllocationScheme::GpuAllocatorManaged,
        };
        let memory =
            device.allocator.lock().unwrap_or_else(PoisonError::into_inner).allocate(&wanted);
        own.memory = memory.map_err(|error| match error {
            AllocationError::OutOfMemory => no_memory.clone(),
            error => Error::device(error),
        })?;
        // SAFETY: The memory meets the buffer's requirements, and is its alone until both are dropped.
        unsafe { device.bind_buffer_memory(raw, own.memory.memory(), own.memory.offset()) }
            .map_err(refusal)?;
        Ok(own)
    }

    /// One that the host has filled.
    pub fn holding(device: &Arc<Device>, bytes: &[u8]) -> Result<Self> {
        let mut own = Self::new(device, bytes.len() as u64, MemoryLocation::CpuToGpu)?;
        let mapped = own.memory.mapped_slice_mut().ok_or_else(not_mapped)?;
        mapped[..bytes.len()].copy_from_slice(bytes);
        Ok(own)
    }

    pub fn share(self) -> Buffer {
        Buffer { raw: self.raw, bytes: self.bytes, own: Some(self.into()) }
    }
}

fn not_mapped() -> Error {
    Error::device("memory for the host is not mapped")
}

impl Drop for OwnBuffer {
    fn drop(&mut self) {
        // SAFETY: Work that uses it holds it, or a `Bound` does that lives until that work has run.
        unsafe { self.device.destroy_buffer(self.raw, None) };
        let mut allocator = self.device.allocator.lock().unwrap_or_else(PoisonError::into_inner);
        // It refuses only memory that is not its own.
        let _ = allocator.free(std::mem::take(&mut self.memory));
    }
}
