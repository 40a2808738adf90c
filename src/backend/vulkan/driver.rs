//! A Vulkan device and a queue as a driver.

use std::ops::RangeBounds;
use std::sync::Arc;

use ash::vk::{self, AccessFlags as Access};
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::bound::{KERNELS, Scope, barrier, in_order};
use super::device::Device;
use super::memory::OwnBuffer;
use super::pipelines::{Pipeline, Pipelines, Subgroups};
use super::queue::{Held, Queue, Submit};
use super::{Bound, Buffer, BufferSlice};
use crate::dispatch::driver::{Driver, Pass, Region, Use};
use crate::error::{at_most, zeros};
use crate::kernel::{Family, Kernel, Params, binding::Binding};
use crate::wait::{Task, block_on, wait_for};
use crate::{Backend, ElementType, Error, Result};

/// The most bytes in one `vkCmdUpdateBuffer`.
const LONGEST_UPDATE: usize = 1 << 16;

const TRANSFERS: Scope = (
    vk::PipelineStageFlags::TRANSFER,
    Access::from_raw(Access::TRANSFER_READ.as_raw() | Access::TRANSFER_WRITE.as_raw()),
);

/// This backend, as a [`Gpu`](crate::dispatch::Gpu).
#[derive(Clone, Debug)]
pub struct Vulkan {
    pub(super) device: Arc<Device>,
    pub(super) queue: Arc<Queue>,
    pub(super) pipelines: Arc<Pipelines>,
    pub(super) buffer_bytes: u64,
    /// Where slots' writes and edits go, if not to the queue.
    pub(super) recording: Option<vk::CommandBuffer>,
    /// Of its timestamps, in nanoseconds.
    #[cfg(feature = "cli")]
    pub(super) tick: Option<f32>,
}

#[allow(private_interfaces, reason = "only this crate calls it")]
impl Driver for Vulkan {
    type Buffer = Buffer;
    type Slice<'a> = BufferSlice<'a>;
    type Pipeline = Arc<Pipeline>;
    type Bound = Bound;

