//! The code that talks to a driver. Each backend implements `dispatch::driver::Driver`.

#[cfg(has_gpu)]
#[macro_use]
mod aliases;
#[cfg(feature = "hip")]
pub mod hip;
#[cfg(feature = "wgpu30")]
pub mod wgpu30;
#[cfg(feature = "wgpu31")]
pub mod wgpu31;
