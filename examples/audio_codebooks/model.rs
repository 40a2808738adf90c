//! A stand-in for the model: a kernel that writes logits which depend on the last token.

use wavepick::wgpu31::{Context, device_descriptor, wgpu};

use crate::{CODES, Result};

const KERNEL: &str = "
@group(0) @binding(0) var<storage, read> last_token: u32;
@group(0) @binding(1) var<storage, read_write> logits: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    var hash = (last_token * 4099u + id.x + 1u) * 0x9E3779B1u;
    hash = (hash ^ (hash >> 15u)) * 0x85EBCA77u;
    hash = (hash ^ (hash >> 13u)) * 0xC2B2AE3Du;
    logits[id.x] = -1.6 * log((f32(hash >> 8u) + 1.0) / 16777216.0);
}";

pub struct Model {
    pub context: Context,
    /// The model reads the first word. It has room for the sampler's results.
    pub last_token: wgpu::Buffer,
    pub logits: wgpu::Buffer,
    device: wgpu::Device,
    pub queue: wgpu::Queue,
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
}

impl Model {
    pub fn new() -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
        println!("on {}", adapter.get_info().name);
        let descriptor = device_descriptor(&adapter);
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        let context = Context::new(&device, &queue)?;
        let (last_token, logits) =
            (context.create_buffer(8)?, context.create_buffer(4 * CODES as u64)?);

        let source = wgpu::ShaderSource::Wgsl(KERNEL.into());
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device
                .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: last_token.as_entire_binding() },
                wgpu::BindGroupEntry { binding: 1, resource: logits.as_entire_binding() },
            ],
        });
        Ok(Self { context, last_token, logits, device, queue, pipeline, bind_group })
    }

    pub fn feed(&self, token: u32) {
        self.queue.write_buffer(&self.last_token, 0, &token.to_le_bytes());
    }

    pub fn record(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(CODES as u32 / 256, 1, 1);
    }

    pub fn submit(&self, record: impl FnOnce(&mut wgpu::ComputePass)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder.begin_compute_pass(&Default::default()));
        self.queue.submit([encoder.finish()]);
    }

    /// One step, with every logit read back.
    pub fn all_logits(&self, last_token: u32) -> Result<Vec<f32>> {
        self.feed(last_token);
        self.submit(|pass| self.record(pass));
        Ok(self.context.read(self.logits.slice(..))?)
    }
}
