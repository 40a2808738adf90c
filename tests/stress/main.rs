//! The engine level under random input, many threads and long use. It runs on HIP with the feature
//! `hip-tests`, and otherwise on the newest wgpu.
#![cfg(any(has_wgpu, feature = "hip-tests"))]

mod fuzz;
#[cfg(feature = "hip-tests")]
mod on_hip;
#[cfg(not(feature = "hip-tests"))]
mod on_wgpu;
mod pool;
mod races;
mod soak;

#[cfg(feature = "hip-tests")]
use on_hip as rig;
#[cfg(not(feature = "hip-tests"))]
use on_wgpu as rig;
