//! All that a backend has to supply: memory, pipelines, launches and read-back.

use std::fmt::Debug;
use std::ops::{Range, RangeBounds};

use bytemuck::Pod;

use crate::kernel::{Kernel, Params, Role};
use crate::wait::Task;
use crate::{ElementType, Result};

/// A GPU backend: `wgpu31::Wgpu`, `wgpu30::Wgpu`, `vulkan::Vulkan` or `hip::Hip`.
///
/// `G::Buffer`, `G::Slice` and `G::Bound` are its buffer, a range of one, and its bound operation.
/// `G::slice(&buffer, bytes)` makes a range, as the buffer's own `slice` does: past its end, wgpu
/// panics and the others stop at the end.
pub trait Gpu: Driver {}

impl<D: Driver> Gpu for D {}

/// An open device. Other crates cannot name this trait, or get a value to call it on.
#[allow(private_interfaces, reason = "only this crate implements it")]
pub trait Driver: Clone + Debug + Send + Sync + 'static {
    type Buffer: Clone + Debug + Send + Sync;
    type Slice<'a>: Copy + Debug + Send + Sync;
    /// A kernel that is ready to launch.
    type Pipeline: Clone + Debug + Send + Sync;
    /// Launches that are ready to record.
    type Bound: Clone + Debug + Send + Sync;

    fn slice(buffer: &Self::Buffer, bytes: impl RangeBounds<u64>) -> Self::Slice<'_>;
    fn locate<'a>(slice: Self::Slice<'a>) -> Region<'a, Self::Buffer>;
    /// Whether equal addresses in two buffers are the same memory.
    fn aliases(a: &Self::Buffer, b: &Self::Buffer) -> bool;
    /// The driver's own rules for the buffers of one call.
    fn check(&self, uses: &[Use<'_, Self::Buffer>]) -> Result<()>;

    /// Zeroed.
    fn create_buffer(&self, bytes: u64) -> Result<Self::Buffer>;
    fn upload(&self, bytes: &[u8]) -> Result<Self::Buffer>;
    /// The range holds the bytes. They land before any later work.
    fn write(&self, to: Self::Slice<'_>, bytes: &[u8]) -> Result<()>;
    /// So many values, which the range holds, and at least one. It is boxed, as Rust 1.88 cannot
    /// prove that an `impl Future` of this trait is `Send`.
    fn read<'a, T: Pod>(&'a self, from: Region<'a, Self::Buffer>, count: usize)
    -> Task<'a, Vec<T>>;

    fn compile(&self, kernels: &[&Kernel], element: ElementType) -> Result<Vec<Self::Pipeline>>;
    fn bind(&self, passes: &[Pass<'_, Self>]) -> Result<Self::Bound>;
    /// Starts the work, in order, and does not wait.
    fn run(&self, work: &[Self::Bound]) -> Result<()>;
}

/// Where a slice lies. An address counts bytes, from a start that the driver chooses.
pub struct Region<'a, Buffer> {
    pub buffer: &'a Buffer,
    pub address: u64,
    pub size: u64,
}

/// A slice in its role.
pub(crate) struct Use<'a, Buffer> {
    pub role: Role,
    pub region: Region<'a, Buffer>,
    /// The addresses of the whole words that kernels touch, which may end just past the slice.
    pub touched: Range<u64>,
}

impl<Buffer> Use<'_, Buffer> {
    /// WGSL reads whole words, so a buffer of this size must not end within one that is touched.
    #[cfg(has_wgsl)]
    pub fn check_whole_words(&self, buffer_bytes: u64) -> Result<()> {
        let (name, start) = (self.role.name(), self.region.address);
        let unit = "bytes, counting whole words";
        crate::error::holds(name, buffer_bytes - start, self.touched.end - start, unit)
    }
}

/// Launches that share their buffers.
pub(crate) struct Pass<'a, D: Driver> {
    /// Each with the addresses to bind.
    pub buffers: Vec<(Role, &'a D::Buffer, Range<u64>)>,
    /// Each with its grid.
    pub launches: Vec<(&'a D::Pipeline, Params, [u32; 2])>,
}

impl<'a, D: Driver> Pass<'a, D> {
    pub fn buffer(&self, role: Role) -> Option<(&'a D::Buffer, Range<u64>)> {
        let found = self.buffers.iter().find(|(own, ..)| *own == role);
        found.map(|(_, buffer, addresses)| (*buffer, addresses.clone()))
    }

    /// Logits under 16 bytes hold no whole octet, so nothing reads their second view.
    #[cfg(has_wgsl)]
    pub fn bound_at(
        &self,
        binding: &crate::kernel::binding::Binding,
    ) -> Option<(&'a D::Buffer, Range<u64>)> {
        self.buffer(binding.role)
            .filter(|(_, window)| window.end - window.start >= binding.min_bytes)
    }
}
