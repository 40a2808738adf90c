//! Errors as codes and messages.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavepick::Error;
use wavepick_code::*;

/// How a call ended. Later versions may add codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum wavepick_code {
    WAVEPICK_OK = 0,
    /// An argument has a value that no device accepts, or is null.
    WAVEPICK_ERROR_INVALID = 1,
    /// A size is past a limit of the library, the device or the prepared operation.
    WAVEPICK_ERROR_TOO_LARGE = 2,
    /// A buffer is shorter than the call needs.
    WAVEPICK_ERROR_TOO_SHORT = 3,
    /// A range that the operation writes overlaps another.
    WAVEPICK_ERROR_OVERLAP = 4,
    /// The backend or the device is not there, or not in this build.
    WAVEPICK_ERROR_UNAVAILABLE = 5,
    WAVEPICK_ERROR_OUT_OF_MEMORY = 6,
    /// The device or its driver failed.
    WAVEPICK_ERROR_DEVICE = 7,
    /// A fault in wavepick itself.
    WAVEPICK_ERROR_INTERNAL = 8,
}

#[derive(Debug)]
pub struct Failure(wavepick_code, String);

pub type Result<T> = std::result::Result<T, Failure>;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid { .. } => WAVEPICK_ERROR_INVALID,
            Error::TooLarge { .. } => WAVEPICK_ERROR_TOO_LARGE,
            Error::TooShort { .. } => WAVEPICK_ERROR_TOO_SHORT,
            Error::Overlap { .. } => WAVEPICK_ERROR_OVERLAP,
            Error::Unavailable { .. } => WAVEPICK_ERROR_UNAVAILABLE,
            Error::OutOfMemory { .. } => WAVEPICK_ERROR_OUT_OF_MEMORY,
            Error::Device { .. } => WAVEPICK_ERROR_DEVICE,
            _ => WAVEPICK_ERROR_INTERNAL,
        };
        Self(code, error.to_string())
    }
}

pub fn invalid(argument: &str, value: impl Display, requirement: impl Display) -> Failure {
    Failure(WAVEPICK_ERROR_INVALID, format!("{argument} is {value}, but must be {requirement}"))
}

pub fn holds(argument: &str, available: usize, needed: usize, unit: &str) -> Result<()> {
    let message = || format!("{argument} holds {available} {unit}, but {needed} are needed");
    (available >= needed).then_some(()).ok_or_else(|| Failure(WAVEPICK_ERROR_TOO_SHORT, message()))
}

#[cfg(not(feature = "hip"))]
pub fn without_hip() -> Failure {
    let message = "this build of wavepick does not include HIP; install it with --hip";
    Failure(WAVEPICK_ERROR_UNAVAILABLE, message.into())
}

/// The body of every function that can fail.
pub fn call(body: impl FnOnce() -> Result<()>) -> wavepick_code {
    let Failure(code, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return WAVEPICK_OK,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            Failure(WAVEPICK_ERROR_INTERNAL, format!("a fault in wavepick: {text}"))
        }
    };
    let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
    // A thread that is ending has no place for it.
    let _ = MESSAGE.try_with(|last| last.replace(message));
    code
}

/// The body of every function that frees.
pub fn free<T>(handle: Option<Box<T>>) {
    call(|| {
        drop(handle);
        Ok(())
    });
}

/// Why this thread's last failed call failed, in UTF-8. It lasts until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_error_message() -> *const c_char {
    MESSAGE.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
