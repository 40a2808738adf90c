//! The engine level, on a device with default limits and no features, through the newest wgpu.
#![cfg(has_wgpu)]

mod arrays;
mod binding;
mod edits;
mod fixture;
mod floats;
mod reading;
mod slots;
mod steps;

#[cfg(not(feature = "wgpu31"))]
use wavepick::wgpu30 as gpu;
#[cfg(feature = "wgpu31")]
use wavepick::wgpu31 as gpu;
