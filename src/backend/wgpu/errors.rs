//! What wgpu reports, as errors. The caller's own handlers and callbacks stay in place.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::wgpu;
use crate::{Error, Result};

/// wgpu itself panics on some of a driver's failures, such as no memory for a command buffer.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let words = panic.downcast_ref::<String>().map(String::as_str);
        let words = words.or(panic.downcast_ref().copied()).unwrap_or_default();
        Error::device(format_args!("wgpu gave up: {words}"))
    })
}

pub(crate) fn catch<T>(
    device: &wgpu::Device,
    work: impl FnOnce() -> T,
) -> Result<Result<T, wgpu::Error>> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let value = contain_panic(work);
    // Every scope is popped, last first. On native backends the futures are ready at once.
    let errors = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
    let error = errors.fold(None, Option::or);
    value.map(|value| error.map_or(Ok(value), Err))
}

/// Turns what wgpu reports during `work` into an error.
pub(crate) fn guard<T>(device: &wgpu::Device, work: impl FnOnce() -> T) -> Result<T> {
    catch(device, work)?.map_err(Error::device)
}

/// The same, for work that allocates so many bytes.
pub(super) fn guard_allocation<T>(
    device: &wgpu::Device,
    purpose: &'static str,
    bytes: u64,
    work: impl FnOnce() -> T,
) -> Result<T> {
    catch(device, work)?.map_err(|error| match error {
        wgpu::Error::OutOfMemory { .. } => Error::OutOfMemory { purpose, bytes },
        _ => Error::device(error),
    })
}

/// A lost device reports nothing more, so it is known by not refusing a buffer with no usage.
pub(super) fn check_not_lost(device: &wgpu::Device) -> Result<()> {
    let descriptor = wgpu::BufferDescriptor {
        label: Some("wavepick: is the device lost?"),
        size: 0,
        usage: wgpu::BufferUsages::empty(),
        mapped_at_creation: false,
    };
    match catch(device, || device.create_buffer(&descriptor))? {
        Ok(_) => Err(Error::device("it is lost, and has to be opened again")),
        Err(_) => Ok(()),
    }
}
