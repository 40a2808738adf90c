//! The engine level under random input, many threads and long use. It runs on HIP with the feature
//! `hip-tests`, and otherwise on the newest wgpu.
#![cfg(any(has_wgpu, feature = "hip-tests"))]

mod fuzz;
mod pool;
#[cfg_attr(feature = "hip-tests", path = "on_hip.rs")]
#[cfg_attr(not(feature = "hip-tests"), path = "on_wgpu.rs")]
mod rig;
mod soak;
