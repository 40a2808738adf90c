//! The first HIP card.

pub use gpu::BufferSlice;
use hip_sys::hiprt::{hipError_t::hipSuccess, hipMemGetInfo};
pub use wavepick::hip as gpu;

pub struct Rig {
    pub context: gpu::Context,
}

impl Rig {
    pub fn new() -> Self {
        let context = gpu::Context::new(0, gpu::Stream::DEFAULT);
        Self { context: context.expect("the tests need a HIP device") }
    }

    pub fn device_bytes(&self) -> u64 {
        let (mut free, mut total) = (0, 0);
        // SAFETY: Both pointers are to live integers.
        assert_eq!(unsafe { hipMemGetInfo(&raw mut free, &raw mut total) }, hipSuccess);
        (total - free) as u64
    }
}
