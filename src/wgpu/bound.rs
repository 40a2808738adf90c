//! Binding a program to buffers, split by rows where a binding or the grid is too small.

use std::ops::Range;

use super::context::guard;
use super::operand::{Operand, Role, check_sharing};
use super::pipelines::{PARAMS_BINDING, PARAMS_BYTES, Program};
use super::wgpu;
use crate::error::{Result, at_most, holds};
use crate::plan::{Step, params::Params};
use crate::{NONE, Shape};

/// The largest alignment that a device may ask of a uniform's offset.
const PARAMS_SPACING: usize = 256;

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
}

/// Rows that share one set of bindings.
pub(super) struct Part<'a> {
    pub rows: Range<u64>,
    operands: &'a [Operand<'a>],
    alignment: u64,
}

impl Part<'_> {
    fn operand(&self, role: Role) -> Option<&Operand<'_>> {
        let role = if role == Role::LogitQuads { Role::Logits } else { role };
        self.operands.iter().find(|operand| operand.role == role)
    }

    /// Where the first row lies in its binding, in the operand's units, or `NONE` if it is absent.
    pub fn place(&self, role: Role) -> u32 {
        self.operand(role).map_or(NONE, |operand| {
            (operand.bytes(&self.rows).start % self.alignment / operand.unit) as u32
        })
    }

    fn binding(&self, role: Role) -> Option<wgpu::BufferBinding<'_>> {
        let operand = self.operand(role)?;
        let window = operand.window(&self.rows, self.alignment);
        let size = window.end - window.start;
        // Logits under 16 bytes hold no whole octet, so nothing reads their second view.
        (size >= role.min_bytes()).then(|| wgpu::BufferBinding {
            buffer: operand.slice.buffer(),
            offset: window.start,
            size: wgpu::BufferSize::new(size),
        })
    }
}

impl Program {
    /// The most rows in one part, as far as the grid and scratch decide it.
    fn rows_at_once(&self, rows: usize) -> u64 {
        let shared = &self.context.shared;
        let row_bytes = 4 * u64::from(self.plan.scratch.words());
        let by_scratch = self.context.binding_limit.checked_div(row_bytes).unwrap_or(u64::MAX);
        by_scratch.clamp(1, shared.max_groups.into()).min(rows as u64)
    }

    pub fn scratch_bytes(&self, rows: usize) -> u64 {
        4 * u64::from(self.plan.scratch.words()) * self.rows_at_once(rows)
    }

    pub fn check_shape(&self, shape: &Shape) -> Result<()> {
        let reason = "the shape that the operation was prepared for";
        at_most("rows", shape.rows as u64, self.largest.rows as u64, reason)?;
        at_most("columns", shape.columns as u64, self.largest.columns as u64, reason)
    }

