//! Calling HIP: every status becomes a result, and a thread's current device is left as it was.
//!
//! Only calls and types that are the same in ROCm 5, 6 and 7 are used.

use std::ffi::{CStr, c_char};

use hip_sys::hiprt::{hipError_t, hipGetErrorName, hipGetLastError, hipStreamCaptureMode};

use crate::{Error, Result};

/// Calls a HIP function, inside `unsafe`, and checks its status.
macro_rules! hip {
    (@any $argument:expr) => { _ };
    ($call:ident($($argument:expr),+ $(,)?)) => {{
        let call: unsafe extern "C" fn($(hip!(@any $argument)),+) -> _ = hip_sys::hiprt::$call;
        let status = $crate::hip::api::Call::status(call, ($($argument,)+));
        $crate::hip::api::check(stringify!($call), status)
    }};
}

pub(super) const OUT_OF_MEMORY: u32 = hipError_t::hipErrorOutOfMemory as u32;
pub(super) const NO_DEVICE: u32 = hipError_t::hipErrorNoDevice as u32;

/// A HIP function, called as returning an integer.
///
/// `hip-sys` returns an enum of the statuses in HIP 5.4, of which a newer status would be an invalid
/// value.
pub(super) trait Call<Arguments> {
    /// # Safety
    ///
    /// As for the function itself.
    unsafe fn status(self, arguments: Arguments) -> u32;
}

macro_rules! calls_with {
    ($($first:ident $($rest:ident)*)?) => {$(
        impl<$first, $($rest),*> Call<($first, $($rest),*)>
            for unsafe extern "C" fn($first, $($rest),*) -> hipError_t
        {
            #[allow(non_snake_case)]
            unsafe fn status(self, ($first, $($rest),*): ($first, $($rest),*)) -> u32 {
                type Untyped<$first, $($rest),*> = unsafe extern "C" fn($first, $($rest),*) -> u32;
                // SAFETY: The enum is `repr(u32)`, and the C function returns any such integer.
                unsafe { std::mem::transmute::<Self, Untyped<$first, $($rest),*>>(self)($first, $($rest),*) }
            }
        }
        calls_with!($($rest)*);
    )?};
}

calls_with!(A B C D E F G H I J K);

pub(super) fn check(call: &'static str, status: u32) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    type ByEnum = unsafe extern "C" fn(hipError_t) -> *const c_char;
    type ByInteger = unsafe extern "C" fn(u32) -> *const c_char;
    type Clear = unsafe extern "C" fn() -> hipError_t;
    // SAFETY: Both functions work with any integer, and the name is null or a static C string.
    let name = unsafe {
        // From ROCm 7 a failure stays the thread's last error, where the caller would find it later.
        std::mem::transmute::<Clear, unsafe extern "C" fn() -> u32>(hipGetLastError)();
        let name = std::mem::transmute::<ByEnum, ByInteger>(hipGetErrorName)(status);
        if name.is_null() { c"an unknown status" } else { CStr::from_ptr(name) }
    };
    let message = format!("{call} returned {} ({status})", name.to_string_lossy());
    Err(Error::Device { message, hip_status: Some(status) })
}

pub(super) fn has_status(error: &Error, status: u32) -> bool {
    matches!(error, Error::Device { hip_status, .. } if *hip_status == Some(status))
}

/// Does some work with a device current, as HIP's handles belong to one.
pub(super) fn on_device<T>(device: i32, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut callers = 0;
    // SAFETY: The pointer is to a live integer.
    unsafe { hip!(hipGetDevice(&raw mut callers)) }?;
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
    let mut mode = hipStreamCaptureMode::hipStreamCaptureModeRelaxed as u32;
    // SAFETY: The pointer is to a live value, and the enum is a `u32`.
    let mut swap = || unsafe { hip!(hipThreadExchangeStreamCaptureMode((&raw mut mode).cast())) };
    swap()?;
    let result = on_device(device, work);
    let restored = swap();
    result.and_then(|value| restored.map(|()| value))
}
