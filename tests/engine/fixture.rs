//! The device that the tests share.

use std::sync::LazyLock;

use crate::gpu::wgpu::{self, Buffer, BufferUsages};
use crate::gpu::{Bound, Context};
use wavepick::Result;

pub struct Engine {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub context: Context,
}

static ADAPTER: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    pollster::block_on(instance.request_adapter(&Default::default()))
        .expect("the tests need a Vulkan device")
});
pub static ENGINE: LazyLock<Engine> = LazyLock::new(Engine::new);

pub fn device_with(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    pollster::block_on(ADAPTER.request_device(&descriptor)).unwrap()
}

impl Engine {
    pub fn new() -> Self {
        let (device, queue) = device_with(wgpu::Limits::default());
        Self { context: Context::new(&device, &queue).unwrap(), device, queue }
    }

    pub fn buffer(&self, bytes: u64) -> Buffer {
        self.context.create_buffer(bytes).unwrap()
    }

    pub fn raw_buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    pub fn upload<T: bytemuck::Pod>(&self, values: &[T]) -> Buffer {
        self.context.upload(values).unwrap()
    }

    /// Records all of the work into one pass of one submit.
    pub fn run(&self, work: &[&Bound]) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        work.iter().for_each(|bound| bound.record_in(&mut pass));
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    pub fn words(&self, buffer: &Buffer) -> Vec<u32> {
        self.context.read(buffer.slice(..)).unwrap()
    }
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T>, start: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}
