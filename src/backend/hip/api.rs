//! Calling a runtime: every status becomes a result, and a thread's current device is left as it was.

use super::ffi::{CAPTURE_MODE_RELAXED, Functions};
use super::{cuda, rocm};
use crate::{Backend, Error, Result};

/// Whose cards the kernels run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Platform {
    Rocm,
    Cuda,
}

/// A card, by its platform's number for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Device {
    pub platform: Platform,
    pub number: i32,
}

/// Calls a function that both platforms have, by HIP's name for it, inside `unsafe`.
macro_rules! call {
    ($platform:expr, $call:ident($($argument:expr),+ $(,)?)) => {
        $platform.functions().and_then(|runtime| {
            let (name, function) = runtime.$call;
            $platform.check(name, function($($argument),+))
        })
    };
}

impl Platform {
    pub fn backend(self) -> Backend {
        match self {
            Self::Rocm => Backend::Hip,
            Self::Cuda => Backend::Cuda,
        }
    }

    pub(super) fn unavailable(self, reason: String) -> Error {
        Error::Unavailable { backend: self.backend(), reason }
    }

    pub(super) fn functions(self) -> Result<&'static Functions> {
        match self {
            Self::Rocm => rocm::functions(),
            Self::Cuda => cuda::functions(),
        }
    }

    pub(super) fn check(self, call: &str, status: u32) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let name = match self {
            Self::Rocm => rocm::take_error(status),
            Self::Cuda => cuda::error_name(status),
        };
        let name = name.map_or("an unknown status".into(), |name| name.to_string_lossy());
        let message = format!("{call} returned {name} ({status})");
        Err(Error::Device { message, hip_status: Some(status) })
    }
}

pub(super) fn has_status(error: &Error, status: u32) -> bool {
    matches!(error, Error::Device { hip_status, .. } if *hip_status == Some(status))
}

/// Does some work with a device current, as every handle belongs to one.
pub(super) fn on_device<T>(device: Device, work: impl FnOnce() -> Result<T>) -> Result<T> {
    match device.platform {
        Platform::Rocm => rocm::on_device(device.number, work),
        Platform::Cuda => cuda::on_device(device.number, work),
    }
}

/// As [`on_device`], for work that allocates, frees or waits. Unless the thread's capture mode is
/// relaxed, a runtime refuses those during a capture of any stream, and ruins that capture.
pub(super) fn beside_captures<T>(device: Device, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut mode = CAPTURE_MODE_RELAXED;
    // SAFETY: The pointer is to a live integer.
    let mut swap =
        || unsafe { call!(device.platform, hipThreadExchangeStreamCaptureMode(&raw mut mode)) };
    on_device(device, || {
        swap()?;
        then(work(), swap())
    })
}

/// Some work's result, unless only the step that tidied up after it failed.
pub(super) fn then<T>(result: Result<T>, tidied: Result<()>) -> Result<T> {
    result.and_then(|value| tidied.map(|()| value))
}
