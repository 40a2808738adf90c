//! Finding and opening adapters, for callers who bring no device of their own.

use super::context::{ContextOptions, NEEDS_DXC, api_name, device_descriptor_with_matrices};
use super::errors::contain_panic;
use super::{Context, wgpu};
use crate::{Backend, DeviceInfo, DeviceKind, Error, Result};

fn instance() -> wgpu::Instance {
    wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    })
}

/// Found once, so that a `DeviceInfo` keeps meaning the same adapter. Vulkan's come first, as the
/// kernels are fastest and best tested there.
#[cfg(not(web))]
async fn adapters() -> Vec<wgpu::Adapter> {
    static ADAPTERS: std::sync::LazyLock<Vec<wgpu::Adapter>> = std::sync::LazyLock::new(|| {
        let mut all = pollster::block_on(instance().enumerate_adapters(wgpu::Backends::PRIMARY));
        all.sort_by_key(|adapter| adapter.get_info().backend != wgpu::Backend::Vulkan);
        all
    });
    ADAPTERS.clone()
}

/// A browser offers one at a time, and that gives only one device.
#[cfg(web)]
async fn adapters() -> Vec<wgpu::Adapter> {
    if crate::wait::may_block().await || !wgpu::util::is_browser_webgpu_supported().await {
        return Vec::new();
    }
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    Vec::from_iter(instance().request_adapter(&options).await)
}

pub(crate) async fn devices() -> impl Iterator<Item = DeviceInfo> {
    adapters().await.into_iter().enumerate().map(|(place, adapter)| {
        let info = adapter.get_info();
        let has_subgroups = adapter.features().contains(wgpu::Features::SUBGROUP);
        let api = if info.backend == wgpu::Backend::Vulkan { "" } else { api_name(info.backend) };
        DeviceInfo {
            backend: Backend::Wgpu,
            kind: match info.device_type {
                wgpu::DeviceType::DiscreteGpu => DeviceKind::Discrete,
                wgpu::DeviceType::IntegratedGpu => DeviceKind::Integrated,
                wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => DeviceKind::Other,
                wgpu::DeviceType::Cpu => DeviceKind::Software,
            },
            driver: format!("{api} {} {}", info.driver, info.driver_info).trim().into(),
            subgroup_sizes: has_subgroups
                .then_some(info.subgroup_min_size..=info.subgroup_max_size),
            pci_slot: info.device_pci_bus_id.split_once('.').map(|(slot, _)| slot.into()),
            // A browser may keep it secret.
            name: if info.name.is_empty() { format!("{api} adapter") } else { info.name },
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

    pub(crate) async fn open(
        info: &DeviceInfo,
        describe: impl FnOnce(&wgpu::Adapter) -> wgpu::DeviceDescriptor<'static>,
        options: &ContextOptions,
    ) -> Result<Self> {
        crate::wait::refuse_to_block_a_browser().await?;
        let adapter =
            adapters().await.into_iter().nth(info.place).ok_or_else(|| Error::Unavailable {
                backend: Backend::Wgpu,
                reason: format!("{} is none of its adapters", info.name),
            })?;
        // Only DXC gives it subgroups. wgpu's other compiler takes long to fail on the sampler.
        let has_subgroups = adapter.features().contains(wgpu::Features::SUBGROUP);
        if adapter.get_info().backend == wgpu::Backend::Dx12 && !has_subgroups {
            let reason = format!("{} needs Shader Model 6; {NEEDS_DXC}", info.name);
            return Err(Error::Unavailable { backend: Backend::Wgpu, reason });
        }
        // A native adapter does all of its work before it returns the future.
        let opened = contain_panic(|| adapter.request_device(&describe(&adapter)))?.await;
        let (device, queue) = opened.map_err(Error::device)?;
        Self::with_options_async(&device, &queue, options).await
    }
}
