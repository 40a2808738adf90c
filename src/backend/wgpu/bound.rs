//! Launches as bind groups and dispatches.

use std::collections::HashMap;
use std::sync::Arc;

use super::memory::check_apart;
use super::packing::Packing;
use super::pipelines::Layout;
use super::{Wgpu, wgpu};
use crate::Result;
use crate::dispatch::driver::Pass;
use crate::kernel::binding::{
    Binding, PACKED_BINDING, PARAMS_BINDING, PARAMS_BYTES, ROW_TALLIES, TALLIES_BINDING,
};

/// 256 is the largest alignment that a device may ask of a uniform's offset.
const PARAMS_SPACING: usize = (PARAMS_BYTES as usize).next_multiple_of(256);

/// An operation with its buffers and shape, ready to record any number of times.
///
/// Every buffer and slot is read when the work runs, so it stays valid as their contents change.
#[derive(Clone, Debug)]
pub struct Bound {
    dispatches: Vec<Dispatch>,
}

#[derive(Clone, Debug)]
pub(super) struct Dispatch {
    pub pipeline: wgpu::ComputePipeline,
    pub bind_group: wgpu::BindGroup,
    pub params_offset: Option<u32>,
    pub groups: [u32; 2],
}

impl Bound {
    /// Records the operation in a compute pass of its own.
    pub fn record(&self, encoder: &mut wgpu::CommandEncoder) {
        let descriptor =
            wgpu::ComputePassDescriptor { label: Some("wavepick"), ..Default::default() };
        self.record_in(&mut encoder.begin_compute_pass(&descriptor));
    }

    /// Records the operation in your pass. It replaces the pipeline and bind group 0.
    pub fn record_in(&self, pass: &mut wgpu::ComputePass<'_>) {
        for dispatch in &self.dispatches {
            pass.set_pipeline(&dispatch.pipeline);
            pass.set_bind_group(0, &dispatch.bind_group, dispatch.params_offset.as_slice());
            pass.dispatch_workgroups(dispatch.groups[0], dispatch.groups[1], 1);
        }
    }

    pub(super) fn new(driver: &Wgpu, passes: &[Pass<'_, Wgpu>]) -> Result<Self> {
        let count: usize = passes.iter().map(|pass| pass.launches.len()).sum();
        let mut dispatches = Vec::with_capacity(count);
        if count == 0 {
            return Ok(Self { dispatches });
        }
        let bytes = (count * PARAMS_SPACING) as u64;
        driver.shared.scopes.guard_allocation("a binding", bytes, || {
            let uniform = params_buffer(driver, passes);
            let mut offsets = (0..).step_by(PARAMS_SPACING).map(Some);
            for pass in passes {
                let (mut bind_groups, packing) = (HashMap::new(), Packing::new(driver, pass)?);
                let copies = packing.as_ref().map(|packing| &packing.buffer);
                dispatches.extend(packing.iter().flat_map(|packing| packing.before.clone()));
                for (&(pipeline, _, groups), params_offset) in
                    pass.launches.iter().zip(&mut offsets)
                {
                    let layout = &pipeline.layout;
                    check_apart(driver, pass, &layout.bindings)?;
                    let bind_group = bind_groups
                        .entry(Arc::as_ptr(layout))
                        .or_insert_with(|| bind_group(driver, pass, layout, &uniform, copies))
                        .clone();
                    let pipeline = pipeline.compiled.clone();
                    dispatches.push(Dispatch { pipeline, bind_group, params_offset, groups });
                }
                dispatches.extend(packing.into_iter().flat_map(|packing| packing.after));
            }
            Ok(Self { dispatches })
        })?
    }
}

/// Each binding gets a buffer of its own, so that operations in one submit keep their params.
fn params_buffer(driver: &Wgpu, passes: &[Pass<'_, Wgpu>]) -> wgpu::Buffer {
    let mut contents = Vec::new();
    for (_, params, _) in passes.iter().flat_map(|pass| &pass.launches) {
        contents.extend_from_slice(bytemuck::bytes_of(params));
        contents.resize(contents.len().next_multiple_of(PARAMS_SPACING), 0);
    }
    driver.uniform(&contents)
}

/// They must start at 0, as a new buffer does. The caller's scratch may hold anything.
fn tallies(device: &wgpu::Device, pass: &Pass<'_, Wgpu>) -> wgpu::Buffer {
    let rows = pass.launches.iter().map(|(.., groups)| groups[1]).max().unwrap_or(1);
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("wavepick tallies"),
        size: 8 * u64::from(ROW_TALLIES * rows),
        usage: wgpu::BufferUsages::STORAGE,
        mapped_at_creation: false,
    })
}

fn bind_group(
    driver: &Wgpu,
    pass: &Pass<'_, Wgpu>,
    layout: &Layout,
    uniform: &wgpu::Buffer,
    copies: Option<&wgpu::Buffer>,
) -> wgpu::BindGroup {
    let Wgpu { device, shared, .. } = driver;
    let callers = |binding: Binding| {
        let (buffer, window) = pass.bound_at(&binding)?;
        let size = window.end - window.start;
        let room = (buffer.size() - window.start).min(shared.limits.binding_bytes) & !3;
        Some(wgpu::BufferBinding {
            buffer,
            offset: window.start,
            size: wgpu::BufferSize::new((size + shared.spare_binding_bytes).min(room)),
        })
    };
    let storage = layout.bindings.iter().map(|&binding| {
        (binding.number, callers(binding).unwrap_or(shared.placeholders.stand_in(binding)))
    });
    let size = wgpu::BufferSize::new(PARAMS_BYTES);
    let uniform = (PARAMS_BINDING, wgpu::BufferBinding { buffer: uniform, offset: 0, size });
    let tallies = layout.has_tallies.then(|| tallies(device, pass));
    let tallies = tallies.iter().map(|all| (TALLIES_BINDING, all.as_entire_buffer_binding()));
    let copies = copies.filter(|_| !layout.packed.is_empty());
    let copies = copies.map(|all| (PACKED_BINDING, all.as_entire_buffer_binding()));
    let entries = storage.chain([uniform]).chain(tallies).chain(copies).map(|(binding, buffer)| {
        wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(buffer) }
    });
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("wavepick"),
        layout: &layout.bind_group,
        entries: &entries.collect::<Vec<_>>(),
    })
}
