//! Making a context on the caller's handles.

use std::sync::Arc;

use ash::vk::{self, Handle};

use super::device::{Device, RawDevice};
use super::physical::Physical;
use super::pipelines::{Pipelines, Subgroups};
use super::queue::Queue;
use super::{Context, Slots, Vulkan};
use crate::backend::wgsl::{EMULATED_LANES, is_rdna, takes_matrices};
use crate::kernel::{binding::TALLIES_BINDING, wgsl::Dialect};
use crate::plan::{Capabilities, Limits};
use crate::{Error, Result};

/// Your device, and one of its queues.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "they are Vulkan's own names")]
pub struct Handles<'a> {
    pub instance: &'a ash::Instance,
    /// The one that the instance was created for, which is 1.1 or later. Vulkan has no way to ask.
    pub api_version: u32,
    pub physical_device: vk::PhysicalDevice,
    pub device: &'a ash::Device,
    /// For the context's own transfers. Preparing, binding and recording never use it, but for the
    /// first head or Markov draft that is prepared.
    pub queue: vk::Queue,
    /// The queue's family, which your command buffers are of too. It can compute.
    pub queue_family: u32,
}

/// What your device was created with. Every token is the same with none of it.
#[derive(Clone, Debug, Default)]
pub struct ContextOptions {
    pipeline_cache: vk::PipelineCache,
    full_subgroups: bool,
    wide_atomics: bool,
    matrices: bool,
}

impl ContextOptions {
    /// For a device with no features.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Your cache, for every pipeline. It must not be externally synchronised, as kernels
        /// compile on several threads.
        pub fn pipeline_cache(pipeline_cache: vk::PipelineCache);
        /// You enabled `subgroupSizeControl` and `computeFullSubgroups`. Kernels then ask for full
        /// subgroups, and on RDNA for 32 lanes.
        pub fn full_subgroups(full_subgroups: bool);
        /// You enabled `shaderInt64` and `shaderBufferInt64Atomics`. Argmax then takes one dispatch.
        pub fn wide_atomics(wide_atomics: bool);
        /// Beside full subgroups, you enabled `cooperativeMatrix`, `vulkanMemoryModel`,
        /// `vulkanMemoryModelDeviceScope`, `shaderFloat16`, `storageBuffer16BitAccess` and
        /// `uniformAndStorageBuffer16BitAccess`. A head can then have
        /// [`Products::Matrices`](crate::Products::Matrices).
        pub fn matrices(matrices: bool);
    }
}

impl Context {
    /// A context on your device. It needs workgroups of 256 threads and 8 storage buffers a stage.
    ///
    /// # Safety
    ///
    /// The handles belong together, and the device has what the options say. They and the cache
    /// outlive the context and all that is made from it. An async read is such a thing until its future
    /// ends, so do not drop one that has started.
    ///
    /// Nothing else uses the queue during a call that takes its turn there: one that creates, writes
    /// or reads buffers or slots, `run`, or the first `prepare_head` or `prepare_markov`.
    pub unsafe fn new(handles: &Handles, options: &ContextOptions) -> Result<Self> {
        let raw = RawDevice { device: handles.device.clone(), is_own: false };
        // SAFETY: By this function's contract.
        unsafe { Self::on(handles, raw, options) }
    }

    /// # Safety
    ///
    /// As for `new`, where `raw` is the handles' device.
    pub(super) unsafe fn on(
        handles: &Handles,
        raw: RawDevice,
        options: &ContextOptions,
    ) -> Result<Self> {
        let Handles { instance, physical_device, queue, queue_family, api_version, .. } = *handles;
        if api_version < vk::API_VERSION_1_1 {
            let value = format!(
                "{}.{}",
                vk::api_version_major(api_version),
                vk::api_version_minor(api_version)
            );
            return Err(Error::invalid("api_version", value, "the instance's, and 1.1 or later"));
        }
        for (name, is_null) in
            [("physical_device", physical_device.is_null()), ("queue", queue.is_null())]
        {
            if is_null {
                return Err(Error::invalid(name, "null", "a handle"));
            }
        }
        // SAFETY: By this function's contract.
        let (physical, families) = unsafe {
            let families = instance.get_physical_device_queue_family_properties(physical_device);
            (Physical::new(instance, physical_device)?, families)
        };
        let too_old = || Error::invalid("the device", "of Vulkan 1.0", "of 1.1 or later");
        let physical = physical.ok_or_else(too_old)?;
        let family = families.get(queue_family as usize);
        if !family.is_some_and(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE)) {
            return Err(Error::invalid("queue_family", queue_family, "a family that can compute"));
        }
        check(&physical, options)?;
        let (limits, dialect, subgroups) = tune(&physical, options);
        let last_binding = TALLIES_BINDING - u32::from(!limits.capabilities.hands_over);
        // SAFETY: By this function's contract.
        let device = Arc::new(unsafe { Device::new(handles, raw, last_binding) }?);
        let driver = Vulkan {
            queue: Queue::new(device.clone(), queue, queue_family).into(),
            pipelines: Pipelines::new(device.clone(), options.pipeline_cache, dialect, subgroups)
                .into(),
            device,
            buffer_bytes: limits.buffer_bytes,
            recording: None,
            #[cfg(feature = "cli")]
            tick: family
                .filter(|family| family.timestamp_valid_bits > 0)
                .map(|_| physical.properties.limits.timestamp_period),
        };
        Ok(Self { driver, limits })
    }
}

