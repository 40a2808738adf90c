//! The code that talks to a driver. Each backend implements `dispatch::driver::Driver`.

#[cfg(has_gpu)]
#[macro_use]
mod aliases;
#[cfg(feature = "hip")]
pub mod hip;
#[cfg(any(feature = "hip", feature = "vulkan"))]
pub(crate) mod slice;
#[cfg(feature = "vulkan")]
pub mod vulkan;
#[cfg(feature = "wgpu30")]
pub mod wgpu30;
#[cfg(feature = "wgpu31")]
pub mod wgpu31;
#[cfg(has_wgsl)]
mod wgsl;
