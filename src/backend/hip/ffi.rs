//! The part of HIP's C interface that the backend uses, which has been the same since ROCm 5.
//! CUDA's driver API has most of it under other names, with the same arguments and constants.
//!
//! Enums are integers here, as a newer runtime has values that an older header lacks. Tests hold
//! HIP's signatures, constants and fields to the bindings in `hip-sys`, which cannot be had unlinked.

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

/// Declares a table of functions, each with its name in the library.
macro_rules! table {
    ($Table:ident: $($name:ident($($argument:ty),*) -> $result:ty;)*) => {
        #[allow(non_snake_case, reason = "the runtime's own names")]
        #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the program has graphs"))]
        pub(super) struct $Table {
            $(pub $name: (&'static str, unsafe extern "C" fn($($argument),*) -> $result),)*
        }

        impl $Table {
            /// # Safety
            ///
            /// The function that `rename` names for each field has its type. The library outlives the result.
            pub unsafe fn find(
                library: &Library,
                rename: fn(&'static str) -> &'static str,
            ) -> Result<Self, libloading::Error> {
                Ok(Self { $($name: {
                    let name = rename(stringify!($name));
                    // SAFETY: By this function's contract.
                    (name, *unsafe { library.get(name.as_bytes()) }?)
                },)* })
            }
        }
    };
}

/// The same for some of HIP's, with CUDA's names for those that it has too.
macro_rules! hip_table {
    ($Table:ident, $test:ident: $($name:ident $(| $cuda:ident)? ($($argument:ty),*) -> $result:ty;)*) => {
        table!($Table: $($name($($argument),*) -> $result;)*);

        impl $Table {
            #[allow(dead_code, reason = "one table is HIP's alone")]
            pub fn in_cuda(name: &'static str) -> &'static str {
                $($(if name == stringify!($name) { return stringify!($cuda); })?)*
                name
            }
        }

        /// A signature that differs from the binding's does not compile.
        #[cfg(all(test, feature = "hip-tests"))]
        #[test]
        fn $test() {
            // SAFETY: That is what this test holds.
            let loaded = unsafe { $Table::find(&super::loader::rocm().unwrap(), |name| name) }.unwrap();
            $(
                let bound: unsafe extern "C" fn($(hip_table!(@any $argument)),*) -> _ =
                    hip_sys::hiprt::$name;
                let bound = bindings::Plain::address(bound, loaded.$name.1);
                assert_eq!(loaded.$name.1 as usize, bound, stringify!($name));
            )*
        }
    };
    (@any $argument:ty) => { _ };
}

hip_table! {
    Functions, the_shared_functions_have_the_signatures_of_their_bindings:
    hipEventCreateWithFlags | cuEventCreate(*mut Handle, u32) -> u32;
    hipEventDestroy | cuEventDestroy_v2(Handle) -> u32;
    hipEventElapsedTime | cuEventElapsedTime(*mut f32, Handle, Handle) -> u32;
    hipEventRecord | cuEventRecord(Handle, Handle) -> u32;
    hipFree | cuMemFree_v2(Handle) -> u32;
    hipGetDeviceCount | cuDeviceGetCount(*mut i32) -> u32;
    hipGraphDestroy | cuGraphDestroy(Handle) -> u32;
    hipGraphExecDestroy | cuGraphExecDestroy(Handle) -> u32;
    hipGraphInstantiate | cuGraphInstantiate_v2(*mut Handle, Handle, *mut Handle, *mut c_char, usize) -> u32;
    hipGraphLaunch | cuGraphLaunch(Handle, Handle) -> u32;
    hipMalloc | cuMemAlloc_v2(*mut Handle, usize) -> u32;
    hipMemcpyDtoDAsync | cuMemcpyDtoDAsync_v2(Handle, Handle, usize, Handle) -> u32;
    hipMemcpyDtoHAsync | cuMemcpyDtoHAsync_v2(*mut c_void, Handle, usize, Handle) -> u32;
    hipMemcpyHtoDAsync | cuMemcpyHtoDAsync_v2(Handle, *mut c_void, usize, Handle) -> u32;
    hipMemsetD8Async | cuMemsetD8Async(Handle, u8, usize, Handle) -> u32;
    hipModuleGetFunction | cuModuleGetFunction(*mut Handle, Handle, *const c_char) -> u32;
    hipModuleLaunchKernel | cuLaunchKernel(Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *mut *mut c_void, *mut *mut c_void) -> u32;
    hipModuleLoadData | cuModuleLoadData(*mut Handle, *const c_void) -> u32;
    hipStreamBeginCapture | cuStreamBeginCapture_v2(Handle, u32) -> u32;
    hipStreamCreateWithFlags | cuStreamCreate(*mut Handle, u32) -> u32;
    hipStreamDestroy | cuStreamDestroy_v2(Handle) -> u32;
    hipStreamEndCapture | cuStreamEndCapture(Handle, *mut Handle) -> u32;
    hipStreamIsCapturing | cuStreamIsCapturing(Handle, *mut u32) -> u32;
    hipStreamSynchronize | cuStreamSynchronize(Handle) -> u32;
    hipThreadExchangeStreamCaptureMode | cuThreadExchangeStreamCaptureMode(*mut u32) -> u32;
}

hip_table! {
    RocmFunctions, hips_own_functions_have_the_signatures_of_their_bindings:
    hipDeviceGetAttribute(*mut i32, u32, i32) -> u32;
    hipGetDevice(*mut i32) -> u32;
    hipGetDeviceProperties(*mut Properties, i32) -> u32;
    hipGetErrorName(u32) -> *const c_char;
    hipGetLastError() -> u32;
    hipRuntimeGetVersion(*mut i32) -> u32;
    hipSetDevice(i32) -> u32;
    hipStreamGetCaptureInfo(Handle, *mut u32, *mut u64) -> u32;
}

table! {
    CudaFunctions:
    cuCtxGetCurrent(*mut Handle) -> u32;
    cuCtxPopCurrent_v2(*mut Handle) -> u32;
    cuCtxPushCurrent_v2(Handle) -> u32;
    cuDeviceGet(*mut i32, i32) -> u32;
    cuDeviceGetAttribute(*mut i32, u32, i32) -> u32;
    cuDeviceGetName(*mut c_char, i32, i32) -> u32;
    cuDevicePrimaryCtxRetain(*mut Handle, i32) -> u32;
    cuDeviceTotalMem_v2(*mut usize, i32) -> u32;
    cuDriverGetVersion(*mut i32) -> u32;
    cuFuncGetAttribute(*mut i32, u32, Handle) -> u32;
    cuFuncSetAttribute(Handle, u32, i32) -> u32;
    cuGetErrorName(u32, *mut *const c_char) -> u32;
    cuInit(u32) -> u32;
}

#[cfg(all(test, feature = "hip-tests"))]
mod bindings;
