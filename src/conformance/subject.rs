//! What the list runs on: the CPU, or a GPU set up in one of several ways.

use std::fmt;

use super::answer::{Answer, Failure};
use super::case::Case;
use super::{Tier, on_host, wgpu31::on_wgpu};
use crate::{Backend, DeviceInfo, Draw, ElementType, Result, Status, bf16, f16};

/// How a GPU is set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// All that the device offers, and no run-time checks.
    Native,
    /// Default limits and the device's own subgroups, with run-time checks and one pooled buffer.
    Checked,
    /// Default limits and no features, with subgroups of this many lanes in workgroup memory. At
    /// 64 it also takes RDNA's tuning. Its bindings reach over the guard bytes.
    Emulated(u32),
    /// On HIP, captured in a graph that is then replayed, with one pooled buffer.
    Graph,
    /// As `Native`, but through wgpu 30, whose shader translator is another.
    #[cfg(feature = "wgpu30")]
    Wgpu30,
}

impl Profile {
    /// The profiles that a tier runs. RADV runs RDNA cards at 64 lanes, and a device without
    /// subgroups emulates as many.
    pub fn of(backend: Backend, tier: Tier) -> &'static [Self] {
        use Profile::*;
        match (backend, tier) {
            (Backend::Cpu, _) => &[Native],
            (Backend::Wgpu, Tier::Quick) => &[Native, Emulated(64)],
            #[cfg(feature = "wgpu30")]
            (Backend::Wgpu, Tier::Full) => &[Native, Checked, Emulated(64), Emulated(128), Wgpu30],
            #[cfg(not(feature = "wgpu30"))]
            (Backend::Wgpu, Tier::Full) => &[Native, Checked, Emulated(64), Emulated(128)],
            (Backend::Hip, Tier::Quick) => &[Graph],
            (Backend::Hip, Tier::Full) => &[Native, Graph],
        }
    }

    /// Whether the inputs share a buffer with the outputs.
    pub(super) fn is_pooled(self) -> bool {
        matches!(self, Self::Checked | Self::Graph)
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Native => write!(formatter, "native"),
            Self::Graph => write!(formatter, "in a graph, pooled"),
            #[cfg(feature = "wgpu30")]
            Self::Wgpu30 => write!(formatter, "native, on wgpu 30"),
            Self::Checked => write!(formatter, "default limits, checked, pooled"),
            Self::Emulated(lanes) => write!(formatter, "default limits, {lanes} emulated lanes"),
        }
    }
}

/// A device that is ready to run cases.
#[derive(Debug)]
pub struct Subject {
    /// The device.
    pub device: DeviceInfo,
    /// How it is set up. The CPU is always native.
    pub profile: Profile,
    engine: Engine,
}

#[derive(Debug)]
enum Engine {
    Cpu,
    Wgpu(crate::wgpu31::Context),
    #[cfg(feature = "wgpu30")]
    Wgpu30(crate::wgpu30::Context),
    #[cfg(feature = "hip")]
    Hip(crate::hip::Context),
}

impl Subject {
    /// Opens a device.
    pub fn new(device: &DeviceInfo, profile: Profile) -> Result<Self> {
        let engine = match device.backend {
            #[cfg(feature = "wgpu30")]
            Backend::Wgpu if profile == Profile::Wgpu30 => {
                Engine::Wgpu30(super::wgpu30::on_wgpu::open(device, profile)?)
            }
            Backend::Wgpu => Engine::Wgpu(on_wgpu::open(device, profile)?),
            #[cfg(feature = "hip")]
            Backend::Hip => Engine::Hip(crate::hip::Context::open(device)?),
            #[cfg(not(feature = "hip"))]
            Backend::Hip => return Err(crate::picker::unavailable(Backend::Hip)),
            Backend::Cpu => Engine::Cpu,
        };
        Ok(Self { device: device.clone(), profile, engine })
    }

    /// The CPU has no slots to fill or spoil, no maps, and no promises to break.
    pub(super) fn can_run(&self, case: &Case, expected: &Answer) -> bool {
        let only_on_device =
            [Status::BAD_SETTINGS, Status::BROKEN_PROMISE, Status::BAD_MAP, Status::HISTORY_FULL];
        let needs_device =
            |draw: &Draw| only_on_device.iter().any(|&flag| draw.status.contains(flag));
        !matches!(self.engine, Engine::Cpu)
            || !(case.device.only || expected.draws.iter().any(needs_device))
    }

    pub(super) fn answer(&self, case: &Case, repeats: u32) -> Result<Answer, String> {
        let answer = match (&self.engine, case.matrix.element) {
            (Engine::Wgpu(context), _) => {
                on_wgpu::engine::run(context, case, self.profile, repeats)
            }
            #[cfg(feature = "wgpu30")]
            (Engine::Wgpu30(context), _) => {
                super::wgpu30::on_wgpu::engine::run(context, case, self.profile, repeats)
            }
            #[cfg(feature = "hip")]
            (Engine::Hip(context), _) => {
                super::on_hip::engine::run(context, case, self.profile, repeats)
            }
            (Engine::Cpu, ElementType::F32) => on_host::run::<f32>(case).map_err(Failure::from),
            (Engine::Cpu, ElementType::F16) => on_host::run::<f16>(case).map_err(Failure::from),
            (Engine::Cpu, ElementType::Bf16) => on_host::run::<bf16>(case).map_err(Failure::from),
        };
        let answer = match answer {
            Ok(answer) => answer,
            Err(Failure::Refused(error)) => Answer { error: Some(error), ..Answer::default() },
            Err(Failure::Fault(fault)) => return Err(fault),
        };
        Ok(Answer { is_from_device: !matches!(self.engine, Engine::Cpu), ..answer })
    }
}
