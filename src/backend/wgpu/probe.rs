//! This backend's part of [`crate::probe`].

use super::context::ContextOptions;
use super::{Context, wgpu};
use crate::{DeviceInfo, Result};

#[doc(hidden)]
impl ContextOptions {
    /// Subgroups of so many lanes in workgroup memory. At 64 it also takes RDNA's tuning.
    pub fn emulated_lanes(self, lanes: u32) -> Self {
        Self { emulated_lanes: Some(lanes), poses_as_rdna: lanes == 64, ..self }
    }

    /// The kernels, plans and rules of the other APIs, on Vulkan.
    pub fn portable(self) -> Self {
        Self { poses_as_portable: true, ..self }
    }

    /// A driver drops an access past a binding's end, so only a longer one lets it reach guard bytes.
    pub fn long_bindings(self) -> Self {
        Self { spare_binding_bytes: 1 << 16, ..self }
    }
}

#[doc(hidden)]
impl Context {
    /// Opens one of [`devices`](crate::devices).
    pub async fn open_as(
        device: &DeviceInfo,
        describe: impl FnOnce(&wgpu::Adapter) -> wgpu::DeviceDescriptor<'static>,
        options: &ContextOptions,
    ) -> Result<Self> {
        Self::open(device, describe, options).await
    }

    pub fn device_and_queue(&self) -> (&wgpu::Device, &wgpu::Queue) {
        (&self.driver.device, &self.driver.queue)
    }

    /// As wgpu's own calls, with its complaints as errors.
    pub fn allocate(&self, bytes: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        self.driver.allocate(bytes, usage)
    }

    pub fn submit<T>(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> T) -> Result<T> {
        self.driver.submit(record)
    }
}
