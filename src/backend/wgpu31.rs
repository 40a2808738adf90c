//! The engine level on wgpu 31: your device, your buffers, your encoder.
//!
//! There are three steps. **Prepare** compiles an operation for an element type and a largest
//! shape. **Bind** checks buffers and an actual shape, and never compiles. **Record** adds the
//! dispatches to an encoder or a pass, as often as you like, and never submits, waits or allocates.
//! Every buffer needs `STORAGE` usage.
//!
//! ```
//! use wavepick::wgpu31::wgpu::{self, util::DeviceExt};
//! use wavepick::wgpu31::{Context, TopKBuffers, device_descriptor};
//! use wavepick::{ElementType, Shape, TopK};
//!
//! # let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
//! # let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
//! let (device, queue) = pollster::block_on(adapter.request_device(&device_descriptor(&adapter)))?;
//! let context = Context::new(&device, &queue)?;
//!
//! let shape = Shape::new(1, 4);
//! let top_k = context.prepare_top_k(ElementType::F32, shape, &TopK::new(2))?;
//!
//! let logits = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
//!     label: None,
//!     contents: bytemuck::cast_slice(&[0.5_f32, 3.0, -1.0, 2.0]),
//!     usage: wgpu::BufferUsages::STORAGE,
//! });
//! let indices = context.create_buffer(2 * 4)?;
//! let scratch = context.create_buffer(top_k.scratch_bytes())?;
//! let buffers = TopKBuffers::new(logits.slice(..), shape, indices.slice(..));
//! let bound = top_k.bind(&buffers.scratch(scratch.slice(..)))?;
//!
//! let mut encoder = device.create_command_encoder(&Default::default());
//! bound.record(&mut encoder);
//! queue.submit([encoder.finish()]);
//! assert_eq!(context.read::<u32>(indices.slice(..))?, [1, 3]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// The wgpu that this module's types come from.
pub use ::wgpu31 as wgpu;

// The source names no wgpu version, so that each supported one can be built from it.
#[path = "wgpu/mod.rs"]
pub(crate) mod shared;

pub use shared::public::*;

const ERROR_FILTERS: [wgpu::ErrorFilter; 3] =
    [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory];

/// `Device::poll` panics on a lost device, where the layer below it returns an error.
#[cfg(not(web))]
fn poll(device: &wgpu::Device, waits: bool) -> crate::Result<()> {
    fn kind<Index>(waits: bool) -> wgpu::wgt::PollType<Index> {
        if waits { wgpu::wgt::PollType::wait_indefinitely() } else { wgpu::wgt::PollType::Poll }
    }
    match device.as_core() {
        Some(core) => core.poll(kind(waits)).map(drop).map_err(crate::Error::device),
        None => device.poll(kind(waits)).map(drop).map_err(crate::Error::device),
    }
}

#[cfg(not(web))]
fn is_own_queue(device: &wgpu::Device, queue: &wgpu::Queue) -> bool {
    use wgpu::wgc::resource::ParentDevice;
    let owner = queue.as_core().map(|queue| std::sync::Arc::as_ptr(queue.device()));
    owner == device.as_core().as_ref().map(std::sync::Arc::as_ptr)
}
