//! The features that a kernel with cooperative matrices needs.

use std::ffi::CStr;

use ash::{khr, vk};

#[derive(Default)]
pub(super) struct MatrixFeatures {
    matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
    model: vk::PhysicalDeviceVulkanMemoryModelFeatures<'static>,
    halves: vk::PhysicalDeviceShaderFloat16Int8Features<'static>,
    /// naga asks for these with any f16.
    storage: vk::PhysicalDevice16BitStorageFeatures<'static>,
}

impl MatrixFeatures {
    pub const EXTENSIONS: [&CStr; 3] = [
        khr::cooperative_matrix::NAME,
        khr::vulkan_memory_model::NAME,
        khr::shader_float16_int8::NAME,
    ];

    fn needed(&mut self) -> [&mut vk::Bool32; 6] {
        [
            &mut self.matrices.cooperative_matrix,
            &mut self.model.vulkan_memory_model,
            // With that model on, every kernel's atomics in buffers need this.
            &mut self.model.vulkan_memory_model_device_scope,
            &mut self.halves.shader_float16,
            &mut self.storage.storage_buffer16_bit_access,
            &mut self.storage.uniform_and_storage_buffer16_bit_access,
        ]
    }

    pub fn add_to_query<'a>(
        &'a mut self,
        all: vk::PhysicalDeviceFeatures2<'a>,
    ) -> vk::PhysicalDeviceFeatures2<'a> {
        let Self { matrices, model, halves, storage } = self;
        all.push_next(matrices).push_next(model).push_next(halves).push_next(storage)
    }

    /// After a query.
    pub fn has_all(&mut self) -> bool {
        self.needed().into_iter().all(|feature| *feature == vk::TRUE)
    }

    pub fn enable_in<'a>(
        &'a mut self,
        wanted: vk::DeviceCreateInfo<'a>,
    ) -> vk::DeviceCreateInfo<'a> {
        self.needed().into_iter().for_each(|feature| *feature = vk::TRUE);
        let Self { matrices, model, halves, storage } = self;
        wanted.push_next(matrices).push_next(model).push_next(halves).push_next(storage)
    }
}
