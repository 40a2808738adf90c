//! A device, with what all of a context's objects share. Each of them holds it.

use std::fmt;
use std::ops::Deref;
use std::sync::Mutex;

use ash::vk;
use gpu_allocator::vulkan::{Allocator, AllocatorCreateDesc};

use super::Handles;
use crate::kernel::binding::PARAMS_BINDING;
use crate::{Error, Result};

/// The least that the allocator takes. An engine's own weights need the memory more.
const BLOCK_BYTES: u64 = 4 << 20;

pub(super) struct Device {
    /// It frees its blocks when it is dropped, so it comes before `raw`.
    pub allocator: Mutex<Allocator>,
    /// Every kernel has the same: the params, and then storage buffers up to this binding.
    pub last_binding: u32,
    pub set_layout: vk::DescriptorSetLayout,
    pub pipeline_layout: vk::PipelineLayout,
    raw: RawDevice,
}

/// The caller's, or one that the library opened.
pub(super) struct RawDevice {
    pub device: ash::Device,
    pub is_own: bool,
}

impl Device {
    /// # Safety
    ///
    /// As for `Context::new`, where `raw` is the handles' device.
    pub unsafe fn new(handles: &Handles, raw: RawDevice, last_binding: u32) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: handles.instance.clone(),
            device: raw.device.clone(),
            physical_device: handles.physical_device,
            debug_settings: Default::default(),
            buffer_device_address: false,
            allocation_sizes: gpu_allocator::AllocationSizes::new(BLOCK_BYTES, BLOCK_BYTES),
        });
        let allocator = allocator.map_err(Error::device)?.into();
        let (set_layout, pipeline_layout) = Default::default();
        let mut own = Self { allocator, last_binding, set_layout, pipeline_layout, raw };
        let entries = Vec::from_iter((0..=last_binding).map(|binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(descriptor_type(binding))
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        }));
        // SAFETY: The device is live, and its limits allow so many bindings.
        unsafe {
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            own.set_layout = own.create_descriptor_set_layout(&set, None).map_err(failure)?;
            let sets = [own.set_layout];
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            own.pipeline_layout = own.create_pipeline_layout(&layout, None).map_err(failure)?;
        }
        Ok(own)
    }
}

pub(super) fn descriptor_type(binding: u32) -> vk::DescriptorType {
    match binding {
        PARAMS_BINDING => vk::DescriptorType::UNIFORM_BUFFER,
        _ => vk::DescriptorType::STORAGE_BUFFER,
    }
}

pub(super) fn failure(result: vk::Result) -> Error {
    Error::device(format!("Vulkan returned VK_{result:?}"))
}

impl Deref for Device {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.raw.device
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.handle().fmt(formatter)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: Whatever uses them holds this value. One that was never made is null.
        unsafe {
            self.destroy_pipeline_layout(self.pipeline_layout, None);
            self.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

impl Drop for RawDevice {
    fn drop(&mut self) {
        if self.is_own {
            // SAFETY: Each of its objects held this value, and is gone.
            unsafe { self.device.destroy_device(None) };
        }
    }
}
