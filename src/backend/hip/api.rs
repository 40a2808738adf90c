//! Calling HIP: every status becomes a result, and a thread's current device is left as it was.

use std::ffi::CStr;

use super::ffi::{CAPTURE_MODE_RELAXED, Functions};
use crate::{Error, Result};

/// Calls a HIP function, inside `unsafe`, and checks its status.
macro_rules! hip {
    ($call:ident($($argument:expr),+ $(,)?)) => {
        $crate::backend::hip::runtime::functions().and_then(|runtime| {
            $crate::backend::hip::api::check(runtime, stringify!($call), (runtime.$call)($($argument),+))
        })
    };
}

pub(super) fn check(runtime: &Functions, call: &'static str, status: u32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: Both functions work with any integer, and the name is null or a static C string.
    let name = unsafe {
        // From ROCm 7 a failure stays the thread's last error, where the caller would find it later.
        (runtime.hipGetLastError)();
        let name = (runtime.hipGetErrorName)(status);
        if name.is_null() { c"an unknown status" } else { CStr::from_ptr(name) }
    };
    let message = format!("{call} returned {} ({status})", name.to_string_lossy());
    Err(Error::Device { message, hip_status: Some(status) })
}

pub(super) fn has_status(error: &Error, status: u32) -> bool {
    matches!(error, Error::Device { hip_status, .. } if *hip_status == Some(status))
}

pub(super) fn current_device() -> Result<i32> {
    let mut device = 0;
    // SAFETY: The pointer is to a live integer.
    unsafe { hip!(hipGetDevice(&raw mut device)) }.map(|()| device)
}

/// Does some work with a device current, as HIP's handles belong to one.
pub(super) fn on_device<T>(device: i32, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let callers = current_device()?;
    if callers == device {
        return work();
    }
    // SAFETY: HIP checks the number.
    let switch = |device: i32| unsafe { hip!(hipSetDevice(device)) };
    switch(device)?;
    let result = work();
    let restored = switch(callers);
    result.and_then(|value| restored.map(|()| value))
}

/// As [`on_device`], for work that allocates, frees or waits. Unless the thread's capture mode is
/// relaxed, HIP refuses those during a capture of any stream, and ruins that capture.
pub(super) fn beside_captures<T>(device: i32, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut mode = CAPTURE_MODE_RELAXED;
    // SAFETY: The pointer is to a live integer.
    let mut swap = || unsafe { hip!(hipThreadExchangeStreamCaptureMode(&raw mut mode)) };
    swap()?;
    let result = on_device(device, work);
    let restored = swap();
    result.and_then(|value| restored.map(|()| value))
}
