//! The best device of raw Vulkan.

pub use gpu::BufferSlice;
use wavepick::probe::vulkan::{allocated_bytes, open};
pub use wavepick::vulkan as gpu;
use wavepick::{Backend, Picker};

pub struct Rig {
    pub context: gpu::Context,
}

impl Rig {
    pub fn new() -> Self {
        let best = Picker::open(Backend::Vulkan).expect("the tests need a Vulkan device");
        Self { context: open(best.device(), true).unwrap() }
    }

    pub fn device_bytes(&self) -> u64 {
        allocated_bytes(&self.context)
    }
}
