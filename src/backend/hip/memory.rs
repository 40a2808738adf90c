//! Device memory.

use std::ffi::c_void;
use std::ops::RangeBounds;
use std::ptr;
use std::sync::Arc;

use super::api::{Device, beside_captures, has_status};
use super::ffi::OUT_OF_MEMORY;
use crate::dispatch::driver::Region;
use crate::{Error, Result, Slice};

/// Device memory: the caller's, or from [`create_buffer`](crate::dispatch::Context::create_buffer). Clones share it.
///
/// The library's own is freed once no clone or [`Bound`](super::Bound) holds it, which waits for
/// the device. So keep it for as long as a captured graph may run.
#[derive(Clone, Debug)]
pub struct Buffer {
    address: u64,
    bytes: u64,
    allocation: Option<Arc<Allocation>>,
}

#[derive(Debug)]
struct Allocation {
    device: Device,
    address: u64,
}

/// A range of a [`Buffer`].
pub type BufferSlice<'a> = Slice<'a, Buffer>;

impl Buffer {
    /// Wraps a device pointer, which stays the caller's.
    ///
    /// # Safety
    ///
    /// Kernels on the device that it is used with can read the bytes, and write those that are
    /// passed as outputs or scratch, or to `write`. That holds until all the work that uses them has run.
    ///
    /// An async read is such work until its future ends, so do not drop one that has started.
    pub unsafe fn from_raw(pointer: *mut c_void, bytes: u64) -> Self {
        Self { address: pointer.expose_provenance() as u64, bytes, allocation: None }
    }

    /// What it holds is undefined.
    pub(super) fn allocate(device: Device, bytes: u64) -> Result<Self> {
        if bytes == 0 {
            return Ok(Self { address: 0, bytes, allocation: None });
        }
        let mut pointer = ptr::null_mut();
        // SAFETY: The pointer is to a live one.
        let allocate =
            || unsafe { call!(device.platform, hipMalloc(&raw mut pointer, bytes as usize)) };
        beside_captures(device, allocate).map_err(|error| {
            match has_status(&error, OUT_OF_MEMORY) {
                true => Error::OutOfMemory { purpose: "a device buffer", bytes },
                false => error,
            }
        })?;
        let address = pointer.expose_provenance() as u64;
        Ok(Self { address, bytes, allocation: Some(Arc::new(Allocation { device, address })) })
    }

    /// The device pointer, for your own kernels and copies.
    pub fn as_ptr(&self) -> *mut c_void {
        pointer(self.address)
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.bytes
    }

    /// A range of its bytes, less any part that lies outside it.
    pub fn slice(&self, bytes: impl RangeBounds<u64>) -> BufferSlice<'_> {
        Slice::whole(self, self.bytes).slice(bytes)
    }

    /// Checks what can be known about whether a device can reach it.
    pub(super) fn check_reach(&self, device: Device, name: &'static str) -> Result<()> {
        match &self.allocation {
            Some(own) if own.device != device => {
                let requirement = format!("on the context's device, {}", device.number);
                Err(Error::invalid(
                    name,
                    format!("on {} device {}", own.device.platform.backend(), own.device.number),
                    requirement,
                ))
            }
            None if self.address == 0 && self.bytes > 0 => {
                Err(Error::invalid(name, "a null pointer", "device memory"))
            }
            _ => Ok(()),
        }
    }
}

impl<'a> BufferSlice<'a> {
    pub(super) fn region(self) -> Region<'a, Buffer> {
        let Self { buffer, offset, .. } = self;
        Region { buffer, address: buffer.address.saturating_add(offset), size: self.size() }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: Nothing holds the memory any more, and freeing what `hipMalloc` or `cuMemAlloc` gave
        // waits for work that uses it.
        let free = || unsafe { call!(self.device.platform, hipFree(pointer(self.address))) };
        // Only a lost device fails here, and then nothing is left to release.
        let _ = beside_captures(self.device, free);
    }
}

pub(super) fn pointer(address: u64) -> *mut c_void {
    ptr::with_exposed_provenance_mut(address as usize)
}