    /// Binds a shape that passed `check_shape`. `params` gives the operation's own fields.
    pub fn bind<'a>(
        &self,
        shape: &Shape,
        logits: wgpu::BufferSlice<'a>,
        scratch: Option<wgpu::BufferSlice<'a>>,
        others: impl IntoIterator<Item = Operand<'a>>,
        params: impl Fn(&Part) -> Params,
    ) -> Result<Bound> {
        if shape.rows == 0 || self.plan.steps.is_empty() {
            return Ok(Bound { dispatches: Vec::new() });
        }
        let logits = Operand {
            unit: self.element.bytes() as u64,
            first: shape.offset as u64,
            stride: shape.stride as u64,
            ..Operand::dense(Role::Logits, logits, shape.columns as u64)
        };
        let scratch_bytes = scratch.map_or(0, |slice| slice.size());
        holds("scratch", scratch_bytes, self.scratch_bytes(shape.rows), "bytes")?;
        let scratch_words = self.plan.scratch.words().into();
        let scratch = scratch.map(|slice| Operand::dense(Role::Scratch, slice, scratch_words));
        let mut operands: Vec<_> = [logits].into_iter().chain(scratch).chain(others).collect();
        operands.retain(|operand| operand.width > 0);
        self.check_operands(&operands, shape)?;

        let parts = self.split(&operands, shape)?;
        let mut all_params = Vec::new();
        for part in &parts {
            let own = Params {
                logits_at: part.place(Role::Logits),
                // Two rows in a part fit one binding. A lone row never uses its stride.
                stride: shape.stride as u32,
                columns: shape.columns as u32,
                scratch_at: part.place(Role::Scratch),
                scratch_stride: self.plan.scratch.words(),
                bins_offset: self.plan.scratch.bins_offset(),
                list_offset: self.plan.scratch.list_offset(),
                marks_offset: self.plan.scratch.marks_offset(),
                patches_offset: self.plan.scratch.patches_offset(),
                first_row: part.rows.start as u32,
                batch_rows: shape.rows as u32,
                ..params(part)
            };
            all_params.extend(self.plan.steps.iter().map(|step| Params {
                round: step.round,
                list_in_scratch: step.list_in_scratch.into(),
                ..own
            }));
        }
        guard(&self.context.device, || self.dispatches(shape, &parts, &all_params))
    }

    fn check_operands(&self, operands: &[Operand], shape: &Shape) -> Result<()> {
        let touched = operands.iter().map(|operand| {
            let shared_by_parts = operand.role == Role::Scratch;
            let rows =
                if shared_by_parts { self.rows_at_once(shape.rows) } else { shape.rows as u64 };
            Ok((*operand, operand.check(rows)?))
        });
        check_sharing(&touched.collect::<Result<Vec<_>>>()?, self.context.shared.dialect.pooled)
    }

    fn split<'a>(&self, operands: &'a [Operand<'a>], shape: &Shape) -> Result<Vec<Part<'a>>> {
        let shared = &self.context.shared;
        let fit = |rows: Range<u64>| {
            operands.iter().try_for_each(|operand| {
                let window = operand.window(&rows, shared.binding_alignment);
                let reason = match operand.stride {
                    0 => "its bytes must fit one of the device's storage bindings",
                    _ => "one row's bytes must fit one of the device's storage bindings",
                };
                at_most(
                    operand.role.name(),
                    window.end - window.start,
                    self.context.binding_limit,
                    reason,
                )
            })
        };
        let mut parts = Vec::new();
        let (mut first, rows) = (0, shape.rows as u64);
        while first < rows {
            fit(first..first + 1)?;
            // Bisect for the last end that fits, trying all the rows first.
            let mut end = first + 1;
            let mut too_far = rows.min(first + self.rows_at_once(shape.rows)) + 1;
            let mut tried = too_far - 1;
            while tried > end {
                *(if fit(first..tried).is_ok() { &mut end } else { &mut too_far }) = tried;
                tried = end.midpoint(too_far);
            }
            parts.push(Part { rows: first..end, operands, alignment: shared.binding_alignment });
            first = end;
        }
        Ok(parts)
    }

    /// `params` has an entry for each step of each part.
    fn dispatches(&self, shape: &Shape, parts: &[Part], params: &[Params]) -> Bound {
        let uniform = self.params_buffer(params);
        let mut dispatches = Vec::with_capacity(params.len());
        let mut offsets = (0..).step_by(PARAMS_SPACING);
        for part in parts {
            let mut bind_groups = [None, None];
            let steps = self.plan.steps.iter().zip(&self.pipelines);
            for ((step, pipeline), params_offset) in steps.zip(&mut offsets) {
                let first_row = match step.on_whole_batch {
                    true if part.rows.end < shape.rows as u64 => continue,
                    true => 0,
                    false => part.rows.start,
                };
                let bind_group = bind_groups[usize::from(step.reads_drafts)]
                    .get_or_insert_with(|| self.bind_group(part, step, &uniform));
                dispatches.push(Dispatch {
                    pipeline: pipeline.clone(),
                    bind_group: bind_group.clone(),
                    params_offset,
                    groups: [step.groups_per_row(shape), (part.rows.end - first_row) as u32],
                });
            }
        }
        Bound { dispatches }
    }

    /// Each binding gets a buffer of its own, so that operations in one submit keep their params.
    fn params_buffer(&self, params: &[Params]) -> wgpu::Buffer {
        let mut contents = vec![0; params.len() * PARAMS_SPACING];
        for (room, params) in contents.chunks_mut(PARAMS_SPACING).zip(params) {
            room[..size_of::<Params>()].copy_from_slice(bytemuck::bytes_of(params));
        }
        let buffer = self.context.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("wavepick params"),
            size: contents.len() as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        self.context.queue.write_buffer(&buffer, 0, &contents);
        buffer
    }

    fn bind_group(&self, part: &Part, step: &Step, uniform: &wgpu::Buffer) -> wgpu::BindGroup {
        let shared = &self.context.shared;
        let storage = self.family.roles().iter().map(|&role| {
            let role = if role == Role::MaskMap && step.reads_drafts { Role::Drafts } else { role };
            (role.binding(), part.binding(role).unwrap_or(shared.placeholders.binding(role)))
        });
        let size = wgpu::BufferSize::new(PARAMS_BYTES);
        let uniform = (PARAMS_BINDING, wgpu::BufferBinding { buffer: uniform, offset: 0, size });
        let entries = storage.chain([uniform]).map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: wgpu::BindingResource::Buffer(buffer),
        });
        self.context.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("wavepick"),
            layout: shared.pipelines.bind_group_layout(self.family),
            entries: &entries.collect::<Vec<_>>(),
        })
    }
}
