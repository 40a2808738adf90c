//! What the list runs on: the CPU, or a wgpu device set up in one of several ways.

use std::fmt;

use super::case::{Answer, Case};
use super::{Tier, engine, on_host};
use crate::wgpu31::backend::adapters;
use crate::wgpu31::{Context, ContextOptions, device_descriptor, wgpu};
use crate::{Backend, DeviceInfo, Draw, ElementType, Result, Status, bf16, f16};

/// How a wgpu device is set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// All that the device offers, and no run-time checks.
    Native,
    /// Default limits and the device's own subgroups, with run-time checks and one pooled buffer.
    Checked,
    /// Default limits and no features, with subgroups of this many lanes in workgroup memory.
    Emulated(u32),
}

impl Profile {
    /// The profiles that a tier runs. RADV runs RDNA cards at 64 lanes, and a device without
    /// subgroups emulates as many.
    pub fn of(tier: Tier) -> &'static [Self] {
        match tier {
            Tier::Quick => &[Self::Native, Self::Emulated(64)],
            Tier::Full => &[Self::Native, Self::Checked, Self::Emulated(64), Self::Emulated(128)],
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Native => write!(formatter, "native"),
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
    context: Option<Context>,
}

impl Subject {
    /// Opens a device.
    pub fn new(device: &DeviceInfo, profile: Profile) -> Result<Self> {
        let describe = |adapter: &wgpu::Adapter| match profile {
            Profile::Native => device_descriptor(adapter),
            Profile::Checked => wgpu::DeviceDescriptor {
                required_features: adapter.features() & wgpu::Features::SUBGROUP,
                ..Default::default()
            },
            Profile::Emulated(_) => Default::default(),
        };
        let checked = profile == Profile::Checked;
        let mut options = ContextOptions::new().runtime_checks(checked).pooled(checked);
        if let Profile::Emulated(lanes) = profile {
            options.emulated_lanes = Some(lanes);
        }
        let on_wgpu = device.backend == Backend::Wgpu;
        let context = on_wgpu.then(|| adapters::open(device, describe, &options)).transpose()?;
        Ok(Self { device: device.clone(), profile, context })
    }

    /// The CPU has no slots or maps to spoil, and no promises to break.
    pub(super) fn can_run(&self, case: &Case, expected: &Answer) -> bool {
        let only_on_device = [Status::BAD_SETTINGS, Status::BROKEN_PROMISE, Status::BAD_MAP];
        let needs_device =
            |draw: &Draw| only_on_device.iter().any(|&flag| draw.status.contains(flag));
        self.context.is_some() || !(case.device.only || expected.draws.iter().any(needs_device))
    }

    pub(super) fn answer(&self, case: &Case, repeats: u32) -> Result<Answer, String> {
        let answer = match (&self.context, case.matrix.element) {
            (Some(context), _) => {
                engine::run(context, case, self.profile == Profile::Checked, repeats)
            }
            (None, ElementType::F32) => on_host::run::<f32>(case).map(Ok),
            (None, ElementType::F16) => on_host::run::<f16>(case).map(Ok),
            (None, ElementType::Bf16) => on_host::run::<bf16>(case).map(Ok),
        };
        answer.unwrap_or_else(|error| Ok(Answer { error: Some(error), ..Answer::default() }))
    }
}
