//! The WGSL backend.

use super::{engine, is_own_queue, poll, wgpu};

pub(crate) mod adapters;
mod bindings;
mod bound;
pub(crate) mod context;
pub(crate) mod errors;
mod known_answers;
pub(crate) mod memory;
mod pipelines;
pub(super) mod public;
mod read;
mod subnormals;
#[cfg(test)]
mod tests;

pub use bound::Bound;
pub use context::Context;
pub(crate) use wgpu::{Buffer, BufferSlice, ComputePipeline as Pipeline};
