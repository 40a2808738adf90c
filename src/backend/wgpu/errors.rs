//! What wgpu reports, as errors. The caller's own handlers and callbacks stay in place.

use std::panic::{AssertUnwindSafe, catch_unwind};

#[cfg(web)]
use super::late_reports::LateReports;
use super::{ERROR_FILTERS, wgpu};
use crate::{Error, Result};

/// wgpu itself panics on some of a driver's failures, such as no memory for a command buffer.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str);
        let words = words.or(panic.downcast_ref().copied()).unwrap_or_default();
        Error::device(format_args!("wgpu gave up: {words}"))
    })
}

/// A device's error scopes.
#[derive(Debug)]
pub(crate) struct Scopes {
    device: wgpu::Device,
    #[cfg(web)]
    pub(super) late: LateReports,
}

impl Scopes {
    pub fn new(device: &wgpu::Device) -> Self {
        Self {
            device: device.clone(),
            #[cfg(web)]
            late: LateReports::default(),
        }
    }

    /// Turns what wgpu reports during `work` into an error.
    pub fn guard<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        self.watch(Error::device, work)
    }

    /// The same, for work that allocates so many bytes.
    pub fn guard_allocation<T>(
        &self,
        purpose: &'static str,
        bytes: u64,
        work: impl FnOnce() -> T,
    ) -> Result<T> {
        let describe = move |error| match error {
            wgpu::Error::OutOfMemory { .. } => Error::OutOfMemory { purpose, bytes },
            _ => Error::device(error),
        };
        self.watch(describe, work)
    }

    fn watch<T>(
        &self,
        describe: impl Fn(wgpu::Error) -> Error + Copy + Send + 'static,
        work: impl FnOnce() -> T,
    ) -> Result<T> {
        #[cfg(web)]
        self.late.check()?;
        let scopes = ERROR_FILTERS.map(|filter| self.device.push_error_scope(filter));
        let value = contain_panic(work);
        // Every scope is popped, last first. A native device has its report ready.
        let reports = scopes.into_iter().rev().map(|scope| {
            let report = scope.pop();
            async move { report.await.map(describe).map_or(Ok(()), Err) }
        });
        #[cfg(web)]
        let outcome = self.late.add(reports);
        #[cfg(not(web))]
        let outcome = reports.map(pollster::block_on).fold(Ok(()), Result::and);
        value.and_then(|value| outcome.map(|()| value))
    }

    /// A lost device reports nothing more, so it is known by not refusing a buffer with no usage. In a
    /// browser only a read-back can tell.
    pub fn check_not_lost(&self) -> Result<()> {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("wavepick: is the device lost?"),
            size: 0,
            usage: wgpu::BufferUsages::empty(),
            mapped_at_creation: false,
        };
        match !cfg!(web) && self.guard(|| self.device.create_buffer(&descriptor)).is_ok() {
            true => Err(lost()),
            false => Ok(()),
        }
    }
}

pub(super) fn lost() -> Error {
    Error::device("it is lost, and has to be opened again")
}
