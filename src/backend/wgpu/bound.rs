//! Launches as bind groups and dispatches.

use super::context::Context;
use super::engine::program::{Launch, Program};
use super::errors::guard_allocation;
use super::wgpu;
use crate::Result;
use crate::kernel::binding::{Binding, PARAMS_BINDING, PARAMS_BYTES};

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
struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    params_offset: u32,
    groups: [u32; 2],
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
            pass.set_bind_group(0, &dispatch.bind_group, &[dispatch.params_offset]);
            pass.dispatch_workgroups(dispatch.groups[0], dispatch.groups[1], 1);
        }
    }

    pub(crate) fn empty() -> Self {
        Self { dispatches: Vec::new() }
    }

    pub(crate) fn new(program: &Program, launches: &[Launch]) -> Result<Self> {
        let bytes = (launches.len() * PARAMS_SPACING) as u64;
        guard_allocation(&program.context.device, "a binding", bytes, || {
            let uniform = params_buffer(&program.context, launches);
            let mut dispatches = Vec::with_capacity(launches.len());
            let mut offsets = (0..).step_by(PARAMS_SPACING);
            for of_part in launches.chunk_by(|a, b| std::ptr::eq(a.part, b.part)) {
                let mut bind_groups = [None, None];
                for (launch, params_offset) in of_part.iter().zip(&mut offsets) {
                    let bind_group = bind_groups[usize::from(launch.step.kernel.id.reads_drafts())]
                        .get_or_insert_with(|| bind_group(program, launch, &uniform));
                    dispatches.push(Dispatch {
                        pipeline: launch.pipeline.clone(),
                        bind_group: bind_group.clone(),
                        params_offset,
                        groups: launch.groups,
                    });
                }
            }
            Self { dispatches }
        })
    }
}

/// Each binding gets a buffer of its own, so that operations in one submit keep their params.
fn params_buffer(context: &Context, launches: &[Launch]) -> wgpu::Buffer {
    let mut contents = vec![0; launches.len() * PARAMS_SPACING];
    for (room, launch) in contents.chunks_mut(PARAMS_SPACING).zip(launches) {
        room[..PARAMS_BYTES as usize].copy_from_slice(bytemuck::bytes_of(&launch.params));
    }
    let buffer = context.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("wavepick params"),
        size: contents.len() as u64,
        usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    context.queue.write_buffer(&buffer, 0, &contents);
    buffer
}

fn bind_group(program: &Program, launch: &Launch, uniform: &wgpu::Buffer) -> wgpu::BindGroup {
    let Context { device, shared, limits, .. } = &program.context;
    let kernel = &launch.step.kernel;
    let callers = |binding: Binding| {
        let (slice, window) = launch.part.window(binding.role)?;
        let size = window.end - window.start;
        let room = (slice.buffer().size() - window.start).min(limits.binding_bytes) & !3;
        // Logits under 16 bytes hold no whole octet, so nothing reads their second view.
        (size >= binding.min_bytes).then(|| wgpu::BufferBinding {
            buffer: slice.buffer(),
            offset: window.start,
            size: wgpu::BufferSize::new((size + shared.spare_binding_bytes).min(room)),
        })
    };
    let storage = kernel.bindings().map(|binding| {
        (binding.number, callers(binding).unwrap_or(shared.placeholders.stand_in(binding)))
    });
    let size = wgpu::BufferSize::new(PARAMS_BYTES);
    let uniform = (PARAMS_BINDING, wgpu::BufferBinding { buffer: uniform, offset: 0, size });
    let entries = storage.chain([uniform]).map(|(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(buffer),
    });
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("wavepick"),
        layout: shared.pipelines.bind_group_layout(kernel),
        entries: &entries.collect::<Vec<_>>(),
    })
}
