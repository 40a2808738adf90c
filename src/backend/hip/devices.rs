//! Finding a platform's cards.

use super::api::{Device, Platform, has_status};
use super::ffi::NO_DEVICE;
use super::{cuda, rocm, targets};
use crate::{DeviceInfo, DeviceKind, Result};

#[derive(Debug)]
pub(super) struct Card {
    pub name: String,
    /// Such as `gfx942`, without its features, or `sm_90`.
    pub target: String,
    /// The runtime's major and minor version.
    pub runtime: (i32, i32),
    pub memory_bytes: u64,
    pub is_integrated: bool,
    /// Its domain, bus and device.
    pub pci_slot: [i32; 3],
}

impl Card {
    pub fn new(device: Device) -> Result<Self> {
        match device.platform {
            Platform::Rocm => rocm::card(device.number),
            Platform::Cuda => cuda::card(device.number),
        }
    }

    /// A C string in an array.
    pub fn text(bytes: &[u8]) -> String {
        String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes)).into_owned()
    }

    /// The wave size that the kernels are compiled for: `subgroup.h` has the same rule.
    pub fn lanes(&self) -> u32 {
        if self.target.starts_with("gfx9") { 64 } else { 32 }
    }

    /// Whether `matrix.h` has instructions for it: NVIDIA's cards, and RDNA 3 and 4.
    pub fn has_matrices(&self) -> bool {
        ["sm_", "gfx110", "gfx115", "gfx120"].iter().any(|start| self.target.starts_with(start))
    }
}

/// How many cards there are, which is at least one.
pub(super) fn count(platform: Platform) -> Result<usize> {
    targets::require_any(platform)?;
    platform.functions()?;
    let started = if platform == Platform::Cuda { cuda::start() } else { Ok(()) };
    let mut count = 0;
    // SAFETY: The pointer is to a live integer.
    let cause = match started
        .and_then(|()| unsafe { call!(platform, hipGetDeviceCount(&raw mut count)) })
    {
        Ok(()) if count > 0 => return Ok(count as usize),
        Err(error) if !has_status(&error, NO_DEVICE) => format!(" ({error})"),
        _ => String::new(),
    };
    Err(platform.unavailable(match platform {
        Platform::Rocm => format!(
            "HIP found no AMD card{cause}; check that `rocminfo` lists yours, and that you can open /dev/kfd"
        ),
        Platform::Cuda => format!("CUDA found no card{cause}; check that `nvidia-smi` lists yours"),
    }))
}

/// Each card, or why it cannot be listed.
pub(crate) fn all(platform: Platform) -> Result<Vec<Result<DeviceInfo>>> {
    let describe = |place: usize| {
        let card = Card::new(Device { platform, number: place as i32 })?;
        let ([domain, bus, device], (major, minor)) = (card.pci_slot, card.runtime);
        let runtime = platform.backend().to_string().to_uppercase();
        Ok(DeviceInfo {
            backend: platform.backend(),
            kind: if card.is_integrated { DeviceKind::Integrated } else { DeviceKind::Discrete },
            driver: format!("{runtime} {major}.{minor}, {}", card.target),
            subgroup_sizes: Some(card.lanes()..=card.lanes()),
            name: card.name,
            pci_slot: Some(format!("{domain:04x}:{bus:02x}:{device:02x}")),
            place,
        })
    };
    Ok((0..count(platform)?).map(describe).collect())
}
