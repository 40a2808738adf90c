//! Launches as descriptor sets and dispatches, and the barriers around them.

use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stage};

use super::device::{Device, descriptor_type, failure};
use super::memory::OwnBuffer;
use super::pipelines::Pipeline;
use super::{Buffer, Vulkan};
use crate::Result;
use crate::dispatch::driver::Pass;
use crate::kernel::binding::{PARAMS_BINDING, PARAMS_BYTES, ROW_TALLIES, TALLIES_BINDING};

/// The largest that a device may ask of a binding's offset.
const ALIGNMENT: usize = 256;

/// Stages, and the accesses of theirs that a barrier orders.
pub(super) type Scope = (Stage, Access);

pub(super) const KERNELS: Scope = (Bound::STAGE, Bound::ACCESS);
const EARLIER: Scope = (Stage::ALL_COMMANDS, Access::MEMORY_WRITE);
const LATER: Scope = (
    Stage::from_raw(Stage::ALL_COMMANDS.as_raw() | Stage::HOST.as_raw()),
    Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw()),
);

/// An operation with its buffers and shape, ready to record any number of times. Clones share it.
///
/// Every buffer and slot is read when the work runs, so it stays valid as their contents change.
#[derive(Clone, Debug)]
pub struct Bound(Arc<Dispatches>);

#[derive(Debug)]
struct Dispatches {
    device: Arc<Device>,
    pool: vk::DescriptorPool,
    list: Vec<(Arc<Pipeline>, vk::DescriptorSet, [u32; 2])>,
    /// Keeps the library's own alive.
    buffers: Vec<Buffer>,
}

impl Bound {
    /// The one stage that an operation runs in.
    pub const STAGE: Stage = Stage::COMPUTE_SHADER;
    /// How it uses its buffers and slots. It writes only its outputs, its scratch and the slots.
    pub const ACCESS: Access =
        Access::from_raw(Access::SHADER_READ.as_raw() | Access::SHADER_WRITE.as_raw());

    /// Records the operation between two barriers. So it sees all that came before it on the queue,
    /// and all that comes after sees its results, as does a host that waits for the submit.
    ///
    /// It replaces the compute pipeline and descriptor set 0, and disturbs the other sets and the push
    /// constants.
    ///
    /// # Safety
    ///
    /// `commands` is of the context's device and queue family. It is being recorded, outside a render
    /// pass and by no other thread. This value or a clone lives until it has run for the last time,
    /// and no other queue uses the same buffers meanwhile.
    pub unsafe fn record(&self, commands: vk::CommandBuffer) {
        // SAFETY: By this function's contract.
        unsafe {
            in_order(&self.0.device, commands, KERNELS, || self.record_without_barriers(commands))
        }
    }

    /// [`record`](Self::record), with only the barriers between its own dispatches.
    ///
    /// # Safety
    ///
    /// As for `record`. Your own barriers order [`STAGE`](Self::STAGE) and [`ACCESS`](Self::ACCESS)
    /// against every other use of its buffers, its scratch and its slots, before it and after it. That
    /// includes another recording of itself.
    pub unsafe fn record_without_barriers(&self, commands: vk::CommandBuffer) {
        let (device, compute) = (&self.0.device, vk::PipelineBindPoint::COMPUTE);
        for (place, (pipeline, set, [x, y])) in self.0.list.iter().enumerate() {
            // SAFETY: By this function's contract. `Program::bind` has checked the sets and the grids.
            unsafe {
                if place > 0 {
                    barrier(device, commands, KERNELS, KERNELS);
                }
                device.cmd_bind_pipeline(commands, compute, pipeline.raw);
                device.cmd_bind_descriptor_sets(
                    commands,
                    compute,
                    device.pipeline_layout,
                    0,
                    &[*set],
                    &[],
                );
                device.cmd_dispatch(commands, *x, *y, 1);
            }
        }
    }

    pub(super) fn is_on(&self, device: &Device) -> bool {
        self.0.device.handle() == device.handle()
    }

