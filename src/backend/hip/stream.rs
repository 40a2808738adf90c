//! Streams: the caller's, and the library's own.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::api::{Device, Platform, beside_captures, on_device};
use super::ffi::{CAPTURE_STATUS_NONE, Handle, STREAM_NON_BLOCKING};
use super::rocm;
use crate::{Error, Result};

/// A `hipStream_t`, or on CUDA a `cudaStream_t`, that stays the caller's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(usize);

impl Stream {
    /// The null stream, which cannot be captured.
    pub const DEFAULT: Self = Self(0);

    /// Wraps a `hipStream_t`.
    ///
    /// # Safety
    ///
    /// It is null, or a stream of the device that it is used with. It is not destroyed while this
    /// value, or a [`Context`](super::Context) made with it or anything made from that, is in use.
    ///
    /// While an operation runs, nothing else writes its buffers or slots. So where work shares
    /// them, order it between streams, and do not enqueue it on one stream from two threads at once.
    ///
    /// An async read uses the stream from another thread until its future ends. So do not begin a
    /// capture meanwhile, and do not pass `hipStreamPerThread`.
    pub unsafe fn from_raw(stream: *mut c_void) -> Self {
        Self(stream.expose_provenance())
    }

    pub(super) fn raw(self) -> Handle {
        ptr::with_exposed_provenance_mut(self.0)
    }

    /// Enqueues work that writes device memory. Safe code can reach the null stream from any thread,
    /// and a write between an operation's launches would break the bounds that they rely on.
    pub(super) fn in_one_piece(self, enqueue: impl FnOnce() -> Result<()>) -> Result<()> {
        static NULL_STREAM: Mutex<()> = Mutex::new(());
        let lock = || NULL_STREAM.lock().unwrap_or_else(PoisonError::into_inner);
        let _turn = (self == Self::DEFAULT).then(lock);
        enqueue()
    }

    /// Enqueues some work and waits for it. A wait would ruin a capture, so that is refused first.
    pub(super) fn finish(self, device: Device, enqueue: impl FnOnce() -> Result<()>) -> Result<()> {
        beside_captures(device, || {
            self.refuse_capture(device.platform)?;
            let enqueued = enqueue();
            // SAFETY: The stream is live, by `from_raw`'s contract.
            enqueued.and(unsafe { call!(device.platform, hipStreamSynchronize(self.raw())) })
        })
    }

    /// Whether it is `hipStreamPerThread`.
    pub(super) fn is_per_thread(self) -> bool {
        self.0 == 2
    }

    fn is_captured(self, platform: Platform) -> Result<bool> {
        let mut status = 0_u32;
        // SAFETY: The stream and the integer are live.
        unsafe { call!(platform, hipStreamIsCapturing(self.raw(), &raw mut status)) }?;
        Ok(status != CAPTURE_STATUS_NONE)
    }

    /// The number of the capture that one of HIP's is in, if any.
    pub(super) fn capture(self) -> Result<Option<u64>> {
        // SAFETY: The stream is live, and is being captured.
        self.is_captured(Platform::Rocm)?
            .then(|| unsafe { rocm::capture_number(self.raw()) })
            .transpose()
    }

    pub(super) fn refuse_capture(self, platform: Platform) -> Result<()> {
        if !self.is_captured(platform)? {
            return Ok(());
        }
        let requirement = "outside a capture for a call that allocates or waits";
        Err(Error::invalid("the context's stream", "being captured", requirement))
    }
}

/// A stream that does not wait for the null stream.
#[derive(Debug)]
pub(super) struct OwnStream {
    device: Device,
    pub stream: Stream,
}

impl OwnStream {
    pub fn new(device: Device) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: The pointer is to a live handle. The stream lives until this value is dropped.
        on_device(device, || unsafe {
            call!(device.platform, hipStreamCreateWithFlags(&raw mut raw, STREAM_NON_BLOCKING))?;
            Ok(Self { device, stream: Stream::from_raw(raw) })
        })
    }
}

impl Drop for OwnStream {
    fn drop(&mut self) {
        // SAFETY: Its users hold this value. HIP lets work that is still queued finish.
        let destroy =
            || unsafe { call!(self.device.platform, hipStreamDestroy(self.stream.raw())) };
        // Only a lost device fails here, and then nothing is left to release.
        let _ = beside_captures(self.device, destroy);
    }
}
