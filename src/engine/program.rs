//! A plan on a device, and binding it to buffers, split by rows where a binding or the grid is too
//! small.

use std::ops::Range;

use super::backend::{Bound, BufferSlice, Context, Pipeline};
use super::operand::{Operand, check_sharing};
use crate::error::{Error, Result, at_most, holds};
use crate::kernel::{Params, Role};
use crate::plan::{Plan, Step};
use crate::{ElementType, NONE, Shape};

/// A plan with a pipeline for each of its steps.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub context: Context,
    pub element: ElementType,
    pub largest: Shape,
    plan: Plan,
    pipelines: Vec<Pipeline>,
}

/// Rows whose operands each lie in one buffer.
pub(crate) struct Batch<'a> {
    pub shape: Shape,
    pub operands: Vec<Operand<'a>>,
}

/// One step, on one part.
pub(crate) struct Launch<'a> {
    pub part: &'a Part<'a>,
    #[allow(dead_code, reason = "only wgpu shares bindings")]
    pub step: &'a Step,
    pub pipeline: &'a Pipeline,
    pub params: Params,
    pub groups: [u32; 2],
}

/// Rows that share one set of bindings.
pub(crate) struct Part<'a> {
    pub rows: Range<u64>,
    operands: &'a [Operand<'a>],
    alignment: u64,
}

impl Part<'_> {
    fn operand(&self, role: Role) -> Option<&Operand<'_>> {
        self.operands.iter().find(|operand| operand.role == role)
    }

    /// Where the first row lies in its binding, in the operand's units, or `NONE` if it is absent.
    pub fn place(&self, role: Role) -> u32 {
        self.operand(role).map_or(NONE, |operand| {
            (operand.bytes(&self.rows).start % self.alignment / operand.unit) as u32
        })
    }

    /// A role's slice, and the addresses in it to bind.
    pub fn window(&self, role: Role) -> Option<(BufferSlice<'_>, Range<u64>)> {
        self.operand(role)
            .map(|operand| (operand.slice, operand.window(&self.rows, self.alignment)))
    }
}

impl Program {
    pub fn compile(
        context: &Context,
        element: ElementType,
        largest: Shape,
        plan: Plan,
    ) -> Result<Self> {
        Ok(Self::compile_each(context, element, largest, vec![plan])?.remove(0))
    }

    /// A program for each plan. All their kernels compile side by side.
    pub fn compile_each(
        context: &Context,
        element: ElementType,
        largest: Shape,
        plans: Vec<Plan>,
    ) -> Result<Vec<Self>> {
        let steps = plans.iter().flat_map(|plan| &plan.steps);
        let kernels: Vec<_> = steps.map(|step| &step.kernel).collect();
        let mut all = context.compile_all(&kernels, element)?.into_iter();
        let program = |plan: Plan| {
            let pipelines = all.by_ref().take(plan.steps.len()).collect();
            Self { context: context.clone(), element, largest, plan, pipelines }
        };
        Ok(plans.into_iter().map(program).collect())
    }

    /// The same, with no more than so many steps.
    pub fn first_steps(&self, count: usize) -> Self {
        let mut program = self.clone();
        program.plan.steps.truncate(count);
        program
    }

    /// The most rows in one part, as far as the grid and scratch decide it.
    fn rows_at_once(&self, rows: usize) -> u64 {
        let limits = &self.context.limits;
        let row_bytes = 4 * u64::from(self.plan.scratch.words());
        let by_scratch = limits.binding_bytes.checked_div(row_bytes).unwrap_or(u64::MAX);
        let rows_each = self.plan.steps.iter().map(|step| step.grid.rows_each()).min().unwrap_or(1);
        by_scratch.clamp(1, u64::from(limits.max_groups) * u64::from(rows_each)).min(rows as u64)
    }

    pub fn scratch_bytes(&self, rows: usize) -> u64 {
        4 * u64::from(self.plan.scratch.words()) * self.rows_at_once(rows)
    }

    pub fn check_shape(&self, shape: &Shape) -> Result<()> {
        let reason = "the shape that the operation was prepared for";
        at_most("rows", shape.rows as u64, self.largest.rows as u64, reason)?;
        at_most("columns", shape.columns as u64, self.largest.columns as u64, reason)
    }

