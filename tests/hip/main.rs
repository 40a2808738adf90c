//! The HIP backend. `scripts/test-hip` runs these with the test runtime in place of ROCm's.

mod beside_wgsl;
mod building;
mod engine;
mod program;
