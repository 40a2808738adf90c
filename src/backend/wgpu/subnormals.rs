//! The quantised kernels read weights as subnormal f16s, which WGSL lets a driver flush to zero.
//! So a device is asked once, and one that flushes them is refused.

use bytemuck::Pod;

use super::errors::guard;
use super::{Wgpu, wgpu};
use crate::dispatch::driver::Driver;
use crate::wait::block_on;
use crate::{Backend, Error, Result};

const UNPACK: &str = "
// For each use, a pair of f16s and a factor, which give way to the two results.
@group(0) @binding(0) var<storage, read_write> words: array<array<vec2<u32>, 4>>;

@compute @workgroup_size(2)
fn main(@builtin(local_invocation_index) thread: u32) {
    let own = words[thread];
    let x = bitcast<f32>(own[0].y);
    words[thread] = array(
        bitcast<vec2<u32>>(unpack2x16float(own[0].x)),
        bitcast<vec2<u32>>(unpack2x16float(own[1].x) * x),
        bitcast<vec2<u32>>(unpack2x16float(own[2].x) * x + x),
        bitcast<vec2<u32>>(fma(unpack2x16float(own[3].x), vec2(x), vec2(x))),
    );
}";

impl Wgpu {
    /// The first call submits a dispatch, and waits for it.
    ///
    /// A compiler may fuse an unpack with the arithmetic after it, as RADV does into
    /// `v_fma_mix_f32`, which has rules of its own. So it tries each use, in vector registers.
    pub(super) fn require_subnormals(&self) -> Result<()> {
        let keeps_them = match self.shared.keeps_subnormals.get() {
            Some(&known) => known,
            None => {
                let (pair, x) = ([2.0, 254.0].map(|steps: f32| steps / (1 << 24) as f32), 4.0_f32);
                let (product, sum) = (pair.map(|value| value * x), pair.map(|value| value * x + x));
                let expected = [pair, product, sum, sum].concat().repeat(2);
                let words = [0x00FE_0002, x.to_bits()].repeat(8);
                let found =
                    self.run_shader::<f32>(UNPACK, bytemuck::cast_slice(&words), 1)? == expected;
                *self.shared.keeps_subnormals.get_or_init(|| found)
            }
        };
        let reason = "its driver flushes subnormal f16 values, which quantised weights need";
        keeps_them
            .then_some(())
            .ok_or(Error::Unavailable { backend: Backend::Wgpu, reason: reason.into() })
    }

    /// Runs a shader whose one binding holds these bytes, and reads them back.
    pub(super) fn run_shader<T: Pod>(
        &self,
        wgsl: &str,
        bytes: &[u8],
        groups: u32,
    ) -> Result<Vec<T>> {
        let (device, count, label) = (&self.device, bytes.len() / size_of::<T>(), Some("wavepick"));
        let words = self.upload(bytes)?;
        let (pipeline, bind_group) = guard(device, || {
            let source = wgpu::ShaderSource::Wgsl(wgsl.into());
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: None,
                module: &device
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            });
            let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &[wgpu::BindGroupEntry {
                    binding: 0,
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
        block_on(self.read(Self::locate(words.slice(..)), count))
    }
}
