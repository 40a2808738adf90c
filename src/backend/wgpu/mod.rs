//! The WGSL backend.

use super::{ERROR_FILTERS, wgpu};
#[cfg(not(web))]
use super::{is_own_queue, poll};

pub(crate) mod adapters;
mod bound;
mod capabilities;
mod context;
mod driver;
pub(super) mod errors;
#[cfg(web)]
mod late_reports;
mod lone_shader;
#[cfg_attr(web, path = "map_in_browser.rs")]
mod map;
mod memory;
mod packing;
mod pipelines;
mod placeholders;
#[cfg(feature = "cli")]
mod probe;
mod read;
#[cfg(test)]
mod tests;

use driver::Wgpu;
use public::Context;

/// What each wgpu version's module exports.
pub(super) mod public {
    pub use super::bound::Bound;
    pub use super::context::{ContextOptions, device_descriptor, device_descriptor_with_matrices};
    pub use super::driver::Wgpu;

    aliases!(Wgpu, super::wgpu::BufferSlice<'a>);
}

#[cfg(web)]
fn is_own_queue(device: &wgpu::Device, queue: &wgpu::Queue) -> bool {
    device.as_webgpu().map(|device| device.queue()).as_ref() == queue.as_webgpu()
}
