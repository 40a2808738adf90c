//! A stand-in for a model: random weights, and the two kernels that an engine would bring.

use wavepick::wgpu31::wgpu::{self, util::DeviceExt};
use wavepick::{BlockFormat, WeightShape, f16};

pub const VOCABULARY: usize = 4000;
pub const WIDTH: usize = 256;
pub const WEIGHTS: WeightShape = WeightShape::new(BlockFormat::Q8_0, VOCABULARY, WIDTH);

pub fn upload(device: &wgpu::Device, contents: &[u8]) -> wgpu::Buffer {
    let usage = wgpu::BufferUsages::STORAGE;
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

/// A random matrix, as Q8_0 blocks and as floats.
pub fn random_matrix(seed: u64) -> (Vec<u8>, Vec<f32>) {
    let (mut rng, scale) = (fastrand::Rng::with_seed(seed), f16::from_f32(1.0 / 64.0));
    let values: Vec<i8> = (0..VOCABULARY * WIDTH).map(|_| rng.i8(..)).collect();
    let block = |values: &[i8]| [&scale.to_le_bytes(), bytemuck::cast_slice(values)].concat();
    let floats = values.iter().map(|&value| scale.to_f32() * f32::from(value));
    (values.chunks(32).flat_map(block).collect(), floats.collect())
}

/// An entry point of `model.wgsl`, with its buffers.
pub struct Kernel {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
}

impl Kernel {
    pub fn new(device: &wgpu::Device, entry_point: &str, buffers: &[wgpu::BufferSlice]) -> Self {
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &device.create_shader_module(wgpu::include_wgsl!("model.wgsl")),
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: None,
        });
        let entries = (0..).zip(buffers).map(|(binding, slice)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: slice.buffer(),
                offset: slice.offset(),
                size: wgpu::BufferSize::new(slice.size()),
            }),
        });
        let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries.collect::<Vec<_>>(),
        });
        Self { pipeline, bind_group }
    }

    pub fn record_in(&self, pass: &mut wgpu::ComputePass, workgroups: usize) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(workgroups as u32, 1, 1);
    }
}
