//! Finding and opening Vulkan adapters, for callers who bring no device of their own.

use std::sync::LazyLock;

use super::errors::contain_panic;
use super::wgpu;
use super::{
    Context,
    context::{ContextOptions, device_descriptor_with_matrices},
};
use crate::{Backend, DeviceInfo, DeviceKind, Error, Result};

/// Found once, so that a `DeviceInfo` keeps meaning the same adapter.
static ADAPTERS: LazyLock<Vec<wgpu::Adapter>> = LazyLock::new(|| {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::VULKAN,
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    pollster::block_on(instance.enumerate_adapters(wgpu::Backends::VULKAN))
});

pub(crate) fn devices() -> impl Iterator<Item = DeviceInfo> {
    ADAPTERS.iter().enumerate().map(|(place, adapter)| {
        let info = adapter.get_info();
        let has_subgroups = adapter.features().contains(wgpu::Features::SUBGROUP);
        DeviceInfo {
            backend: Backend::Wgpu,
            kind: match info.device_type {
                wgpu::DeviceType::DiscreteGpu => DeviceKind::Discrete,
                wgpu::DeviceType::IntegratedGpu => DeviceKind::Integrated,
                wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => DeviceKind::Other,
                wgpu::DeviceType::Cpu => DeviceKind::Software,
            },
            driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
            subgroup_sizes: has_subgroups
                .then_some(info.subgroup_min_size..=info.subgroup_max_size),
            pci_slot: info.device_pci_bus_id.split_once('.').map(|(slot, _)| slot.into()),
            name: info.name,
            place,
        }
    })
}

impl Context {
    /// All that wavepick can use, for a device that only it will.
    #[doc(hidden)]
    pub fn own_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        // SAFETY: Only this crate's kernels run there, and the one with matrices stays in bounds.
        device_descriptor_with_matrices(adapter, unsafe { wgpu::ExperimentalFeatures::enabled() })
    }

    pub(crate) fn open(
        info: &DeviceInfo,
        describe: impl FnOnce(&wgpu::Adapter) -> wgpu::DeviceDescriptor<'static>,
        options: &ContextOptions,
    ) -> Result<Self> {
        let adapter = ADAPTERS.get(info.place).ok_or_else(|| Error::Unavailable {
            backend: Backend::Wgpu,
            reason: format!("{} is no Vulkan adapter", info.name),
        })?;
        let opened =
            contain_panic(|| pollster::block_on(adapter.request_device(&describe(adapter))))?;
        let (device, queue) = opened.map_err(Error::device)?;
        Self::with_options(&device, &queue, options)
    }
}
