//! Making a context on the caller's device.

use std::sync::Arc;

use super::errors::{check_not_lost, guard_allocation};
use super::pipelines::Pipelines;
use super::{Context, Wgpu, driver::Shared, is_own_queue, placeholders::Placeholders, wgpu};
use crate::backend::wgsl::{EMULATED_LANES, is_rdna, takes_matrices};
use crate::error::{Error, Result};
use crate::kernel::{binding::TALLIES_BINDING, wgsl::Dialect};
use crate::plan::{Capabilities, Limits};

const WIDE_ATOMICS: wgpu::Features = wgpu::Features::SHADER_INT64
    .union(wgpu::Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS);

const MATRICES: wgpu::Features = wgpu::Features::SUBGROUP
    .union(wgpu::Features::SHADER_F16)
    .union(wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX);

/// The features and limits that make wavepick fastest on an adapter.
///
/// None is required: a device with default limits and no features gives the same results. Pass
/// the descriptor to `request_device`, or merge it into your own.
pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    let offered = adapter.limits();
    let required_limits = wgpu::Limits {
        max_compute_invocations_per_workgroup: offered.max_compute_invocations_per_workgroup,
        max_compute_workgroup_size_x: offered.max_compute_workgroup_size_x,
        max_compute_workgroup_storage_size: offered.max_compute_workgroup_storage_size,
        max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
        max_storage_buffers_per_shader_stage: offered
            .max_storage_buffers_per_shader_stage
            .min(TALLIES_BINDING),
        max_buffer_size: offered.max_buffer_size,
        ..wgpu::Limits::default().or_worse_values_from(&offered)
    };
    wgpu::DeviceDescriptor {
        label: Some("wavepick"),
        required_features: adapter.features() & (wgpu::Features::SUBGROUP | WIDE_ATOMICS),
        required_limits,
        ..Default::default()
    }
}

/// [`device_descriptor`], and cooperative matrices where the adapter has them, for a head with
/// [`Products::Matrices`](crate::Products::Matrices).
///
/// wgpu calls them experimental, and gives them only to a device whose owner accepts that. So you pass
/// its token, `wgpu::ExperimentalFeatures::enabled()`.
pub fn device_descriptor_with_matrices(
    adapter: &wgpu::Adapter,
    experimental_features: wgpu::ExperimentalFeatures,
) -> wgpu::DeviceDescriptor<'static> {
    let mut descriptor = device_descriptor(adapter);
    if experimental_features.is_enabled() && adapter.features().contains(MATRICES) {
        descriptor.required_features |= MATRICES;
        descriptor.experimental_features = experimental_features;
    }
    descriptor
}

/// How a [`Context`] compiles its kernels.
#[derive(Clone, Debug, Default)]
pub struct ContextOptions {
    pub(super) pooled: bool,
    pub(super) runtime_checks: bool,
    // `probe.rs` sets these.
    pub(super) emulated_lanes: Option<u32>,
    pub(super) poses_as_rdna: bool,
    pub(super) spare_binding_bytes: u64,
}

impl ContextOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Lets inputs share a buffer with outputs or scratch, in ranges that do not overlap.
        ///
        /// wgpu cannot bind one buffer both read-only and writable, so inputs are then declared
        /// writable. They are still never written.
        pub fn pooled(pooled: bool);
        /// Keeps wgpu's bounds checks, loop bounds and zeroing of workgroup memory, which are slower.
        /// The kernels stay in bounds without them.
        pub fn runtime_checks(runtime_checks: bool);
    }
}

impl Context {
    /// A context with the default options.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        Self::with_options(device, queue, &ContextOptions::new())
    }

    /// A context for a device that has at least wgpu's default compute limits, and its own queue.
    ///
    /// On any backend but Vulkan, it first runs a few kernels and waits for them. A device that
    /// gives a wrong answer is refused.
    pub fn with_options(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        options: &ContextOptions,
    ) -> Result<Self> {
        let (limits, features) = (device.limits(), device.features());
        check_limits(&limits)?;
        let native = features.contains(wgpu::Features::SUBGROUP);
        let emulated_lanes = options.emulated_lanes.or((!native).then_some(EMULATED_LANES));
        let adapter = device.adapter_info();
        let dialect = Dialect {
            max_lanes: emulated_lanes.unwrap_or(adapter.subgroup_max_size),
            is_emulated: emulated_lanes.is_some(),
            pooled: options.pooled,
        };
        let capabilities = Capabilities {
            max_threads: limits
                .max_compute_invocations_per_workgroup
                .min(limits.max_compute_workgroup_size_x),
            workgroup_bytes: limits.max_compute_workgroup_storage_size,
            max_lanes: dialect.max_lanes,
            is_native: false,
            // The kernel's reasoning is from Vulkan's memory model.
            hands_over: adapter.backend == wgpu::Backend::Vulkan
                && features.contains(WIDE_ATOMICS)
                && limits.max_storage_buffers_per_shader_stage >= TALLIES_BINDING,
            is_rdna: options.poses_as_rdna || is_rdna(adapter.vendor, adapter.subgroup_min_size),
            has_matrices: adapter.backend == wgpu::Backend::Vulkan
                && features.contains(MATRICES)
                && !dialect.is_emulated
                && takes_matrices(adapter.vendor),
        };
        let limits = Limits {
            capabilities,
            binding_bytes: limits.max_storage_buffer_binding_size.min(Limits::MOST_BINDING_BYTES),
            binding_alignment: limits.min_storage_buffer_offset_alignment.max(16).into(),
            buffer_bytes: limits.max_buffer_size,
            max_groups: limits.max_compute_workgroups_per_dimension,
        };
        let shared = guard_allocation(device, "a context", Placeholders::BYTES, || Shared {
            limits,
            dialect,
            runtime_checks: options.runtime_checks,
            spare_binding_bytes: options.spare_binding_bytes,
            pipelines: Pipelines::default(),
            placeholders: Placeholders::new(device),
            subnormals: Default::default(),
        })?;
        check_not_lost(device)?;
        if !is_own_queue(device, queue) {
            return Err(Error::invalid("queue", "another device's", "the device's own"));
        }
        let driver =
            Wgpu { device: device.clone(), queue: queue.clone(), shared: Arc::new(shared) };
        let context = Self { driver, limits };
        if adapter.backend != wgpu::Backend::Vulkan {
            context.require_known_answers(adapter.backend)?;
        }
        Ok(context)
    }
}

fn check_limits(limits: &wgpu::Limits) -> Result<()> {
    let defaults = wgpu::Limits::default();
    macro_rules! at_least_default {
        ($($limit:ident)*) => {$(
            if limits.$limit < defaults.$limit {
                let requirement = format!("at least {}", defaults.$limit);
                return Err(Error::invalid(stringify!($limit), limits.$limit, requirement));
            }
        )*};
    }
    at_least_default! {
        max_compute_invocations_per_workgroup
        max_compute_workgroup_size_x
        max_compute_workgroup_storage_size
        max_compute_workgroups_per_dimension
        max_storage_buffers_per_shader_stage
    }
    Ok(())
}
