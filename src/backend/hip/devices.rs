//! Finding the cards that HIP can use.

use super::api::has_status;
use super::ffi::{ATTRIBUTE_INTEGRATED, NO_DEVICE, Properties};
use super::runtime;
use crate::{Backend, DeviceInfo, DeviceKind, Error, Result};

#[derive(Debug)]
pub(super) struct Card {
    pub name: String,
    /// Such as `gfx942`, without its features.
    pub target: String,
    /// HIP's major and minor version.
    pub runtime: (i32, i32),
    pub memory_bytes: u64,
    is_integrated: bool,
    pci_slot: String,
}

impl Card {
    pub fn new(device: i32) -> Result<Self> {
        let mut found: Properties = bytemuck::Zeroable::zeroed();
        let (mut version, mut integrated) = (0, 0);
        // SAFETY: The pointers are to live values, and the properties are plain numbers.
        unsafe {
            hip!(hipGetDeviceProperties(&raw mut found, device))?;
            // Later runtimes leave this out of the old layout.
            hip!(hipDeviceGetAttribute(&raw mut integrated, ATTRIBUTE_INTEGRATED, device))?;
            hip!(hipRuntimeGetVersion(&raw mut version))?;
        }
        let text = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or(bytes))
                .into_owned()
        };
        let target = text(&found.target).split(':').next().unwrap_or_default().to_owned();
        Ok(Self {
            // A runtime that is older than its card may have no name for it.
            name: Some(text(&found.name)).filter(|name| !name.is_empty()).unwrap_or(target.clone()),
            target,
            runtime: (version / 10_000_000, version / 100_000 % 100),
            memory_bytes: found.memory_bytes as u64,
            is_integrated: integrated != 0,
            pci_slot: format!(
                "{:04x}:{:02x}:{:02x}",
                found.pci_domain, found.pci_bus, found.pci_device
            ),
        })
    }

    /// The wave size that the kernels are compiled for: `subgroup.h` has the same rule.
    pub fn lanes(&self) -> u32 {
        if self.target.starts_with("gfx9") { 64 } else { 32 }
    }
}

pub(super) fn unavailable(reason: String) -> Error {
    Error::Unavailable { backend: Backend::Hip, reason }
}

/// How many cards there are, which is at least one.
pub(super) fn count() -> Result<usize> {
    runtime::functions()?;
    let mut count = 0;
    // SAFETY: The pointer is to a live integer.
    let cause = match unsafe { hip!(hipGetDeviceCount(&raw mut count)) } {
        Ok(()) if count > 0 => return Ok(count as usize),
        Err(error) if !has_status(&error, NO_DEVICE) => format!(" ({error})"),
        _ => String::new(),
    };
    Err(unavailable(format!(
        "HIP found no AMD card{cause}; check that `rocminfo` lists yours, and that you can open /dev/kfd"
    )))
}

/// Each card, or why it cannot be listed.
pub(crate) fn all() -> Result<Vec<Result<DeviceInfo>>> {
    let describe = |place: usize| {
        let card = Card::new(place as i32)?;
        Ok(DeviceInfo {
            backend: Backend::Hip,
            kind: if card.is_integrated { DeviceKind::Integrated } else { DeviceKind::Discrete },
            driver: format!("HIP {}.{}, {}", card.runtime.0, card.runtime.1, card.target),
            subgroup_sizes: Some(card.lanes()..=card.lanes()),
            name: card.name,
            pci_slot: Some(card.pci_slot),
            place,
        })
    };
    Ok((0..count()?).map(describe).collect())
}
