//! What only HIP's runtime does: a thread's current device, and a card's facts.

use std::ffi::CStr;
use std::sync::LazyLock;

use libloading::Library;

use super::api::{Platform::Rocm, then};
use super::devices::Card;
use super::ffi::{ATTRIBUTE_INTEGRATED, Functions, Handle, Properties, RocmFunctions};
use super::loader;
use crate::Result;

/// The library is never unloaded, so its functions stay valid.
static LOADED: LazyLock<Result<(Functions, RocmFunctions, Library)>> = LazyLock::new(|| {
    let library = loader::rocm()?;
    // SAFETY: The library is HIP's runtime, and is kept beside its functions.
    let find = || unsafe {
        Ok((Functions::find(&library, |name| name)?, RocmFunctions::find(&library, |name| name)?))
    };
    let (shared, own) = find().map_err(|error: libloading::Error| {
        Rocm.unavailable(format!("HIP's runtime lacks a function: {error}"))
    })?;
    Ok((shared, own, library))
});

macro_rules! own {
    ($call:ident($($argument:expr),+)) => {
        LOADED.as_ref().map_err(Clone::clone).and_then(|(_, own, _)| {
            Rocm.check(own.$call.0, own.$call.1($($argument),+))
        })
    };
}

pub(super) fn functions() -> Result<&'static Functions> {
    LOADED.as_ref().map(|(shared, ..)| shared).map_err(Clone::clone)
}

/// A status's name. From ROCm 7 a failure stays the thread's last error, where the caller would find
/// it later, so this clears that.
pub(super) fn take_error(status: u32) -> Option<&'static CStr> {
    let (_, own, _) = LOADED.as_ref().ok()?;
    // SAFETY: Both functions work with any integer, and the name is null or a static C string.
    unsafe {
        own.hipGetLastError.1();
        own.hipGetErrorName.1(status).as_ref().map(|name| CStr::from_ptr(name))
    }
}

pub(super) fn current_device() -> Result<i32> {
    let mut device = 0;
    // SAFETY: The pointer is to a live integer.
    unsafe { own!(hipGetDevice(&raw mut device)) }.map(|()| device)
}

pub(super) fn on_device<T>(device: i32, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let callers = current_device()?;
    if callers == device {
        return work();
    }
    // SAFETY: HIP checks the number.
    let switch = |device: i32| unsafe { own!(hipSetDevice(device)) };
    switch(device)?;
    then(work(), switch(callers))
}

/// # Safety
///
/// The stream is live, and is being captured.
pub(super) unsafe fn capture_number(stream: Handle) -> Result<u64> {
    let (mut status, mut number) = (0, 0);
    // SAFETY: The stream and the integers are live.
    unsafe { own!(hipStreamGetCaptureInfo(stream, &raw mut status, &raw mut number)) }
        .map(|()| number)
}

pub(super) fn card(device: i32) -> Result<Card> {
    let mut found: Properties = bytemuck::Zeroable::zeroed();
    let (mut version, mut integrated) = (0, 0);
    // SAFETY: The pointers are to live values, and the properties are plain numbers.
    unsafe {
        own!(hipGetDeviceProperties(&raw mut found, device))?;
        // Later runtimes leave this out of the old layout.
        own!(hipDeviceGetAttribute(&raw mut integrated, ATTRIBUTE_INTEGRATED, device))?;
        own!(hipRuntimeGetVersion(&raw mut version))?;
    }
    let target = Card::text(&found.target).split(':').next().unwrap_or_default().to_owned();
    Ok(Card {
        // A runtime that is older than its card may have no name for it.
        name: Some(Card::text(&found.name))
            .filter(|name| !name.is_empty())
            .unwrap_or(target.clone()),
        target,
        runtime: (version / 10_000_000, version / 100_000 % 100),
        memory_bytes: found.memory_bytes as u64,
        is_integrated: integrated != 0,
        pci_slot: [found.pci_domain, found.pci_bus, found.pci_device],
    })
}
