//! What each wgpu version's module exports.

pub use super::Bound;
pub use super::context::{Context, ContextOptions, device_descriptor};
pub use super::engine::attention::{AttentionBuffers, PreparedAttention};
pub use super::engine::head::{HeadBuffers, PreparedHead};
pub use super::engine::markov::{MarkovBuffers, PreparedMarkov};
pub use super::engine::sample::{PreparedSampler, SamplerBuffers};
pub use super::engine::slots::Slots;
pub use super::engine::top_k::{PreparedTopK, TopKBuffers};
