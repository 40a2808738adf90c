//! What only CUDA's driver does: contexts, a card's facts, and a kernel's share of workgroup memory.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::ptr;
use std::sync::{LazyLock, Mutex, PoisonError};

use libloading::Library;

use super::api::{Platform::Cuda, then};
use super::devices::Card;
use super::ffi::{CudaFunctions, Functions, Handle};
use super::loader;
use crate::Result;
use crate::plan::Capabilities;

const ATTRIBUTE_INTEGRATED: u32 = 18;
/// The domain, the bus and the device.
const ATTRIBUTES_PCI: [u32; 3] = [50, 33, 34];
const ATTRIBUTES_CAPABILITY: [u32; 2] = [75, 76];
const STATIC_SHARED_BYTES: u32 = 1;
const MOST_DYNAMIC_SHARED_BYTES: u32 = 8;

/// The library is never unloaded, so its functions stay valid.
static LOADED: LazyLock<Result<(Functions, CudaFunctions, Library)>> = LazyLock::new(|| {
    let library = loader::cuda()?;
    // SAFETY: The library is CUDA's driver, and is kept beside its functions. Its device pointers
    // are integers of a pointer's width, which are passed alike.
    let find = || unsafe {
        Ok((
            Functions::find(&library, Functions::in_cuda)?,
            CudaFunctions::find(&library, |name| name)?,
        ))
    };
    let (shared, own) = find().map_err(|error: libloading::Error| {
        Cuda.unavailable(format!("NVIDIA's driver lacks a function: {error}"))
    })?;
    Ok((shared, own, library))
});

macro_rules! own {
    ($call:ident($($argument:expr),+)) => {
        LOADED.as_ref().map_err(Clone::clone).and_then(|(_, own, _)| {
            Cuda.check(own.$call.0, own.$call.1($($argument),+))
        })
    };
}

pub(super) fn functions() -> Result<&'static Functions> {
    LOADED.as_ref().map(|(shared, ..)| shared).map_err(Clone::clone)
}

/// It comes before any other call, and may be repeated.
pub(super) fn start() -> Result<()> {
    // SAFETY: No flag is set.
    unsafe { own!(cuInit(0)) }
}

pub(super) fn error_name(status: u32) -> Option<&'static CStr> {
    let ((_, own, _), mut name) = (LOADED.as_ref().ok()?, ptr::null());
    // SAFETY: It works with any integer, and the name is null or a static C string.
    unsafe {
        own.cuGetErrorName.1(status, &raw mut name);
        name.as_ref().map(|name| CStr::from_ptr(name))
    }
}

fn handle_of(number: i32) -> Result<i32> {
    let mut device = 0;
    // SAFETY: The pointer is to a live integer.
    unsafe { own!(cuDeviceGet(&raw mut device, number)) }.map(|()| device)
}

/// The one that CUDA's runtime uses, and so an engine's pointers and streams. It is never released.
fn primary_context(number: i32) -> Result<Handle> {
    static RETAINED: Mutex<BTreeMap<i32, usize>> = Mutex::new(BTreeMap::new());
    let mut retained = RETAINED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&context) = retained.get(&number) {
        return Ok(ptr::with_exposed_provenance_mut(context));
    }
    let (device, mut context) = (handle_of(number)?, ptr::null_mut());
    // SAFETY: The pointer is to a live handle.
    unsafe { own!(cuDevicePrimaryCtxRetain(&raw mut context, device)) }?;
    retained.insert(number, context.expose_provenance());
    Ok(context)
}

pub(super) fn on_device<T>(number: i32, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (context, mut callers) = (primary_context(number)?, ptr::null_mut());
    // SAFETY: The context is live, and the pointer is to a live handle.
    unsafe {
        own!(cuCtxGetCurrent(&raw mut callers))?;
        if callers == context {
            return work();
        }
        own!(cuCtxPushCurrent_v2(context))?;
        then(work(), own!(cuCtxPopCurrent_v2(&raw mut callers)))
    }
}

/// A launch gets more than 48 KiB of workgroup memory only if its kernel has asked.
///
/// # Safety
///
/// The function is live, and its device is current.
pub(super) unsafe fn allow_all_lds(function: Handle) -> Result<()> {
    let (all, mut declared) = (Capabilities::native(32, true).workgroup_bytes as i32, 0);
    // SAFETY: By this function's contract, and the pointer is to a live integer.
    unsafe {
        own!(cuFuncGetAttribute(&raw mut declared, STATIC_SHARED_BYTES, function))?;
        own!(cuFuncSetAttribute(function, MOST_DYNAMIC_SHARED_BYTES, all - declared))
    }
}

pub(super) fn card(number: i32) -> Result<Card> {
    let device = handle_of(number)?;
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: The pointer is to a live integer.
        unsafe { own!(cuDeviceGetAttribute(&raw mut value, attribute, device)) }.map(|()| value)
    };
    let (mut name, mut memory_bytes, mut version) = ([0_u8; 256], 0, 0);
    // SAFETY: The pointers are to live values, and the name has the room that is stated.
    unsafe {
        own!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device))?;
        own!(cuDeviceTotalMem_v2(&raw mut memory_bytes, device))?;
        own!(cuDriverGetVersion(&raw mut version))?;
    }
    let ([major, minor], [domain, bus, place]) =
        (ATTRIBUTES_CAPABILITY.map(attribute), ATTRIBUTES_PCI.map(attribute));
    Ok(Card {
        name: Card::text(&name),
        target: format!("sm_{}{}", major?, minor?),
        runtime: (version / 1000, version / 10 % 100),
        memory_bytes: memory_bytes as u64,
        is_integrated: attribute(ATTRIBUTE_INTEGRATED)? != 0,
        pci_slot: [domain?, bus?, place?],
    })
}
