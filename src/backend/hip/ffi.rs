//! The part of HIP's C interface that the backend uses, which has been the same since ROCm 5.
//!
//! Enums are integers here, as a newer runtime has values that an older header lacks. Tests hold
//! every signature, constant and field to the bindings in `hip-sys`, which cannot be had unlinked.

use std::ffi::{c_char, c_void};

use libloading::Library;

/// A stream, event, graph, module or function, or device memory.
pub(super) type Handle = *mut c_void;

pub(super) const OUT_OF_MEMORY: u32 = 2;
pub(super) const NO_DEVICE: u32 = 100;
pub(super) const ATTRIBUTE_INTEGRATED: u32 = 16;
pub(super) const STREAM_NON_BLOCKING: u32 = 1;
#[cfg(any(test, feature = "cli"))]
pub(super) const CAPTURE_MODE_THREAD_LOCAL: u32 = 1;
pub(super) const CAPTURE_MODE_RELAXED: u32 = 2;
pub(super) const CAPTURE_STATUS_NONE: u32 = 0;

/// HIP 5's `hipDeviceProp_t`, which later runtimes keep for the unversioned `hipGetDeviceProperties`.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Properties {
    pub name: [u8; 256],
    pub memory_bytes: usize,
    before_pci: [u32; 25],
    pub pci_domain: i32,
    pub pci_bus: i32,
    pub pci_device: i32,
    before_target: [u32; 5],
    pub target: [u8; 256],
    /// The rest, and room for a runtime that would add to its end.
    spare: [u8; 4096],
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case, reason = "HIP's own names")]
        #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the program has graphs"))]
        pub(super) struct Functions {
            $(pub $name: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl Functions {
            /// # Safety
            ///
            /// The library is HIP's runtime, and outlives the result.
            pub unsafe fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: Each field has the type of the function that it is named for.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }

        /// A signature that differs from the binding's does not compile.
        #[cfg(all(test, feature = "hip-tests"))]
        #[test]
        fn every_function_is_found_and_has_the_signature_of_its_binding() {
            let loaded = super::runtime::functions().unwrap();
            $(
                let bound: unsafe extern "C" fn($(functions!(@any $argument)),*) -> _ =
                    hip_sys::hiprt::$name;
                let bound = bindings::Plain::address(bound, loaded.$name);
                assert_eq!(loaded.$name as usize, bound, stringify!($name));
            )*
        }
    };
    (@any $argument:ty) => { _ };
}

functions! {
    hipDeviceGetAttribute(*mut i32, u32, i32) -> u32;
    hipEventCreate(*mut Handle) -> u32;
    hipEventDestroy(Handle) -> u32;
    hipEventElapsedTime(*mut f32, Handle, Handle) -> u32;
    hipEventRecord(Handle, Handle) -> u32;
    hipFree(Handle) -> u32;
    hipGetDevice(*mut i32) -> u32;
    hipGetDeviceCount(*mut i32) -> u32;
    hipGetDeviceProperties(*mut Properties, i32) -> u32;
    hipGetErrorName(u32) -> *const c_char;
    hipGetLastError() -> u32;
    hipGraphDestroy(Handle) -> u32;
    hipGraphExecDestroy(Handle) -> u32;
    hipGraphInstantiate(*mut Handle, Handle, *mut Handle, *mut c_char, usize) -> u32;
    hipGraphLaunch(Handle, Handle) -> u32;
    hipMalloc(*mut Handle, usize) -> u32;
    hipMemcpyDtoDAsync(Handle, Handle, usize, Handle) -> u32;
    hipMemcpyDtoHAsync(*mut c_void, Handle, usize, Handle) -> u32;
    hipMemcpyHtoDAsync(Handle, *mut c_void, usize, Handle) -> u32;
    hipMemsetD8Async(Handle, u8, usize, Handle) -> u32;
    hipModuleGetFunction(*mut Handle, Handle, *const c_char) -> u32;
    hipModuleLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void, *mut *mut c_void) -> u32;
    hipModuleLoadData(*mut Handle, *const c_void) -> u32;
    hipRuntimeGetVersion(*mut i32) -> u32;
    hipSetDevice(i32) -> u32;
    hipStreamBeginCapture(Handle, u32) -> u32;
    hipStreamCreateWithFlags(*mut Handle, u32) -> u32;
    hipStreamDestroy(Handle) -> u32;
    hipStreamEndCapture(Handle, *mut Handle) -> u32;
    hipStreamGetCaptureInfo(Handle, *mut u32, *mut u64) -> u32;
    hipStreamIsCapturing(Handle, *mut u32) -> u32;
    hipStreamSynchronize(Handle) -> u32;
    hipThreadExchangeStreamCaptureMode(*mut u32) -> u32;
}

#[cfg(all(test, feature = "hip-tests"))]
mod bindings;
