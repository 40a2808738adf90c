//! Making a context on the caller's device.

use std::sync::Arc;

use super::capabilities::{MATRICES, WIDE_ATOMICS, describe};
use super::errors::Scopes;
use super::pipelines::Pipelines;
use super::{Context, Wgpu, driver::Shared, is_own_queue, placeholders::Placeholders, wgpu};
use crate::backend::wgsl::subnormals::{self, UNPACK};
use crate::kernel::{binding::TALLIES_BINDING, wgsl::Target};
use crate::wait::{block_on, refuse_to_block_a_browser};
use crate::{Backend, Error, Result};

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
    pub(super) poses_as_portable: bool,
    pub(super) spare_binding_bytes: u64,
    #[cfg(test)]
    pub(super) fault: Option<[&'static str; 2]>,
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

    /// [`new`](Self::new), without blocking, as a browser needs.
    pub async fn new_async(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        Self::with_options_async(device, queue, &ContextOptions::new()).await
    }

    /// A context for a device that has at least wgpu's downlevel limits, and its own queue.
    ///
    /// On any backend but Vulkan, it first runs a few kernels and waits for them. A device that
    /// gives a wrong answer is refused.
    pub fn with_options(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        options: &ContextOptions,
    ) -> Result<Self> {
        block_on(Self::with_options_async(device, queue, options))
    }

    /// [`with_options`](Self::with_options), without blocking, as a browser needs.
    pub async fn with_options_async(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        options: &ContextOptions,
    ) -> Result<Self> {
        refuse_to_block_a_browser().await?;
        let (dialect, limits) = describe(device, options)?;
        let scopes = Scopes::new(device);
        let placeholders = scopes
            .guard_allocation("a context", Placeholders::BYTES, || Placeholders::new(device))?;
        scopes.check_not_lost()?;
        if !is_own_queue(device, queue) {
            return Err(Error::invalid("queue", "another device's", "the device's own"));
        }
        let shared = Arc::new(Shared {
            scopes,
            limits,
            dialect,
            runtime_checks: options.runtime_checks,
            spare_binding_bytes: options.spare_binding_bytes,
            pipelines: Pipelines::default(),
            placeholders,
            subnormals: Default::default(),
            loses_nans: Default::default(),
            #[cfg(test)]
            fault: options.fault,
        });
        let driver = Wgpu { device: device.clone(), queue: queue.clone(), shared };
        let context = Self { driver, limits };
        if dialect.target != Target::Vulkan {
            context.prove(device.adapter_info().backend).await?;
        }
        Ok(context)
    }

    async fn prove(&self, backend: wgpu::Backend) -> Result<()> {
        let answers = async {
            // Preparing a head could not wait for this in a browser.
            let answer = self.driver.run_shader(UNPACK, &subnormals::question(), 1).await?;
            let wrong = self.wrong_answer(self.driver.shared.subnormals.learn(&answer)).await?;
            if wrong.is_none() && !self.attends_rightly(f32::NAN).await? {
                self.driver.shared.loses_nans.get_or_init(|| ());
            }
            Ok::<_, Error>(wrong)
        };
        let reason = match answers.await {
            Ok(None) => return Ok(()),
            Ok(Some(what)) => format!("gave a wrong answer for {what}"),
            Err(error) if backend == wgpu::Backend::Dx12 => {
                format!("do not run ({error}); {NEEDS_DXC}")
            }
            Err(error) => format!("do not run ({error})"),
        };
        let reason = format!("on this {} device its kernels {reason}", api_name(backend));
        Err(Error::Unavailable { backend: Backend::Wgpu, reason })
    }
}

pub(super) const NEEDS_DXC: &str =
    "on Direct3D 12, put dxcompiler.dll beside the program, or enable wgpu's `static-dxc` feature";

pub(super) fn api_name(backend: wgpu::Backend) -> &'static str {
    match backend {
        wgpu::Backend::Vulkan => "Vulkan",
        wgpu::Backend::Dx12 => "Direct3D 12",
        wgpu::Backend::Metal => "Metal",
        wgpu::Backend::BrowserWebGpu => "WebGPU",
        other => other.to_str(),
    }
}
