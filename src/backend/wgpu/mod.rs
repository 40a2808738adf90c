//! The WGSL backend.

use super::{is_own_queue, poll, wgpu};

pub(crate) mod adapters;
mod bound;
mod context;
mod driver;
pub(super) mod errors;
mod lone_shader;
mod memory;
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
