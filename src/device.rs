//! Backends, and the devices that they can run on.

use std::fmt;
use std::ops::RangeInclusive;

/// An implementation of the operations. All give the same indices and tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// The reference, in plain Rust.
    Cpu,
    /// WGSL kernels, through wgpu on Vulkan, Direct3D 12, Metal or WebGPU.
    Wgpu,
    /// Native kernels for AMD cards, with the `hip` feature.
    Hip,
    /// The WGSL kernels on Vulkan itself, with the `vulkan` feature.
    Vulkan,
    /// The native kernels on NVIDIA cards, with the `cuda` feature.
    Cuda,
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Cpu => "cpu",
            Self::Wgpu => "wgpu",
            Self::Hip => "hip",
            Self::Vulkan => "vulkan",
            Self::Cuda => "cuda",
        })
    }
}

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A virtual GPU, or one that does not say.
    Other,
    /// The host's processor.
    Cpu,
    /// A GPU driver that runs on the host's processor, such as lavapipe.
    Software,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Discrete => "discrete",
            Self::Integrated => "integrated",
            Self::Other => "other",
            Self::Cpu => "cpu",
            Self::Software => "software",
        })
    }
}

/// A device that a [`Picker`](crate::Picker) can run on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    /// The backend that drives it.
    pub backend: Backend,
    /// Its name, as the driver gives it.
    pub name: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The driver's name and version.
    pub driver: String,
    /// The subgroup sizes that it may use, or `None` without subgroup operations.
    pub subgroup_sizes: Option<RangeInclusive<u32>>,
    /// The card's PCI domain, bus and device, by which two backends know it as one.
    pub pci_slot: Option<String>,
    /// Its place in its backend's own list.
    pub(crate) place: usize,
}

impl DeviceInfo {
    pub(crate) fn cpu() -> Self {
        Self {
            backend: Backend::Cpu,
            name: "CPU".into(),
            kind: DeviceKind::Cpu,
            driver: "built in".into(),
            subgroup_sizes: None,
            pci_slot: None,
            place: 0,
        }
    }
}
