//! Finding and opening the devices of every backend. No other file of the picker names one.

use std::sync::Arc;

use super::on_gpu::OnGpu;
#[cfg(feature = "hip")]
use crate::backend::hip::{self, api::Platform};
#[cfg(feature = "vulkan")]
use crate::backend::vulkan;
#[cfg(all(feature = "wgpu30", not(feature = "wgpu31")))]
use crate::backend::wgpu30 as wgpu;
#[cfg(feature = "wgpu31")]
use crate::backend::wgpu31 as wgpu;
use crate::wait::block_on;
use crate::{Backend, DeviceInfo, DeviceKind, Error, Result};

/// Every device, best first: discrete cards, integrated ones, the CPU, then software drivers. Among
/// those of a kind, HIP's come first, then wgpu's, then those of the `vulkan` feature, then CUDA's.
///
/// A browser names its GPU only to [`devices_async`].
pub fn devices() -> Vec<DeviceInfo> {
    block_on(devices_async())
}

/// [`devices`], for a browser. Anywhere else it blocks all the same.
pub async fn devices_async() -> Vec<DeviceInfo> {
    let mut devices = vec![DeviceInfo::cpu()];
    #[cfg(has_wgpu)]
    devices.extend(wgpu::shared::adapters::devices().await);
    #[cfg(feature = "vulkan")]
    devices.extend(vulkan::devices::all());
    #[cfg(feature = "hip")]
    devices.extend(
        [Platform::Rocm, Platform::Cuda]
            .into_iter()
            .flat_map(hip::devices::all)
            .flatten()
            .flatten(),
    );
    rank(&mut devices);
    devices
}

/// `None` for the CPU.
pub(super) async fn open(device: &DeviceInfo) -> Result<Option<Arc<dyn OnGpu>>> {
    match device.backend {
        Backend::Cpu => Ok(None),
        #[cfg(has_wgpu)]
        Backend::Wgpu => {
            let options = wgpu::ContextOptions::new();
            Ok(Some(Arc::new(
                wgpu::Context::open(device, wgpu::Context::own_descriptor, &options).await?,
            )))
        }
        #[cfg(feature = "hip")]
        Backend::Hip | Backend::Cuda => Ok(Some(Arc::new(hip::Context::open(device)?))),
        #[cfg(feature = "vulkan")]
        Backend::Vulkan => Ok(Some(Arc::new(vulkan::Context::open(device, true)?))),
        #[cfg(not(all(has_wgpu, feature = "hip", feature = "vulkan")))]
        backend => Err(unavailable(backend)),
    }
}

/// Why a backend has no device.
pub(super) fn unavailable(backend: Backend) -> Error {
    #[cfg(feature = "hip")]
    if let Some(platform) =
        [Platform::Rocm, Platform::Cuda].into_iter().find(|own| own.backend() == backend)
        && let Err(why) = hip::devices::all(platform).and_then(|mut cards| cards.remove(0))
    {
        return why;
    }
    let no_vulkan =
        "no Vulkan device was found; install your GPU's Vulkan driver, or Mesa's lavapipe";
    let reason = match backend {
        Backend::Wgpu if cfg!(all(has_wgpu, web)) => {
            "no WebGPU adapter was found; it needs a browser with WebGPU, a page on HTTPS or localhost, \
             and `Picker::open_async`"
        }
        Backend::Wgpu if cfg!(all(has_wgpu, any(windows, target_vendor = "apple"))) => {
            "no Vulkan, Direct3D 12 or Metal device was found; install your GPU's driver"
        }
        Backend::Wgpu if cfg!(has_wgpu) => no_vulkan,
        Backend::Vulkan if cfg!(feature = "vulkan") => no_vulkan,
        Backend::Hip if cfg!(feature = "hip") => "HIP found no AMD card",
        Backend::Cuda if cfg!(feature = "cuda") => "CUDA found no card",
        Backend::Hip | Backend::Vulkan | Backend::Cuda => &format!(
            "this build of wavepick does not include it; build with `--features {backend}`"
        ),
        _ => "this build of wavepick does not include it",
    };
    Error::Unavailable { backend, reason: reason.into() }
}

fn rank(devices: &mut [DeviceInfo]) {
    // A card that either backend knows to be integrated is so.
    let is_integrated = |device: &&DeviceInfo| device.kind == DeviceKind::Integrated;
    let integrated: Vec<_> =
        devices.iter().filter(is_integrated).flat_map(|device| device.pci_slot.clone()).collect();
    for device in devices.iter_mut() {
        if device.pci_slot.as_ref().is_some_and(|slot| integrated.contains(slot)) {
            device.kind = DeviceKind::Integrated;
        }
    }
    devices.sort_by_key(|device| (device.kind as u8, device.backend != Backend::Hip));
}

#[test]
fn the_kind_of_card_counts_before_its_backend() {
    use {Backend::*, DeviceKind::*};
    let card = |(backend, kind, slot): (_, _, &str)| DeviceInfo {
        backend,
        kind,
        pci_slot: Some(slot.into()),
        ..DeviceInfo::cpu()
    };
    for said_by_hip in [Integrated, Discrete] {
        let mut devices =
            [(Wgpu, Integrated, "small"), (Wgpu, Discrete, "large"), (Hip, said_by_hip, "small")]
                .map(card);
        rank(&mut devices);
        let best_first =
            [(Wgpu, Discrete, "large"), (Hip, Integrated, "small"), (Wgpu, Integrated, "small")];
        assert_eq!(devices, best_first.map(card));
    }
}