    pub(super) fn new(device: &Arc<Device>, passes: &[Pass<'_, Vulkan>]) -> Result<Self> {
        let (pool, list, buffers) = Default::default();
        let mut own = Dispatches { device: device.clone(), pool, list, buffers };
        let launches = || {
            passes.iter().flat_map(|pass| pass.launches.iter().map(move |launch| (pass, launch)))
        };
        if launches().next().is_none() {
            return Ok(Self(own.into()));
        }
        // One buffer has what fills the unused bindings, and each launch's params and tallies.
        let mut contents = vec![0; ALIGNMENT];
        let mut place = |bytes: &[u8]| {
            let start = contents.len() as u64;
            contents.extend_from_slice(bytes);
            contents.resize(contents.len().next_multiple_of(ALIGNMENT), 0);
            start..start + bytes.len() as u64
        };
        let places = Vec::from_iter(launches().map(|(_, (pipeline, params, [_, rows]))| {
            let tallies = pipeline.has_tallies.then(|| vec![0; 8 * (ROW_TALLIES * rows) as usize]);
            (place(bytemuck::bytes_of(params)).start, tallies.map(|zeros| place(&zeros)))
        }));
        let shared = OwnBuffer::holding(device, &contents)?.share();
        let sets = own.allocate_sets(places.len() as u32)?;
        for (((pass, &(pipeline, _, groups)), (params, tallies)), set) in
            launches().zip(places).zip(sets)
        {
            let range = |buffer: &Buffer, bytes: std::ops::Range<u64>| vk::DescriptorBufferInfo {
                buffer: buffer.raw(),
                offset: bytes.start,
                range: bytes.end - bytes.start,
            };
            let mut ranges = vec![range(&shared, 0..16); device.last_binding as usize + 1];
            ranges[PARAMS_BINDING as usize] = range(&shared, params..params + PARAMS_BYTES);
            if let Some(tallies) = tallies {
                ranges[TALLIES_BINDING as usize] = range(&shared, tallies);
            }
            for binding in &pipeline.bindings {
                if let Some((buffer, window)) = pass.bound_at(binding) {
                    ranges[binding.number as usize] = range(buffer, window);
                }
            }
            let writes = Vec::from_iter((0..).zip(ranges.chunks(1)).map(|(binding, range)| {
                let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding);
                write.descriptor_type(descriptor_type(binding)).buffer_info(range)
            }));
            // SAFETY: The set is new. Each range is aligned, within the limits and inside its buffer.
            unsafe { device.update_descriptor_sets(&writes, &[]) };
            own.list.push((pipeline.clone(), set, groups));
        }
        let used =
            passes.iter().flat_map(|pass| &pass.buffers).map(|&(_, buffer, _)| buffer.clone());
        own.buffers.extend(used.chain([shared]));
        Ok(Self(own.into()))
    }
}

impl Dispatches {
    fn allocate_sets(&mut self, count: u32) -> Result<Vec<vk::DescriptorSet>> {
        let device = &self.device;
        let sizes = [(PARAMS_BINDING, 1), (device.last_binding, device.last_binding)].map(
            |(binding, each)| vk::DescriptorPoolSize {
                ty: descriptor_type(binding),
                descriptor_count: each * count,
            },
        );
        let layouts = vec![device.set_layout; count as usize];
        // SAFETY: The device and its layout are live, and the pool is this value's alone.
        unsafe {
            let pool = vk::DescriptorPoolCreateInfo::default().max_sets(count).pool_sizes(&sizes);
            self.pool = device.create_descriptor_pool(&pool, None).map_err(failure)?;
            let sets = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(self.pool)
                .set_layouts(&layouts);
            device.allocate_descriptor_sets(&sets).map_err(failure)
        }
    }
}

impl Drop for Dispatches {
    fn drop(&mut self) {
        // SAFETY: Its work has run, by `record`'s contract. A pool that was never made is null.
        unsafe { self.device.destroy_descriptor_pool(self.pool, None) };
    }
}

/// Records work in `scope` after all that came before, and before all that follows.
///
/// # Safety
///
/// As for [`barrier`].
pub(super) unsafe fn in_order(
    device: &Device,
    commands: vk::CommandBuffer,
    scope: Scope,
    record: impl FnOnce(),
) {
    // SAFETY: By this function's contract.
    unsafe {
        barrier(device, commands, EARLIER, scope);
        record();
        barrier(device, commands, scope, LATER);
    }
}

/// # Safety
///
/// `commands` is the device's, and this thread alone is recording it, outside a render pass.
pub(super) unsafe fn barrier(device: &Device, commands: vk::CommandBuffer, from: Scope, to: Scope) {
    let memory = [vk::MemoryBarrier::default().src_access_mask(from.1).dst_access_mask(to.1)];
    // SAFETY: By this function's contract.
    unsafe {
        device.cmd_pipeline_barrier(commands, from.0, to.0, Default::default(), &memory, &[], &[])
    };
}
