//! Runs a case on wgpu.

use super::Profile;
use crate::wgpu31::backend::{Buffer, BufferSlice, adapters};
use crate::wgpu31::{self as gpu, Bound, Context, ContextOptions, device_descriptor, wgpu};
use crate::{DeviceInfo, Result};

#[path = "engine/mod.rs"]
pub(super) mod engine;

pub(super) fn open(device: &DeviceInfo, profile: Profile) -> Result<Context> {
    let describe = |adapter: &wgpu::Adapter| match profile {
        Profile::Native | Profile::Graph => device_descriptor(adapter),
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
        options.poses_as_rdna = lanes == 64;
    }
    adapters::open(device, describe, &options)
}

fn for_one_case(context: &Context) -> Result<Context> {
    Ok(context.clone())
}

/// Each call of the result puts all the work in one submit.
fn submitter<'a>(
    context: &'a Context,
    _: Profile,
    work: &'a [Bound],
) -> Result<impl Fn() -> Result<()>> {
    Ok(|| context.submit(|encoder| work.iter().for_each(|bound| bound.record(encoder))))
}
