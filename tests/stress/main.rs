//! The engine level under random input, many threads and long use. It runs on HIP with the feature
//! `hip-tests`, else on raw Vulkan with `vulkan` and `cli`, and otherwise on the newest wgpu.
#![cfg(any(has_wgpu, feature = "hip-tests"))]

mod fuzz;
mod fuzz_shards;
#[cfg(feature = "hip-tests")]
mod on_hip;
#[cfg(all(not(feature = "hip-tests"), feature = "vulkan", feature = "cli"))]
mod on_vulkan;
#[cfg(not(any(feature = "hip-tests", all(feature = "vulkan", feature = "cli"))))]
mod on_wgpu;
mod pool;
mod races;
mod requests;
mod soak;

#[cfg(feature = "hip-tests")]
use on_hip as rig;
#[cfg(all(not(feature = "hip-tests"), feature = "vulkan", feature = "cli"))]
use on_vulkan as rig;
#[cfg(not(any(feature = "hip-tests", all(feature = "vulkan", feature = "cli"))))]
use on_wgpu as rig;
