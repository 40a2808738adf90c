//! The first wgpu adapter.

use gpu::wgpu;
pub use gpu::wgpu::BufferSlice;
#[cfg(not(feature = "wgpu31"))]
pub use wavepick::wgpu30 as gpu;
#[cfg(feature = "wgpu31")]
pub use wavepick::wgpu31 as gpu;

pub struct Rig {
    pub context: gpu::Context,
    device: wgpu::Device,
    queue: wgpu::Queue,
}

impl Rig {
    pub fn new() -> Self {
        // A debug build loads Vulkan's validation layers where they are installed. Their tables
        // grow with every step, and the soak would take that for a leak.
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
            flags: wgpu::InstanceFlags::default() - wgpu::InstanceFlags::VALIDATION,
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        });
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))
            .expect("the tests need a Vulkan device");
        let (device, queue) =
            pollster::block_on(adapter.request_device(&gpu::device_descriptor(&adapter))).unwrap();
        let options = gpu::ContextOptions::new().pooled(true);
        #[cfg(feature = "cli")]
        let options = options.long_bindings();
        let context = gpu::Context::with_options(&device, &queue, &options).unwrap();
        Self { context, device, queue }
    }

    /// What is allocated once the device is idle.
    pub fn device_bytes(&self) -> u64 {
        self.queue.submit([]);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        self.device.generate_allocator_report().expect("Vulkan has one").total_allocated_bytes
    }
}
