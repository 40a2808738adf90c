//! A card and a stream as a driver.

use std::ops::RangeBounds;
use std::sync::Arc;

use bytemuck::Pod;

use super::api::{Device, on_device};
use super::memory::pointer;
use super::module::{Module, Pipeline};
use super::stream::OwnStream;
use super::{Bound, Buffer, BufferSlice, Stream};
use crate::dispatch::driver::{Driver, Pass, Region, Use};
use crate::error::{at_most, reserve, zeros};
use crate::kernel::hip::{Variant, WORDS_AT_ONCE, words_to_write};
use crate::kernel::{Kernel, tuning::STREAM_THREADS};
use crate::wait::{Task, wait_for};
use crate::{ElementType, Result};

/// A longer write would take too many launches, so it is a copy, which waits for the stream.
const LONGEST_LAUNCHED_WRITE: usize = 256 << 10;

/// This backend, as a [`Gpu`](crate::dispatch::Gpu).
#[derive(Clone, Debug)]
pub struct Hip {
    pub(super) device: Device,
    pub(super) stream: Stream,
    pub(super) module: Module,
    pub(super) memory_bytes: u64,
    /// Keeps the stream alive, where it is not the caller's.
    pub(super) _own_stream: Option<Arc<OwnStream>>,
}

#[allow(private_interfaces, reason = "only this crate calls it")]
impl Driver for Hip {
    type Buffer = Buffer;
    type Slice<'a> = BufferSlice<'a>;
    type Pipeline = Pipeline;
    type Bound = Bound;

    fn slice(buffer: &Buffer, bytes: impl RangeBounds<u64>) -> BufferSlice<'_> {
        buffer.slice(bytes)
    }

    fn locate<'a>(slice: Self::Slice<'a>) -> Region<'a, Buffer> {
        slice.region()
    }

    /// Two wrapped pointers may be to the same memory, so addresses alone decide.
    fn aliases(_: &Buffer, _: &Buffer) -> bool {
        true
    }

    /// Native kernels touch nothing past a slice, even within a word.
    fn check(&self, uses: &[Use<'_, Buffer>]) -> Result<()> {
        uses.iter()
            .try_for_each(|used| used.region.buffer.check_reach(self.device, used.role.name()))
    }

    fn create_buffer(&self, bytes: u64) -> Result<Buffer> {
        let buffer = self.allocate(bytes)?;
        if bytes > 0 {
            let (to, bytes, stream) = (buffer.as_ptr(), buffer.size() as usize, self.stream);
            // SAFETY: The bytes are the buffer's own.
            stream.finish(self.device, || unsafe {
                call!(self.device.platform, hipMemsetD8Async(to, 0, bytes, stream.raw()))
            })?;
        }
        Ok(buffer)
    }

    fn upload(&self, bytes: &[u8]) -> Result<Buffer> {
        let buffer = self.allocate(bytes.len() as u64)?;
        self.copy_in(buffer.slice(..), bytes).map(|()| buffer)
    }

    fn write(&self, range: BufferSlice<'_>, bytes: &[u8]) -> Result<()> {
        let (Region { buffer, address: to, .. }, stream) = (range.region(), self.stream);
        buffer.check_reach(self.device, "range")?;
        if bytes.len() > LONGEST_LAUNCHED_WRITE || !(to | bytes.len() as u64).is_multiple_of(4) {
            return self.copy_in(range, bytes);
        }
        let launch = |(to, chunk)| {
            // SAFETY: The kernel writes the chunk's words, which lie inside the buffer.
            unsafe {
                self.module.write_words.launch(
                    [1, 1],
                    STREAM_THREADS,
                    0,
                    &words_to_write(to, chunk),
                    stream,
                )
            }
        };
        let chunk_bytes = 4 * WORDS_AT_ONCE;
        let mut chunks = (to..).step_by(chunk_bytes).zip(bytes.chunks(chunk_bytes));
        on_device(self.device, || stream.in_one_piece(|| chunks.try_for_each(launch)))
    }

    fn read<'a, T: Pod>(&'a self, range: Region<'a, Buffer>, count: usize) -> Task<'a, Vec<T>> {
        Box::pin(self.read_back(range, count))
    }

    /// The kernels were compiled with the crate.
    fn compile(&self, kernels: &[&Kernel], element: ElementType) -> Result<Vec<Pipeline>> {
        kernels.iter().map(|kernel| self.module.pipeline(Variant::new(kernel, element))).collect()
    }

    fn bind(&self, passes: &[Pass<'_, Self>]) -> Result<Bound> {
        Ok(Bound::new(self.device, passes))
    }

    fn run(&self, work: &[Bound]) -> Result<()> {
        work.iter().try_for_each(|bound| bound.record(self.stream))
    }
}

impl Hip {
    async fn read_back<T: Pod>(&self, range: Region<'_, Buffer>, count: usize) -> Result<Vec<T>> {
        let Region { buffer, address: from, .. } = range;
        buffer.check_reach(self.device, "range")?;
        let mut bytes = zeros::<u8>("the read-back", count * size_of::<T>())?;
        // The waiter owns all that the copy touches, as this future may be dropped before it ends.
        let (driver, buffer) = (self.clone(), buffer.clone());
        let copy = move || {
            let (to, length, stream) = (bytes.as_mut_ptr().cast(), bytes.len(), driver.stream);
            // SAFETY: Both ranges hold the bytes until the wait ends.
            let copy = || unsafe {
                call!(
                    driver.device.platform,
                    hipMemcpyDtoHAsync(to, pointer(from), length, stream.raw())
                )
            };
            stream.finish(driver.device, copy)?;
            drop((driver, buffer));
            Ok(bytes)
        };
        let bytes = wait_for(copy).await?;
        let mut values = reserve("the read-back", count)?;
        values.extend(bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>));
        Ok(values)
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        at_most("buffer size", bytes, self.memory_bytes, "the device's memory")?;
        on_device(self.device, || self.stream.refuse_capture(self.device.platform))?;
        Buffer::allocate(self.device, bytes)
    }

    /// Copies to the start of a range that holds the bytes, and waits for the stream.
    fn copy_in(&self, range: BufferSlice<'_>, bytes: &[u8]) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (to, from, stream) =
            (pointer(range.region().address), bytes.as_ptr().cast_mut(), self.stream);
        // SAFETY: Both ranges hold the bytes until the wait ends, and the source is only read.
        let copy = || unsafe {
            call!(
                self.device.platform,
                hipMemcpyHtoDAsync(to, from.cast(), bytes.len(), stream.raw())
            )
        };
        stream.finish(self.device, || stream.in_one_piece(copy))
    }
}
