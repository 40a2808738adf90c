//! An open device, and moving values between it and the host.

use bytemuck::Pod;

use super::Gpu;
use crate::Result;
use crate::error::{at_most, holds};
use crate::plan::Limits;
use crate::wait::block_on;

/// Prepares operations on a device, and caches their kernels. It is cheap to clone, and threads may
/// share it.
///
/// Its own transfers and work take their turn on its queue, or on its HIP stream.
#[derive(Clone, Debug)]
pub struct Context<G> {
    pub(crate) driver: G,
    pub(crate) limits: Limits,
}

impl<G: Gpu> Context<G> {
    /// A zeroed buffer that any operation can bind, and that can be written and read back. On Vulkan
    /// and HIP it waits for the queue or the stream.
    pub fn create_buffer(&self, bytes: u64) -> Result<G::Buffer> {
        self.driver.create_buffer(bytes)
    }

    /// The same, holding these values.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<G::Buffer> {
        self.driver.upload(bytemuck::cast_slice(values))
    }

    /// Writes values to the start of a range. On wgpu they are whole words, and land before all of
    /// the next submit.
    pub fn write<T: Pod>(&self, range: G::Slice<'_>, values: &[T]) -> Result<()> {
        holds("range", G::locate(range).size, size_of_val(values) as u64, "bytes")?;
        self.driver.write(range, bytemuck::cast_slice(values))
    }

    /// Starts bound operations in order, in one submit. An engine records them with its own work.
    pub fn run(&self, work: &[G::Bound]) -> Result<()> {
        self.driver.run(work)
    }

    /// Waits for submitted work, and reads back the whole values in a range.
    ///
    /// On wgpu the range starts at a multiple of 4 bytes. A buffer with `MAP_READ` usage is read in
    /// place, which is fastest, and nothing else may use it meanwhile. Any other needs `COPY_SRC`
    /// usage, and costs a submit.
    pub fn read<T: Pod>(&self, range: G::Slice<'_>) -> Result<Vec<T>> {
        block_on(self.read_async(range))
    }

    /// [`read`](Self::read), without blocking the thread.
    pub async fn read_async<T: Pod>(&self, range: G::Slice<'_>) -> Result<Vec<T>> {
        let count = G::locate(range).size.checked_div(size_of::<T>() as u64).unwrap_or(0);
        at_most(
            "range",
            count * size_of::<T>() as u64,
            isize::MAX as u64,
            "the most bytes that a `Vec` holds",
        )?;
        self.read_first(range, count as usize).await
    }

    /// The range holds at least `count` values.
    pub(super) async fn read_first<T: Pod>(
        &self,
        range: G::Slice<'_>,
        count: usize,
    ) -> Result<Vec<T>> {
        if count == 0 { Ok(Vec::new()) } else { self.driver.read(G::locate(range), count).await }
    }
}
