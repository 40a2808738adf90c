//! Running a shader that is no kernel.

use bytemuck::Pod;

use super::{Wgpu, wgpu};
use crate::Result;
use crate::dispatch::driver::Driver;

pub(super) fn compile(device: &wgpu::Device, wgsl: &str) -> wgpu::ComputePipeline {
    let (label, source) = (Some("wavepick"), wgpu::ShaderSource::Wgsl(wgsl.into()));
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    })
}

impl Wgpu {
    /// Runs a shader whose binding 1 holds these bytes, and reads them back.
    pub(super) async fn run_shader<T: Pod>(
        &self,
        wgsl: &str,
        bytes: &[u8],
        groups: u32,
    ) -> Result<Vec<T>> {
        let (device, count, label) = (&self.device, bytes.len() / size_of::<T>(), Some("wavepick"));
        let words = self.upload(bytes)?;
        let (pipeline, bind_group) = self.shared.scopes.guard(|| {
            let pipeline = compile(device, wgsl);
            let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &[wgpu::BindGroupEntry {
                    binding: 1,
                    resource: words.as_entire_binding(),
                }],
            });
            (pipeline, bind_group)
        })?;
        self.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, &bind_group, &[]);
            pass.dispatch_workgroups(groups, 1, 1);
        })?;
        self.read(Self::locate(words.slice(..)), count).await
    }
}
