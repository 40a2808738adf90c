//! The engine level on Vulkan itself: your `VkDevice`, your `VkBuffer`s, your `VkCommandBuffer`.
//!
//! There are three steps. **Prepare** compiles an operation for an element type and a largest
//! shape. **Bind** checks buffers and an actual shape, and never compiles. **Record** adds the
//! dispatches to a command buffer, as often as you like, and never submits, waits or allocates.
//! It needs Vulkan 1.1, and no feature or extension.
//!
//! ```
//! use wavepick::vulkan::{Bound, Buffer, Context, TopKBuffers, ash::vk};
//! use wavepick::{ElementType, Result, Shape, TopK};
//!
//! /// # Safety
//! ///
//! /// Both are storage buffers of the context's device, and `commands` is being recorded. They and the
//! /// result live until it has run.
//! unsafe fn best_50(
//!     context: &Context,
//!     [logits, indices]: [vk::Buffer; 2],
//!     commands: vk::CommandBuffer,
//! ) -> Result<Bound> {
//!     let shape = Shape::new(1, 151_936);
//!     let top_k = context.prepare_top_k(ElementType::F32, shape, &TopK::new(50))?;
//!     let scratch = context.create_buffer(top_k.scratch_bytes())?;
//!     let logits = unsafe { Buffer::from_raw(logits, 4 * 151_936) };
//!     let indices = unsafe { Buffer::from_raw(indices, 4 * 50) };
//!     let buffers = TopKBuffers::new(logits.slice(..), shape, indices.slice(..));
//!     let bound = top_k.bind(&buffers.scratch(scratch.slice(..)))?;
//!     unsafe { bound.record(commands) };
//!     Ok(bound)
//! }
//! ```

mod bound;
mod context;
mod device;
pub(crate) mod devices;
mod driver;
mod matrices;
mod memory;
mod physical;
mod pipelines;
#[cfg(feature = "cli")]
pub(crate) mod probe;
mod queue;
mod spirv;

/// The ash that this module's types come from.
pub use ash;
pub use bound::Bound;
pub use context::{ContextOptions, Handles};
pub use driver::Vulkan;
pub use memory::{Buffer, BufferSlice};

aliases!(Vulkan, BufferSlice<'a>);