impl Slots {
    /// The same slots, whose writes and edits go into your command buffer with their barriers, and
    /// not to the queue. So they can lie between the steps of one submit.
    ///
    /// # Safety
    ///
    /// `commands` is as for [`Bound::record`](super::Bound::record) during each such call, and an edit
    /// disturbs as much of its state. It is then submitted once, before any later write or edit that
    /// is not in it. The slots live until it has run, and no other queue uses them meanwhile.
    #[must_use]
    pub unsafe fn recorded_in(&self, commands: vk::CommandBuffer) -> Self {
        let mut slots = self.clone();
        slots.context.driver.recording = Some(commands);
        slots
    }
}

fn check(physical: &Physical, options: &ContextOptions) -> Result<()> {
    let limits = &physical.properties.limits;
    for (name, value, least) in [
        ("maxComputeWorkGroupInvocations", limits.max_compute_work_group_invocations, 256),
        ("maxComputeWorkGroupSize", limits.max_compute_work_group_size[0], 256),
        ("maxPerStageDescriptorStorageBuffers", limits.max_per_stage_descriptor_storage_buffers, 8),
    ] {
        if value < least {
            return Err(Error::invalid(name, value, format!("at least {least}")));
        }
    }
    for (name, is_claimed, is_offered) in [
        ("full_subgroups", options.full_subgroups, physical.has_full_subgroups),
        ("wide_atomics", options.wide_atomics, physical.has_wide_atomics),
        ("matrices", options.matrices, physical.has_matrices),
    ] {
        if is_claimed && !is_offered {
            return Err(Error::invalid(name, "on", "off, as the device does not offer it"));
        }
    }
    if options.matrices && !options.full_subgroups {
        return Err(Error::invalid("full_subgroups", "off", "on, as matrices need them"));
    }
    Ok(())
}

fn tune(physical: &Physical, options: &ContextOptions) -> (Limits, Dialect, Subgroups) {
    let (properties, limits) = (&physical.properties, &physical.properties.limits);
    let sizes = physical.subgroup_sizes.as_ref();
    let is_rdna = sizes.is_some_and(|sizes| is_rdna(properties.vendor_id, *sizes.start()));
    let mut max_threads =
        limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
    let mut max_lanes = sizes.map_or(EMULATED_LANES, |sizes| *sizes.end());
    let mut subgroups = Subgroups::Any;
    if options.full_subgroups && sizes.is_some() {
        subgroups = Subgroups::Full;
        let lanes = if is_rdna { 32 } else { physical.default_subgroup_size };
        let threads = physical.most_sized_subgroups.unwrap_or(0).saturating_mul(lanes);
        if threads >= 256 {
            (subgroups, max_lanes) = (Subgroups::Sized(lanes), lanes);
            max_threads = max_threads.min(threads);
        }
    }
    let capabilities = Capabilities {
        max_threads,
        workgroup_bytes: limits.max_compute_shared_memory_size,
        max_lanes,
        is_native: false,
        // Binding zeroes the tallies from the host, and atomics across the bus would be slow.
        hands_over: options.wide_atomics
            && physical.has_mapped_local_memory
            && limits.max_per_stage_descriptor_storage_buffers >= TALLIES_BINDING,
        is_rdna,
        has_matrices: options.matrices && sizes.is_some() && takes_matrices(properties.vendor_id),
        regroups_floats: false,
    };
    let [across, down, _] = limits.max_compute_work_group_count;
    let limits = Limits {
        capabilities,
        binding_bytes: u64::from(limits.max_storage_buffer_range).min(Limits::MOST_BINDING_BYTES),
        binding_alignment: limits.min_storage_buffer_offset_alignment.max(16),
        binding_gap: 0,
        buffer_bytes: physical.largest_allocation,
        max_groups: across.min(down).min(65_535),
    };
    (limits, Dialect::for_vulkan(max_lanes, sizes.is_none()), subgroups)
}

#[test]
fn only_a_device_with_size_control_is_asked_for_a_size_and_rdna_for_32_lanes() {
    let chosen = |vendor_id, subgroup_sizes, most_sized_subgroups, full_subgroups| {
        let physical = Physical {
            properties: vk::PhysicalDeviceProperties { vendor_id, ..Default::default() },
            subgroup_sizes,
            most_sized_subgroups,
            default_subgroup_size: 64,
            ..Physical::default()
        };
        let (_, dialect, subgroups) =
            tune(&physical, &ContextOptions::new().full_subgroups(full_subgroups));
        (subgroups, dialect.max_lanes, dialect.is_emulated)
    };
    assert_eq!(chosen(0x1002, Some(32..=64), Some(32), true), (Subgroups::Sized(32), 32, false));
    assert_eq!(chosen(0x1002, Some(32..=64), Some(32), false), (Subgroups::Any, 64, false));
    assert_eq!(chosen(0x1002, Some(64..=64), Some(16), true), (Subgroups::Sized(64), 64, false));
    assert_eq!(chosen(0x5143, Some(64..=128), None, true), (Subgroups::Full, 128, false));
    assert_eq!(chosen(0x5143, None, Some(16), true), (Subgroups::Any, 64, true));
}
