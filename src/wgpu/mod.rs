//! The WGSL backend.

use super::wgpu;

pub(crate) mod adapters;
pub(crate) mod bound;
pub(crate) mod context;
pub(crate) mod host;
mod operand;
mod pipelines;
pub(crate) mod read;
pub(crate) mod sample;
pub(crate) mod slots;
mod source;
#[cfg(test)]
mod tests;
pub(crate) mod top_k;
