//! The code that talks to a driver.

#[cfg(feature = "hip")]
pub mod hip;
#[cfg(feature = "wgpu30")]
pub mod wgpu30;
#[cfg(feature = "wgpu31")]
pub mod wgpu31;
