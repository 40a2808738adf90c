//! A wgpu device as a driver.

use std::ops::RangeBounds;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;

use super::bound::Bound;
use super::errors::Scopes;
use super::pipelines::{Pipeline, Pipelines};
use super::placeholders::Placeholders;
use super::wgpu;
use crate::backend::wgsl::subnormals::Subnormals;
use crate::dispatch::driver::{Driver, Pass, Region, Use};
use crate::kernel::{Kernel, wgsl::Dialect};
use crate::plan::Limits;
use crate::wait::Task;
use crate::{ElementType, Result};

/// This backend, as a [`Gpu`](crate::dispatch::Gpu).
#[derive(Clone, Debug)]
pub struct Wgpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) shared: Arc<Shared>,
}

#[derive(Debug)]
pub(super) struct Shared {
    pub scopes: Scopes,
    pub limits: Limits,
    pub dialect: Dialect,
    pub runtime_checks: bool,
    pub spare_binding_bytes: u64,
    pub pipelines: Pipelines,
    pub placeholders: Placeholders,
    pub subnormals: Subnormals,
    /// Set if fast-math loses a NaN in attention, which no other operation relies on.
    pub loses_nans: OnceLock<()>,
    /// What a test's faulty compiler replaces in every kernel, and by what.
    #[cfg(test)]
    pub fault: Option<[&'static str; 2]>,
}

#[allow(private_interfaces, reason = "only this crate calls it")]
impl Driver for Wgpu {
    type Buffer = wgpu::Buffer;
    type Slice<'a> = wgpu::BufferSlice<'a>;
    type Pipeline = Pipeline;
    type Bound = Bound;

    fn slice(buffer: &wgpu::Buffer, bytes: impl RangeBounds<u64>) -> wgpu::BufferSlice<'_> {
        buffer.slice(bytes)
    }

    fn locate<'a>(slice: Self::Slice<'a>) -> Region<'a, wgpu::Buffer> {
        Region { buffer: slice.buffer(), address: slice.offset(), size: slice.size() }
    }

    fn aliases(a: &wgpu::Buffer, b: &wgpu::Buffer) -> bool {
        a == b
    }

    fn check(&self, uses: &[Use<'_, wgpu::Buffer>]) -> Result<()> {
        super::memory::check(uses, self.shared.dialect.pooled)
    }

    fn create_buffer(&self, bytes: u64) -> Result<wgpu::Buffer> {
        self.create_storage(bytes)
    }

    fn upload(&self, bytes: &[u8]) -> Result<wgpu::Buffer> {
        let buffer = self.create_storage(bytes.len() as u64)?;
        let (words, rest) = bytes.split_at(bytes.len() & !3);
        self.write(buffer.slice(..), words)?;
        if !rest.is_empty() {
            self.write(buffer.slice(words.len() as u64..), &[rest, &[0; 3]].concat()[..4])?;
        }
        Ok(buffer)
    }

    fn write(&self, to: wgpu::BufferSlice<'_>, bytes: &[u8]) -> Result<()> {
        super::memory::check_write(to, bytes.len() as u64)?;
        self.shared.scopes.guard_allocation("an upload", bytes.len() as u64, || {
            self.queue.write_buffer(to.buffer(), to.offset(), bytes)
        })
    }

    fn read<'a, T: Pod>(
        &'a self,
        from: Region<'a, Self::Buffer>,
        count: usize,
    ) -> Task<'a, Vec<T>> {
        Box::pin(self.read_back(from, count))
    }

    fn compile(&self, kernels: &[&Kernel], element: ElementType) -> Result<Vec<Pipeline>> {
        self.compile_all(kernels, element)
    }

    fn bind(&self, passes: &[Pass<'_, Self>]) -> Result<Bound> {
        Bound::new(self, passes)
    }

    fn run(&self, work: &[Bound]) -> Result<()> {
        self.submit(|encoder| work.iter().for_each(|bound| bound.record(encoder)))
    }
}

impl Wgpu {
    pub(super) fn submit<T>(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> T,
    ) -> Result<T> {
        self.shared.scopes.guard(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let value = record(&mut encoder);
            self.queue.submit([encoder.finish()]);
            value
        })
    }
}
