//! The engine level, for any GPU backend: prepare, bind and slots.
//!
//! The `wgpu31`, `wgpu30`, `vulkan` and `hip` modules give these types their own buffers, under the same
//! names, and show how to use them. Name this module only to write code once for several backends:
//!
//! ```
//! use wavepick::dispatch::{Context, Gpu, TopKBuffers};
//! use wavepick::{ElementType, Result, Shape};
//!
//! fn argmax<G: Gpu>(context: &Context<G>, row: &[f32]) -> Result<u32> {
//!     let shape = Shape::new(1, row.len());
//!     let argmax = context.prepare_argmax(ElementType::F32, shape)?;
//!     let (logits, index) = (context.upload(row)?, context.create_buffer(4)?);
//!     let scratch = context.create_buffer(argmax.scratch_bytes())?;
//!     let [logits, index, scratch] = [&logits, &index, &scratch].map(|all| G::slice(all, ..));
//!     context.run(&[argmax.bind(&TopKBuffers::new(logits, shape, index).scratch(scratch))?])?;
//!     Ok(context.read(index)?[0])
//! }
//! ```

mod attention;
pub(crate) mod capacity;
mod context;
pub(crate) mod driver;
mod edits;
pub(crate) mod gather;
mod head;
pub(crate) mod host;
#[cfg(has_wgpu)]
mod known_answers;
mod launches;
mod markov;
mod operand;
mod program;
pub(crate) mod results;
mod sample;
mod sampler_buffers;
mod score;
mod shard;
mod shard_top_k;
mod slots;
mod tenant;
mod top_k;

pub use attention::{AttentionBuffers, PreparedAttention};
pub use context::Context;
pub use driver::Gpu;
pub use head::{HeadBuffers, PreparedHead};
pub use markov::{MarkovBuffers, PreparedMarkov};
pub use sample::PreparedSampler;
pub use sampler_buffers::SamplerBuffers;
pub use score::{PreparedScoring, ScoreBuffers};
pub use slots::Slots;
pub use top_k::{PreparedTopK, TopKBuffers};