    /// The caller's scratch, if it is enough for so many rows.
    pub fn scratch<'a>(
        &self,
        scratch: Option<BufferSlice<'a>>,
        rows: usize,
    ) -> Result<Option<Operand<'a>>> {
        let needed = self.scratch_bytes(rows);
        if scratch.is_none() && needed > 0 {
            let requirement = format!("passed with `.scratch(…)`, and hold {needed} bytes");
            return Err(Error::invalid("scratch", "missing", requirement));
        }
        holds("scratch", scratch.map_or(0, |slice| slice.size()), needed, "bytes")?;
        let words = self.plan.scratch.words().into();
        Ok(scratch.map(|slice| Operand::dense(Role::Scratch, slice, words)))
    }

    /// Binds rows of logits that passed `check_shape`. `params` gives the operation's own fields.
    pub fn bind<'a>(
        &self,
        shape: &Shape,
        logits: BufferSlice<'a>,
        scratch: Option<BufferSlice<'a>>,
        others: impl IntoIterator<Item = Operand<'a>>,
        params: impl Fn(&Part) -> Params,
    ) -> Result<Bound> {
        if shape.rows == 0 || self.plan.steps.is_empty() {
            return Ok(Bound::empty());
        }
        let logits = Operand {
            unit: self.element.bytes() as u64,
            first: shape.offset as u64,
            stride: shape.stride as u64,
            ..Operand::dense(Role::Logits, logits, shape.columns as u64)
        };
        let scratch = self.scratch(scratch, shape.rows)?;
        let mut operands: Vec<_> = [logits].into_iter().chain(scratch).chain(others).collect();
        operands.retain(|operand| operand.width > 0);
        // Two rows in a part fit one binding. A lone row never uses its stride.
        let stride = shape.stride as u32;
        let batch = Batch { shape: *shape, operands };
        self.bind_batches(&[batch], |_, part| Params { stride, ..params(part) })
    }

    /// Binds batches of at least one row, to run in turn. `params` also gets the batch's number.
    pub fn bind_batches(
        &self,
        batches: &[Batch],
        params: impl Fn(usize, &Part) -> Params,
    ) -> Result<Bound> {
        let mut parts = Vec::new();
        for (number, Batch { shape, operands }) in batches.iter().enumerate() {
            self.check_operands(operands, shape)?;
            parts.extend(self.split(operands, shape)?.into_iter().map(|part| (number, part)));
        }
        let mut launches = Vec::new();
        for (number, part) in &parts {
            let shape = &batches[*number].shape;
            let own = Params {
                logits_at: part.place(Role::Logits),
                columns: shape.columns as u32,
                scratch_at: part.place(Role::Scratch),
                scratch_stride: self.plan.scratch.words(),
                bins_offset: self.plan.scratch.bins_offset(),
                list_offset: self.plan.scratch.list_offset(),
                marks_offset: self.plan.scratch.marks_offset(),
                patches_offset: self.plan.scratch.patches_offset(),
                first_row: part.rows.start as u32,
                batch_rows: shape.rows as u32,
                part_rows: (part.rows.end - part.rows.start) as u32,
                ..params(*number, part)
            };
            for (step, pipeline) in self.plan.steps.iter().zip(&self.pipelines) {
                let first_row = match step.on_whole_batch {
                    true if part.rows.end < shape.rows as u64 => continue,
                    true => 0,
                    false => part.rows.start,
                };
                let list_in_scratch = step.list_in_scratch.into();
                let params = Params { round: step.round, list_in_scratch, ..own };
                let groups = step.groups(shape, (part.rows.end - first_row) as u32);
                launches.push(Launch { part, step, pipeline, params, groups });
            }
        }
        Bound::new(self, &launches)
    }

    fn check_operands(&self, operands: &[Operand], shape: &Shape) -> Result<()> {
        let touched = operands.iter().map(|operand| {
            let shared_by_parts = operand.role == Role::Scratch;
            let rows =
                if shared_by_parts { self.rows_at_once(shape.rows) } else { shape.rows as u64 };
            Ok((*operand, operand.check(&self.context, rows)?))
        });
        check_sharing(&self.context, &touched.collect::<Result<Vec<_>>>()?)
    }

    fn split<'a>(&self, operands: &'a [Operand<'a>], shape: &Shape) -> Result<Vec<Part<'a>>> {
        let limits = &self.context.limits;
        let fit = |rows: Range<u64>| {
            operands.iter().try_for_each(|operand| {
                let window = operand.window(&rows, limits.binding_alignment);
                let reason = match operand.stride {
                    0 => "its bytes must fit one of the device's storage bindings",
                    _ => "one row's bytes must fit one of the device's storage bindings",
                };
                at_most(
                    operand.role.name(),
                    window.end - window.start,
                    limits.binding_bytes,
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
            parts.push(Part { rows: first..end, operands, alignment: limits.binding_alignment });
            first = end;
        }
        Ok(parts)
    }
}
