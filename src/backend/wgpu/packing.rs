//! The copies into and out of a pass's [packed buffer](crate::kernel::wgsl::packed).

use super::bound::Dispatch;
use super::{Wgpu, lone_shader, wgpu};
use crate::Result;
use crate::dispatch::driver::Pass;
use crate::error::at_most;
use crate::kernel::Role;
use crate::kernel::wgsl::packed::COPIER;

pub(super) struct Packing {
    pub buffer: wgpu::Buffer,
    pub before: Vec<Dispatch>,
    pub after: Vec<Dispatch>,
}

impl Packing {
    /// `None` if no kernel of the pass has the buffer.
    pub fn new(driver: &Wgpu, pass: &Pass<'_, Wgpu>) -> Result<Option<Self>> {
        let Wgpu { device, shared, .. } = driver;
        let packed = || pass.launches.iter().flat_map(|(pipeline, ..)| &pipeline.layout.packed);
        if packed().next().is_none() {
            return Ok(None);
        }
        let (mut starts, mut end) = ([0; Role::ALL.len()], Role::ALL.len() as u64);
        let ranges = pass.buffers.iter().filter(|(role, ..)| packed().any(|own| own == role));
        for (role, _, window) in ranges.clone() {
            starts[*role as usize] = end as u32;
            end += ((window.end - window.start) / 4) << u32::from(role.is_written());
            let reason =
                "with four storage bindings, a copy of its bytes shares one with the others";
            at_most(role.name(), 4 * end, shared.limits.binding_bytes, reason)?;
        }
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
        let buffer = driver.allocate(4 * end, usage)?;
        driver.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(&starts));

        let pipeline = shared.pipelines.copier.get_or_init(|| lone_shader::compile(device, COPIER));
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for &(role, own, ref window) in ranges {
            let words = ((window.end - window.start) / 4) as u32;
            let copy = |goes_back: bool| {
                let job =
                    [starts[role as usize], words, role.is_written().into(), goes_back.into()];
                let job = driver.uniform(bytemuck::cast_slice(&job));
                let ranges = [job.slice(..), own.slice(window.clone()), buffer.slice(..)];
                let entries = (0..).zip(ranges).map(|(binding, range)| wgpu::BindGroupEntry {
                    binding,
                    resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                        buffer: range.buffer(),
                        offset: range.offset(),
                        size: wgpu::BufferSize::new(range.size()),
                    }),
                });
                let bind_group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: Some("wavepick"),
                    layout: &pipeline.get_bind_group_layout(0),
                    entries: &Vec::from_iter(entries),
                });
                let groups = [words.div_ceil(256).min(shared.limits.max_groups), 1];
                Dispatch { pipeline: pipeline.clone(), bind_group, params_offset: None, groups }
            };
            before.push(copy(false));
            after.extend(role.is_written().then(|| copy(true)));
        }
        Ok(Some(Self { buffer, before, after }))
    }
}
