//! What a device allows, and how its kernels are written.

use super::context::ContextOptions;
use super::wgpu;
use crate::backend::wgsl::{EMULATED_LANES, is_rdna, takes_matrices};
use crate::error::{Error, Result};
use crate::kernel::binding::TALLIES_BINDING;
use crate::kernel::wgsl::{Dialect, Target, packed::USUAL_BINDINGS};
use crate::plan::{Capabilities, Limits};

pub(super) const WIDE_ATOMICS: wgpu::Features = wgpu::Features::SHADER_INT64
    .union(wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS);

pub(super) const MATRICES: wgpu::Features = wgpu::Features::SUBGROUP
    .union(wgpu::Features::SHADER_F16)
    .union(wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX);

/// The widest subgroup of any API. Direct3D's drivers may report too few lanes, and a scan that stops
/// short of them gives wrong tokens.
const MOST_LANES: u32 = 128;

pub(super) fn describe(
    device: &wgpu::Device,
    options: &ContextOptions,
) -> Result<(Dialect, Limits)> {
    let (limits, features, adapter) = (device.limits(), device.features(), device.adapter_info());
    check_limits(&limits)?;
    let target = match adapter.backend {
        wgpu::Backend::Vulkan if !options.poses_as_portable => Target::Vulkan,
        wgpu::Backend::BrowserWebGpu => Target::Browser,
        _ => Target::Translated,
    };
    let is_vulkan = target == Target::Vulkan;
    let native = features.contains(wgpu::Features::SUBGROUP);
    let emulated_lanes = options.emulated_lanes.or((!native).then_some(EMULATED_LANES));
    let dialect = Dialect {
        max_lanes: emulated_lanes.unwrap_or(if is_vulkan {
            adapter.subgroup_max_size
        } else {
            MOST_LANES
        }),
        is_emulated: emulated_lanes.is_some(),
        pooled: options.pooled,
        target,
        packs: limits.max_storage_buffers_per_shader_stage < USUAL_BINDINGS,
    };
    let capabilities = Capabilities {
        max_threads: limits
            .max_compute_invocations_per_workgroup
            .min(limits.max_compute_workgroup_size_x),
        workgroup_bytes: limits.max_compute_workgroup_storage_size,
        max_lanes: dialect.max_lanes,
        is_native: false,
        // The kernel's reasoning is from Vulkan's memory model.
        hands_over: is_vulkan
            && features.contains(WIDE_ATOMICS)
            && limits.max_storage_buffers_per_shader_stage >= TALLIES_BINDING,
        is_rdna: options.poses_as_rdna || is_rdna(adapter.vendor, adapter.subgroup_min_size),
        has_matrices: is_vulkan
            && features.contains(MATRICES)
            && !dialect.is_emulated
            && takes_matrices(adapter.vendor),
        regroups_floats: !is_vulkan,
    };
    let binding_alignment = limits.min_storage_buffer_offset_alignment.max(16).into();
    let keeps_apart = target == Target::Browser || options.poses_as_portable;
    let limits = Limits {
        capabilities,
        binding_bytes: limits.max_storage_buffer_binding_size.min(Limits::MOST_BINDING_BYTES),
        binding_alignment,
        binding_gap: if keeps_apart { binding_alignment } else { 0 },
        buffer_bytes: limits.max_buffer_size,
        max_groups: limits.max_compute_workgroups_per_dimension,
    };
    Ok((dialect, limits))
}

fn check_limits(limits: &wgpu::Limits) -> Result<()> {
    let least = wgpu::Limits::downlevel_defaults();
    macro_rules! at_least {
        ($($limit:ident)*) => {$(
            if limits.$limit < least.$limit {
                let requirement = format!("at least {}", least.$limit);
                return Err(Error::invalid(stringify!($limit), limits.$limit, requirement));
            }
        )*};
    }
    at_least! {
        max_compute_invocations_per_workgroup
        max_compute_workgroup_size_x
        max_compute_workgroup_storage_size
        max_compute_workgroups_per_dimension
        max_storage_buffers_per_shader_stage
    }
    Ok(())
}
