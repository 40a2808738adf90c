//! A context on the caller's Vulkan device or HIP stream.

use std::ffi::{CStr, c_void};
use std::mem::{MaybeUninit, transmute};
use std::ptr;

use wavepick::dispatch::Context;
use wavepick::vulkan::ash::{self, vk, vk::Handle};
use wavepick::vulkan::{ContextOptions, Handles, Vulkan};

use crate::backend::{Hip, On};
use crate::enums::wavepick_bool;
use crate::error::{Result, call, free, wavepick_code};
use crate::pointers::{create, given, read};

/// Your device, on which operations are prepared.
pub struct wavepick_context(pub On<Context<Vulkan>, Context<Hip>>);

/// Your Vulkan handles, which outlive all that is made from the context.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_vulkan_handles {
    pub struct_size: usize,
    /// (PFN_vkVoidFunction)vkGetInstanceProcAddr
    pub get_instance_proc_addr: Option<unsafe extern "C" fn()>,
    pub instance: *mut c_void,
    pub physical_device: *mut c_void,
    pub device: *mut c_void,
    /// A VkQueue that can compute. Nothing else may use it during a call on slots, a read-back, or
    /// the first prepare of a head or a Markov draft. No other call uses it.
    pub queue: *mut c_void,
    /// Optional: your VkPipelineCache, which is not externally synchronised.
    pub pipeline_cache: u64,
    /// The instance's apiVersion, which is VK_API_VERSION_1_1 or later.
    pub api_version: u32,
    /// The queue's, and that of your command buffers.
    pub queue_family: u32,
    /// You enabled subgroupSizeControl and computeFullSubgroups.
    pub full_subgroups: wavepick_bool,
    /// You enabled shaderInt64 and shaderBufferInt64Atomics.
    pub wide_atomics: wavepick_bool,
    /// With full_subgroups, you enabled cooperativeMatrix, vulkanMemoryModel,
    /// vulkanMemoryModelDeviceScope, shaderFloat16, storageBuffer16BitAccess and
    /// uniformAndStorageBuffer16BitAccess.
    pub matrices: wavepick_bool,
}

growable!(wavepick_vulkan_handles: wide_atomics);

/// One of Vulkan's dispatchable handles.
pub fn handle<T: Handle>(name: &str, raw: *mut c_void) -> Result<T> {
    given(name, (!raw.is_null()).then(|| T::from_raw(raw.expose_provenance() as u64)))
}

/// # Safety
///
/// As for `vulkan::Context::new`, and the function is what its name says.
unsafe fn on_vulkan(raw: &wavepick_vulkan_handles) -> Result<Context<Vulkan>> {
    let lookup = given("get_instance_proc_addr", raw.get_instance_proc_addr)?;
    let (instance, device) = (handle("instance", raw.instance)?, handle("device", raw.device)?);
    let options = ContextOptions::new()
        .pipeline_cache(vk::PipelineCache::from_raw(raw.pipeline_cache))
        .full_subgroups(raw.full_subgroups != 0)
        .wide_atomics(raw.wide_atomics != 0)
        .matrices(raw.matrices != 0);
    // SAFETY: By this function's contract.
    unsafe {
        let lookup = transmute::<unsafe extern "C" fn(), vk::PFN_vkGetInstanceProcAddr>(lookup);
        let find = |name: &CStr| {
            lookup(instance, name.as_ptr()).map_or(ptr::null(), |found| found as *const c_void)
        };
        let instance = &ash::Instance::load_with(find, instance);
        let handles = Handles {
            instance,
            api_version: raw.api_version,
            physical_device: handle("physical_device", raw.physical_device)?,
            device: &ash::Device::load(instance.fp_v1_0(), device),
            queue: handle("queue", raw.queue)?,
            queue_family: raw.queue_family,
        };
        Ok(Context::<Vulkan>::new(&handles, &options)?)
    }
}

/// A context on your Vulkan device. It needs no feature or extension.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_context_create_vulkan(
    handles: *const wavepick_vulkan_handles,
    out: Option<&mut MaybeUninit<*mut wavepick_context>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let context = || unsafe { on_vulkan(&read("handles", handles)?) };
    call(|| create(out, || Ok(wavepick_context(On::Vulkan(context()?)))))
}

/// A context on a card, by HIP's number for it. Slots' writes and read-backs take their turn on
/// `stream`, a hipStream_t that outlives it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_context_create_hip(
    device: usize,
    stream: *mut c_void,
    out: Option<&mut MaybeUninit<*mut wavepick_context>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let context = || unsafe { crate::hip::context(device, stream) };
    call(|| create(out, || Ok(wavepick_context(On::Hip(context()?)))))
}

/// The same on an NVIDIA card and a cudaStream_t. Its operations are recorded by wavepick_record_hip().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_context_create_cuda(
    device: usize,
    stream: *mut c_void,
    out: Option<&mut MaybeUninit<*mut wavepick_context>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let context = || unsafe { crate::hip::context_on_cuda(device, stream) };
    call(|| create(out, || Ok(wavepick_context(On::Hip(context()?)))))
}

/// What was made from it stays usable.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_context_free(context: Option<Box<wavepick_context>>) {
    free(context);
}
