//! Holds the declarations beside this file to the bindings in `hip-sys`.

use std::mem::offset_of;

use hip_sys::hiprt::*;

use super::*;

/// What a type of the bindings is declared as here.
pub(super) trait Plain {
    type As;

    /// Compiles only where `own` is the plain form of a bound function.
    fn address(self, _own: Self::As) -> usize
    where
        Self: Sized,
    {
        // SAFETY: It is called only on function pointers, which are as wide as this.
        unsafe { std::mem::transmute_copy(&self) }
    }
}

macro_rules! declared_as {
    ($($($bound:ty),+ => $own:ty;)*) => { $($(impl Plain for $bound { type As = $own; })+)* };
}

declared_as! {
    u8 => u8; i8 => i8; i32 => i32; u32 => u32; u64 => u64; usize => usize; f32 => f32;
    hipError_t, hipDeviceAttribute_t, hipStreamCaptureMode, hipStreamCaptureStatus => u32;
    c_void, ihipStream_t, ihipEvent_t, ihipGraph, hipGraphExec, hipGraphNode => c_void;
    ihipModule_t, ihipModuleSymbol_t => c_void;
    hipDeviceProp_t => Properties;
}

impl<T: Plain> Plain for *mut T {
    type As = *mut T::As;
}

impl<T: Plain> Plain for *const T {
    type As = *const T::As;
}

macro_rules! functions_of {
    ($($first:ident $($rest:ident)*)?) => {
        impl<R: Plain, $($first: Plain, $($rest: Plain),*)?> Plain
            for unsafe extern "C" fn($($first, $($rest),*)?) -> R
        {
            type As = unsafe extern "C" fn($($first::As, $($rest::As),*)?) -> R::As;
        }
        $(functions_of!($($rest)*);)?
    };
}

functions_of!(A B C D E F G H I J K);

#[test]
fn constants_and_fields_are_those_of_the_bindings() {
    let enums = [
        size_of::<hipError_t>(),
        size_of::<hipDeviceAttribute_t>(),
        size_of::<hipStreamCaptureMode>(),
        size_of::<hipStreamCaptureStatus>(),
    ];
    assert_eq!(enums, [size_of::<u32>(); 4]);
    for (own, bound) in [
        (OUT_OF_MEMORY, hipError_t::hipErrorOutOfMemory as u32),
        (NO_DEVICE, hipError_t::hipErrorNoDevice as u32),
        (ATTRIBUTE_INTEGRATED, hipDeviceAttribute_t::hipDeviceAttributeIntegrated as u32),
        (STREAM_NON_BLOCKING, hipStreamNonBlocking),
        (CAPTURE_MODE_THREAD_LOCAL, hipStreamCaptureMode::hipStreamCaptureModeThreadLocal as u32),
        (CAPTURE_MODE_RELAXED, hipStreamCaptureMode::hipStreamCaptureModeRelaxed as u32),
        (CAPTURE_STATUS_NONE, hipStreamCaptureStatus::hipStreamCaptureStatusNone as u32),
    ] {
        assert_eq!(own, bound);
    }
    for (own, bound) in [
        (offset_of!(Properties, name), offset_of!(hipDeviceProp_t, name)),
        (offset_of!(Properties, memory_bytes), offset_of!(hipDeviceProp_t, totalGlobalMem)),
        (offset_of!(Properties, pci_domain), offset_of!(hipDeviceProp_t, pciDomainID)),
        (offset_of!(Properties, pci_bus), offset_of!(hipDeviceProp_t, pciBusID)),
        (offset_of!(Properties, pci_device), offset_of!(hipDeviceProp_t, pciDeviceID)),
        (offset_of!(Properties, target), offset_of!(hipDeviceProp_t, gcnArchName)),
        (align_of::<Properties>(), align_of::<hipDeviceProp_t>()),
    ] {
        assert_eq!(own, bound);
    }
    assert!(size_of::<Properties>() >= size_of::<hipDeviceProp_t>());
}
