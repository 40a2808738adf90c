//! The engine level on wgpu 30, for a device that burn or another crate on that version made.
//!
//! It is built from the same source as the `wgpu31` module, and has the same items and results.
//! **Prepare** an operation on a [`Context`], **bind** it to buffers, and **record** the [`Bound`].
//!
//! wgpu 30 panics when it waits on a device that is lost. A read-back catches that and returns an
//! error, but the panic hook still runs, and a build with `panic = "abort"` ends there.

/// The wgpu that this module's types come from.
pub use ::wgpu30 as wgpu;

#[allow(clippy::duplicate_mod, reason = "each wgpu builds it over its own types")]
#[cfg_attr(feature = "wgpu31", allow(unused, reason = "the slice level uses the newest wgpu"))]
#[path = "wgpu/mod.rs"]
pub(crate) mod shared;

pub use shared::public::*;

#[cfg(not(web))]
const ERROR_FILTERS: [wgpu::ErrorFilter; 3] =
    [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory];
/// It panics on a browser's internal error. Using what that spoiled is a validation error.
#[cfg(web)]
const ERROR_FILTERS: [wgpu::ErrorFilter; 2] =
    [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::OutOfMemory];

#[cfg(not(web))]
fn poll(device: &wgpu::Device, waits: bool) -> crate::Result<()> {
    let kind = if waits { wgpu::PollType::wait_indefinitely() } else { wgpu::PollType::Poll };
    shared::errors::contain_panic(|| device.poll(kind))?.map(drop).map_err(crate::Error::device)
}

/// A queue does not name its device, but reports to it. So it is asked for a write that none takes.
#[cfg(not(web))]
fn is_own_queue(device: &wgpu::Device, queue: &wgpu::Queue) -> bool {
    let usage = wgpu::BufferUsages::COPY_DST;
    let descriptor =
        wgpu::BufferDescriptor { label: None, size: 0, usage, mapped_at_creation: false };
    let write = || {
        drop(queue.write_buffer_with(&device.create_buffer(&descriptor), 1, wgpu::BufferSize::MIN))
    };
    shared::errors::Scopes::new(device).guard(|| shared::errors::contain_panic(write)).is_err()
}
