//! Making buffers, and moving bytes between them and the host, on the context's stream.

use super::api::on_device;
use super::memory::{address, pointer};
use super::{Buffer, BufferSlice, Context};
use crate::Result;
use crate::error::{at_most, holds, reserve, zeros};
use crate::kernel::hip::{WORDS_AT_ONCE, words_to_write};
use crate::plan::tuning::STREAM_THREADS;
use crate::wait::Wait;

/// A longer write would take too many launches, so it is a copy, which waits for the stream.
const LONGEST_LAUNCHED_WRITE: usize = 256 << 10;

impl Context {
    /// A zeroed buffer. It waits for the context's stream.
    pub fn create_buffer(&self, bytes: u64) -> Result<Buffer> {
        let buffer = self.allocate(bytes)?;
        if bytes > 0 {
            let (to, bytes, stream) = (buffer.as_ptr(), buffer.size() as usize, self.stream);
            // SAFETY: The bytes are the buffer's own.
            stream.finish(self.device, || unsafe {
                hip!(hipMemsetD8Async(to, 0, bytes, stream.raw()))
            })?;
        }
        Ok(buffer)
    }

    fn allocate(&self, bytes: u64) -> Result<Buffer> {
        at_most("buffer size", bytes, self.limits.buffer_bytes, "the device's memory")?;
        on_device(self.device, || self.stream.refuse_capture())?;
        Buffer::allocate(self.device, bytes)
    }

    pub(crate) fn upload<T: bytemuck::Pod>(&self, values: &[T]) -> Result<Buffer> {
        let buffer = self.allocate(size_of_val(values) as u64)?;
        self.copy_in(buffer.slice(..), bytemuck::cast_slice(values))?;
        Ok(buffer)
    }

    /// Copies to the start of a range, and waits for the stream.
    fn copy_in(&self, range: BufferSlice<'_>, bytes: &[u8]) -> Result<()> {
        holds("the written buffer", range.size(), bytes.len() as u64, "bytes")?;
        if bytes.is_empty() {
            return Ok(());
        }
        let (to, from, stream) = (pointer(address(&range)), bytes.as_ptr().cast_mut(), self.stream);
        // SAFETY: Both ranges hold the bytes until the wait ends, and the source is only read.
        let copy =
            || unsafe { hip!(hipMemcpyHtoDAsync(to, from.cast(), bytes.len(), stream.raw())) };
        stream.finish(self.device, || stream.in_one_piece(copy))
    }

    /// Copies as many bytes as both ranges hold, and waits for the stream.
    #[cfg(feature = "cli")]
    pub(crate) fn copy(&self, from: BufferSlice<'_>, to: BufferSlice<'_>) -> Result<()> {
        let (bytes, stream) = (from.size().min(to.size()) as usize, self.stream);
        let [from, to] = [&from, &to].map(|range| pointer(address(range)));
        // SAFETY: Both ranges hold the bytes until the wait ends.
        let copy = || unsafe { hip!(hipMemcpyDtoDAsync(to, from, bytes, stream.raw())) };
        stream.finish(self.device, copy)
    }

    /// The bytes land in their turn on the stream.
    pub(crate) fn write(&self, buffer: &Buffer, offset: u64, bytes: &[u8]) -> Result<()> {
        let range = buffer.slice(offset..);
        let (to, stream) = (address(&range), self.stream);
        if bytes.len() > LONGEST_LAUNCHED_WRITE || !(to | bytes.len() as u64).is_multiple_of(4) {
            return self.copy_in(range, bytes);
        }
        holds("the written buffer", range.size(), bytes.len() as u64, "bytes")?;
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

    /// Waits for the context's stream, and reads back the whole values in a range.
    pub fn read<T: bytemuck::Pod>(&self, range: BufferSlice<'_>) -> Result<Vec<T>> {
        pollster::block_on(self.fetch(range, Wait::Blocking))
    }

    /// [`read`](Self::read), without blocking the thread.
    pub async fn read_async<T: bytemuck::Pod>(&self, range: BufferSlice<'_>) -> Result<Vec<T>> {
        self.fetch(range, Wait::Yielding).await
    }

    pub(crate) async fn fetch<T: bytemuck::Pod>(
        &self,
        range: BufferSlice<'_>,
        wait: Wait,
    ) -> Result<Vec<T>> {
        let count = (range.size() as usize).checked_div(size_of::<T>()).unwrap_or(0);
        if count == 0 {
            return Ok(Vec::new());
        }
        range.check_reach(self, "range")?;
        let mut bytes = zeros::<u8>("the read-back", count * size_of::<T>())?;
        // The waiter owns all that the copy touches, as this future may be dropped before it ends.
        let (context, buffer, from) = (self.clone(), range.buffer().clone(), address(&range));
        let copy = move || {
            let (to, length, stream) = (bytes.as_mut_ptr().cast(), bytes.len(), context.stream);
            // SAFETY: Both ranges hold the bytes until the wait ends.
            let copy =
                || unsafe { hip!(hipMemcpyDtoHAsync(to, pointer(from), length, stream.raw())) };
            stream.finish(context.device, copy)?;
            drop((context, buffer));
            Ok(bytes)
        };
        let bytes = wait.for_work(copy).await?;
        let mut values = reserve("the read-back", count)?;
        values.extend(bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>));
        Ok(values)
    }
}
