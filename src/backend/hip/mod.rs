//! The engine level on HIP: your device, your pointers, your stream. With the `cuda` feature,
//! `Context::on_cuda` runs the same kernels on an NVIDIA card.
//!
//! There are three steps. **Prepare** chooses kernels for an element type and a largest shape.
//! **Bind** checks buffers and an actual shape. **Record** launches the kernels on a stream, as
//! often as you like, and never waits or allocates, so it can be captured in a HIP graph.
//!
//! ```
//! use wavepick::hip::{Buffer, Context, Stream, TopKBuffers};
//! use wavepick::{ElementType, Shape, TopK};
//!
//! let context = Context::new(0, Stream::DEFAULT)?;
//! let shape = Shape::new(1, 4);
//! let top_k = context.prepare_top_k(ElementType::F32, shape, &TopK::new(2))?;
//!
//! # let model_output = context.create_buffer(16)?;
//! # let pointer = model_output.as_ptr();
//! // SAFETY: The model left four equal logits there, and frees them only after the read below.
//! let logits = unsafe { Buffer::from_raw(pointer, 4 * 4) };
//! let indices = context.create_buffer(2 * 4)?;
//! let scratch = context.create_buffer(top_k.scratch_bytes())?;
//! let buffers = TopKBuffers::new(logits.slice(..), shape, indices.slice(..));
//! let bound = top_k.bind(&buffers.scratch(scratch.slice(..)))?;
//!
//! bound.record(Stream::DEFAULT)?;
//! assert_eq!(context.read::<u32>(indices.slice(..))?, [0, 1]);
//! # Ok::<(), wavepick::Error>(())
//! ```

#[macro_use]
pub(crate) mod api;
mod bound;
mod context;
mod cuda;
pub(crate) mod devices;
mod driver;
mod ffi;
mod loader;
mod memory;
mod module;
mod one_call;
#[cfg(feature = "cli")]
pub(crate) mod probe;
mod rocm;
mod stream;
mod targets;
#[cfg(test)]
mod tests;

pub use bound::Bound;
pub use driver::Hip;
pub use memory::{Buffer, BufferSlice};
pub use one_call::{release_top_k, top_k};
pub use stream::Stream;

aliases!(Hip, BufferSlice<'a>);