    fn slice(buffer: &Buffer, bytes: impl RangeBounds<u64>) -> BufferSlice<'_> {
        buffer.slice(bytes)
    }

    fn locate<'a>(slice: Self::Slice<'a>) -> Region<'a, Buffer> {
        Region { buffer: slice.buffer, address: slice.offset, size: slice.size() }
    }

    fn aliases(a: &Buffer, b: &Buffer) -> bool {
        a.raw() == b.raw()
    }

    fn check(&self, uses: &[Use<'_, Buffer>]) -> Result<()> {
        uses.iter().try_for_each(|used| {
            used.region.buffer.check_reach(&self.device, used.role.name())?;
            used.check_whole_words(used.region.buffer.size())
        })
    }

    fn create_buffer(&self, bytes: u64) -> Result<Buffer> {
        let buffer = self.allocate(bytes)?;
        // SAFETY: The queue gives a command buffer to fill, and holds the buffer.
        let clear = |commands| unsafe {
            self.device.cmd_fill_buffer(commands, buffer.raw(), 0, vk::WHOLE_SIZE, 0)
        };
        self.queue.wait(self.submit(Box::new(buffer.clone()), TRANSFERS, clear)?)?;
        Ok(buffer)
    }

    fn upload(&self, bytes: &[u8]) -> Result<Buffer> {
        let buffer = match bytes.len() % 4 {
            0 => self.allocate(bytes.len() as u64)?,
            _ => self.create_buffer(bytes.len() as u64)?,
        };
        self.write(buffer.slice(..), bytes).map(|()| buffer)
    }

    fn write(&self, to: BufferSlice<'_>, bytes: &[u8]) -> Result<()> {
        let (buffer, start, length) = (to.buffer, to.offset, bytes.len() as u64);
        if bytes.is_empty() {
            return Ok(());
        }
        buffer.check_reach(&self.device, "range")?;
        // Slots are written in whole words.
        let is_short = bytes.len() <= LONGEST_UPDATE && (start | length).is_multiple_of(4);
        if is_short || self.recording.is_some() {
            return self.enqueue(Box::new(buffer.clone()), TRANSFERS, |commands| {
                for (at, chunk) in
                    (start..).step_by(LONGEST_UPDATE).zip(bytes.chunks(LONGEST_UPDATE))
                {
                    // SAFETY: The range holds the bytes, which are whole words and are copied at once.
                    unsafe { self.device.cmd_update_buffer(commands, buffer.raw(), at, chunk) };
                }
            });
        }
        let staging = OwnBuffer::holding(&self.device, bytes)?.share();
        self.copy(staging.slice(..length), to).map(drop)
    }

    fn read<'a, T: Pod>(&'a self, from: Region<'a, Buffer>, count: usize) -> Task<'a, Vec<T>> {
        Box::pin(self.read_back(from, count))
    }

    fn compile(&self, kernels: &[&Kernel], element: ElementType) -> Result<Vec<Arc<Pipeline>>> {
        let run = |wgsl: &str, bytes: &[u8]| self.run_shader(wgsl, bytes);
        self.pipelines.subnormals.require_for(kernels, Backend::Vulkan, run)?;
        self.pipelines.get(kernels, element)
    }

    fn bind(&self, passes: &[Pass<'_, Self>]) -> Result<Bound> {
        Bound::new(&self.device, passes)
    }

    fn run(&self, work: &[Bound]) -> Result<()> {
        if !work.iter().all(|bound| bound.is_on(&self.device)) {
            return Err(Error::invalid("work", "bound on another device", "the context's own"));
        }
        // SAFETY: The work is this device's, and is held until it has run.
        self.enqueue(Box::new(work.to_vec()), KERNELS, |commands| unsafe {
            self.record_each(commands, work)
        })
    }
}

impl Vulkan {
    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        at_most("buffer size", bytes, self.buffer_bytes & !3, "the device's largest buffer")?;
        OwnBuffer::new(&self.device, bytes, MemoryLocation::GpuOnly).map(OwnBuffer::share)
    }

    /// Work in `scope`, in order with all else on the queue.
    pub(super) fn submit(
        &self,
        held: Held,
        scope: Scope,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<Arc<Submit>> {
        // SAFETY: The queue gives a command buffer of the device, for this thread alone.
        self.queue.submit(held, |commands| unsafe {
            in_order(&self.device, commands, scope, || record(commands))
        })
    }

    /// The same, or into the caller's command buffer where there is one.
    fn enqueue(
        &self,
        held: Held,
        scope: Scope,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<()> {
        let Some(commands) = self.recording else {
            return self.submit(held, scope, record).map(drop);
        };
        // SAFETY: By the contract of `Slots::recorded_in`, whose slots hold all that this uses.
        unsafe { in_order(&self.device, commands, scope, || record(commands)) };
        Ok(())
    }

    /// # Safety
    ///
    /// As for `Bound::record_without_barriers`, of all the work as one.
    pub(super) unsafe fn record_each<'a>(
        &self,
        commands: vk::CommandBuffer,
        work: impl IntoIterator<Item = &'a Bound>,
    ) {
        for (place, bound) in work.into_iter().enumerate() {
            // SAFETY: By this function's contract.
            unsafe {
                if place > 0 {
                    barrier(&self.device, commands, KERNELS, KERNELS);
                }
                bound.record_without_barriers(commands);
            }
        }
    }

    /// Between two buffers, as many bytes as both ranges hold, which are some.
    pub(super) fn copy(&self, from: BufferSlice<'_>, to: BufferSlice<'_>) -> Result<Arc<Submit>> {
        let size = from.size().min(to.size());
        let region = [vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size }];
        // SAFETY: Both buffers hold the region, and are held until it is copied.
        self.submit(
            Box::new([from.buffer.clone(), to.buffer.clone()]),
            TRANSFERS,
            |commands| unsafe {
                self.device.cmd_copy_buffer(commands, from.buffer.raw(), to.buffer.raw(), &region);
            },
        )
    }

    async fn read_back<T: Pod>(&self, from: Region<'_, Buffer>, count: usize) -> Result<Vec<T>> {
        from.buffer.check_reach(&self.device, "range")?;
        let bytes = count * size_of::<T>();
        let staging = OwnBuffer::new(&self.device, bytes as u64, MemoryLocation::GpuToCpu)?.share();
        let copy = self.copy(from.buffer.slice(from.address..), staging.slice(..bytes as u64))?;
        let queue = self.queue.clone();
        wait_for(move || queue.wait(copy)).await?;
        let mut values = zeros::<T>("the read-back", count)?;
        bytemuck::cast_slice_mut(&mut values).copy_from_slice(&staging.mapped()?[..bytes]);
        Ok(values)
    }

    /// Runs one workgroup of a shader whose binding 1 holds these bytes, and reads them back.
    fn run_shader(&self, wgsl: &str, bytes: &[u8]) -> Result<Vec<f32>> {
        let (mut pipeline, words) =
            (self.pipelines.compile(wgsl, Subgroups::Any)?, self.upload(bytes)?);
        pipeline.bindings.extend(Binding::all(Family::Head, false).next());
        let buffers = vec![(pipeline.bindings[0].role, &words, 0..words.size())];
        let pipeline = Arc::new(pipeline);
        let launches = vec![(&pipeline, Params::default(), [1, 1])];
        self.run(&[self.bind(&[Pass { buffers, launches }])?])?;
        block_on(self.read(Self::locate(words.slice(..)), bytes.len() / 4))
    }
}
