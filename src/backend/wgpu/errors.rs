//! What wgpu reports, as errors. The caller's own handlers and callbacks stay in place.

use std::collections::VecDeque;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use super::wgpu;
use crate::wait::Task;
use crate::{Error, Result};

/// wgpu itself panics on some of a driver's failures, such as no memory for a command buffer.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str);
        let words = words.or(panic.downcast_ref().copied()).unwrap_or_default();
        Error::device(format_args!("wgpu gave up: {words}"))
    })
}

type Reports = VecDeque<Task<'static, ()>>;

/// A device's error scopes.
///
/// A native device reports at once. A browser reports later, so the next read-back waits for that, and
/// any call before it gives an error that has come in.
pub(crate) struct Scopes {
    device: wgpu::Device,
    pending: Mutex<Reports>,
}

impl Scopes {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), pending: Mutex::default() }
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
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes =
            [Validation, Internal, OutOfMemory].map(|all| self.device.push_error_scope(all));
        let value = contain_panic(work);
        let mut pending = self.pending();
        for report in scopes.into_iter().rev().map(|scope| scope.pop()) {
            pending
                .push_back(Box::pin(async move { report.await.map(describe).map_or(Ok(()), Err) }));
        }
        let (mut outcome, context) = (Ok(()), &mut Context::from_waker(Waker::noop()));
        while let Some(Poll::Ready(own)) =
            pending.front_mut().map(|next| next.as_mut().poll(context))
        {
            outcome = outcome.and(own);
            pending.pop_front();
        }
        value.and_then(|value| outcome.map(|()| value))
    }

    /// Takes the reports that are still to come, so that a call beside this one cannot get them.
    #[cfg(web)]
    pub fn verdict(&self) -> impl Future<Output = Result<()>> + use<> {
        let reports = std::mem::take(&mut *self.pending());
        async {
            for report in reports {
                report.await?;
            }
            Ok(())
        }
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

    fn pending(&self) -> MutexGuard<'_, Reports> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn lost() -> Error {
    Error::device("it is lost, and has to be opened again")
}

impl fmt::Debug for Scopes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scopes").finish_non_exhaustive()
    }
}
