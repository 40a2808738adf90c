//! Ranges in, launches out. A batch is split by rows where a binding or the grid is too small.

use std::ops::Range;

use super::operand::Operand;
use crate::error::{Result, at_most};
use crate::kernel::{Constant::TRANSFORMED, Family, KernelId, Params, Role};
use crate::plan::{Limits, Plan};
use crate::{NONE, Shape};

/// Rows that share one set of bindings.
pub(super) struct Part<'a> {
    pub rows: Range<u64>,
    shape: &'a Shape,
    operands: &'a [Operand],
    alignment: u64,
}

/// The most rows in one part, as far as the grid and scratch decide it.
pub(super) fn rows_at_once(plan: &Plan, limits: &Limits, rows: usize) -> u64 {
    let row_bytes = 4 * u64::from(plan.scratch.words());
    let by_scratch = limits.binding_bytes.checked_div(row_bytes).unwrap_or(u64::MAX);
    let rows_each = plan.steps.iter().map(|step| step.grid.rows_each()).min().unwrap_or(1);
    by_scratch.clamp(1, u64::from(limits.max_groups) * u64::from(rows_each)).min(rows as u64)
}

/// The fewest parts that cover a shape's rows.
pub(super) fn split<'a>(
    plan: &Plan,
    limits: &Limits,
    shape: &'a Shape,
    operands: &'a [Operand],
) -> Result<Vec<Part<'a>>> {
    let alignment = limits.binding_alignment;
    let fit = |rows: Range<u64>| {
        operands.iter().try_for_each(|operand| {
            let window = operand.window(&rows, alignment);
            let reason = match operand.stride {
                0 => "its bytes must fit one of the device's storage bindings",
                _ => "one row's bytes must fit one of the device's storage bindings",
            };
            at_most(operand.role.name(), window.end - window.start, limits.binding_bytes, reason)
        })
    };
    let mut parts = Vec::new();
    let (mut first, rows) = (0, shape.rows as u64);
    while first < rows {
        fit(first..first + 1)?;
        // Bisect for the last end that fits, trying all the rows first.
        let mut end = first + 1;
        let mut too_far = rows.min(first + rows_at_once(plan, limits, shape.rows)) + 1;
        let mut tried = too_far - 1;
        while tried > end {
            *(if fit(first..tried).is_ok() { &mut end } else { &mut too_far }) = tried;
            tried = end.midpoint(too_far);
        }
        parts.push(Part { rows: first..end, shape, operands, alignment });
        first = end;
    }
    Ok(parts)
}

impl Part<'_> {
    /// Where the first row lies in its binding, in the operand's units, or `NONE` if it is absent.
    pub fn place(&self, role: Role) -> u32 {
        self.operands.iter().find(|operand| operand.role == role).map_or(NONE, |operand| {
            (operand.bytes(&self.rows).start % self.alignment / operand.unit) as u32
        })
    }

    /// The addresses to bind of each operand.
    pub fn windows(&self) -> impl Iterator<Item = Range<u64>> {
        self.operands.iter().map(|operand| operand.window(&self.rows, self.alignment))
    }

    /// The number of each step that runs on it, with its params and its grid. `own` has the
    /// operation's fields.
    pub fn launches(&self, plan: &Plan, own: Params) -> Vec<(usize, Params, [u32; 2])> {
        let Self { rows, shape, .. } = self;
        let shared = Params {
            logits_at: self.place(Role::Logits),
            columns: shape.columns as u32,
            scratch_at: self.place(Role::Scratch),
            scratch_stride: plan.scratch.words(),
            bins_offset: plan.scratch.bins_offset(),
            candidates_offset: plan.scratch.candidates_offset(),
            adjusted_bits_offset: plan.scratch.adjusted_bits_offset(),
            adjusted_keys_offset: plan.scratch.adjusted_keys_offset(),
            transformed_offset: plan.scratch.transformed_offset(),
            first_row: rows.start as u32,
            batch_rows: shape.rows as u32,
            part_rows: (rows.end - rows.start) as u32,
            ..own
        };
        let mut launches = Vec::new();
        for (number, step) in plan.steps.iter().enumerate() {
            let first_row = match step.on_whole_batch {
                true if rows.end < shape.rows as u64 => continue,
                true => 0,
                false => rows.start,
            };
            let winners_in_scratch = step.winners_in_scratch.into();
            let mut params = Params { round: own.round + step.round, winners_in_scratch, ..shared };
            if step.kernel.has(TRANSFORMED) {
                params.logits_at = params.scratch_at.wrapping_add(params.transformed_offset);
                params.stride = params.scratch_stride;
            }
            match step.kernel.id.family() {
                // These stand for the whole row, with no mask, even among a shard's own steps.
                Family::Probe | Family::Merge => {
                    (params.columns, params.mask_count) = (params.vocabulary, NONE);
                }
                // A shard's logits are copied to their place in its frame.
                Family::Transform
                    if params.shards != 0 && step.kernel.id == KernelId::Transform =>
                {
                    params.columns = params.shard_tokens;
                    params.transformed_offset += params.shard_first - params.token_base;
                }
                _ => {}
            }
            launches.push((number, params, step.groups(shape, (rows.end - first_row) as u32)));
        }
        launches
    }
}
