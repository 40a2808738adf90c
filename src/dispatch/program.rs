//! A plan with its pipelines, and handing its launches to the driver.

use super::driver::{Pass, Use};
use super::launches::{Part, rows_at_once, split};
use super::operand::Operand;
use super::{Context, Gpu};
use crate::error::{Error, Result, at_most, holds};
use crate::kernel::{Params, Role};
use crate::plan::Plan;
use crate::{ElementType, Shape};

#[derive(Clone, Debug)]
pub(super) struct Program<G: Gpu> {
    pub context: Context<G>,
    pub element: ElementType,
    pub largest: Shape,
    pub plan: Plan,
    /// One for each step.
    pipelines: Vec<G::Pipeline>,
}

/// The slices of a call, each with its layout. One that is `None` was not passed.
pub(super) type Operands<Slice> = Vec<(Option<Slice>, Operand)>;

/// Those that kernels touch, each with its address and its use.
type Touched<'a, Buffer> = (Vec<Operand>, Vec<Use<'a, Buffer>>);

impl<G: Gpu> Program<G> {
    pub fn compile(
        context: &Context<G>,
        element: ElementType,
        largest: Shape,
        plan: Plan,
    ) -> Result<Self> {
        Ok(Self::compile_each(context, element, largest, vec![plan])?.remove(0))
    }

    /// A program for each plan. All their kernels compile side by side.
    pub fn compile_each(
        context: &Context<G>,
        element: ElementType,
        largest: Shape,
        plans: Vec<Plan>,
    ) -> Result<Vec<Self>> {
        let steps = plans.iter().flat_map(|plan| &plan.steps);
        let kernels: Vec<_> = steps.map(|step| &step.kernel).collect();
        let mut all = context.driver.compile(&kernels, element)?.into_iter();
        let program = |plan: Plan| {
            let pipelines = all.by_ref().take(plan.steps.len()).collect();
            Self { context: context.clone(), element, largest, plan, pipelines }
        };
        Ok(plans.into_iter().map(program).collect())
    }

    pub fn scratch_bytes(&self, rows: usize) -> u64 {
        let at_once = rows_at_once(&self.plan, &self.context.limits, rows);
        4 * u64::from(self.plan.scratch.words()) * at_once
    }

    pub fn check_shape(&self, shape: &Shape) -> Result<()> {
        let reason = "the shape that the operation was prepared for";
        at_most("rows", shape.rows as u64, self.largest.rows as u64, reason)?;
        at_most("columns", shape.columns as u64, self.largest.columns as u64, reason)
    }

    /// The layout of the caller's scratch, if that is enough for so many rows.
    pub fn scratch(&self, scratch: Option<G::Slice<'_>>, rows: usize) -> Result<Operand> {
        let needed = self.scratch_bytes(rows);
        if scratch.is_none() && needed > 0 {
            let requirement = format!("passed with `.scratch(…)`, and hold {needed} bytes");
            return Err(Error::invalid("scratch", "missing", requirement));
        }
        holds("scratch", scratch.map_or(0, |slice| G::locate(slice).size), needed, "bytes")?;
        Ok(Operand::dense(Role::Scratch, self.plan.scratch.words().into()))
    }

    /// For rows of logits that passed `check_shape`. `params` gives the operation's own fields.
    pub fn passes_on_logits<'p, 'a: 'p>(
        &'p self,
        shape: &Shape,
        logits: G::Slice<'a>,
        scratch: Option<G::Slice<'a>>,
        others: Operands<G::Slice<'a>>,
        params: impl Fn(&Part) -> Params,
    ) -> Result<Vec<Pass<'p, G>>> {
        if shape.rows == 0 || self.plan.steps.is_empty() {
            return Ok(Vec::new());
        }
        let logits = (Some(logits), Operand::rows(Role::Logits, shape, self.element));
        let first = [logits, (scratch, self.scratch(scratch, shape.rows)?)];
        // Two rows in a part fit one binding. A lone row never uses its stride.
        let stride = shape.stride as u32;
        let batch = (*shape, [&first, &others[..]].concat());
        self.passes(&[batch], |_, part| Params { stride, ..params(part) })
    }

    /// Binds batches of at least one row, to run in turn. `params` also gets the batch's number.
    pub fn bind<'a>(
        &self,
        batches: &[(Shape, Operands<G::Slice<'a>>)],
        params: impl Fn(usize, &Part) -> Params,
    ) -> Result<G::Bound> {
        self.context.driver.bind(&self.passes(batches, params)?)
    }

    pub fn passes<'p, 'a: 'p>(
        &'p self,
        batches: &[(Shape, Operands<G::Slice<'a>>)],
        params: impl Fn(usize, &Part) -> Params,
    ) -> Result<Vec<Pass<'p, G>>> {
        let mut passes = Vec::new();
        for (batch, (shape, given)) in batches.iter().enumerate() {
            let (operands, uses) = self.check(shape, given)?;
            for part in split(&self.plan, &self.context.limits, shape, &operands)? {
                let buffers = uses.iter().zip(part.windows());
                let buffers = buffers.map(|(used, window)| (used.role, used.region.buffer, window));
                let launches = part.launches(&self.plan, params(batch, &part)).into_iter();
                let launches =
                    launches.map(|(step, params, grid)| (&self.pipelines[step], params, grid));
                passes.push(Pass { buffers: buffers.collect(), launches: launches.collect() });
            }
        }
        Ok(passes)
    }

    /// Checks that each operand is inside its slice, and clear of any that is written.
    pub fn check<'a>(
        &self,
        shape: &Shape,
        given: &Operands<G::Slice<'a>>,
    ) -> Result<Touched<'a, G::Buffer>> {
        let is_touched = |&(slice, operand): &(Option<_>, Operand)| {
            let region = G::locate(slice.filter(|_| operand.width > 0)?);
            Some((Operand { address: region.address, ..operand }, region))
        };
        let (operands, regions): (Vec<_>, Vec<_>) = given.iter().filter_map(is_touched).unzip();
        let mut uses = Vec::new();
        for (operand, region) in operands.iter().zip(regions) {
            let rows = match operand.role {
                Role::Scratch => rows_at_once(&self.plan, &self.context.limits, shape.rows),
                _ => shape.rows as u64,
            };
            let touched = operand.check(region.size, rows)?;
            uses.push(Use { role: operand.role, region, touched });
        }
        for (place, a) in uses.iter().enumerate() {
            let overlaps = |b: &&Use<_>| {
                (a.role.is_written() || b.role.is_written())
                    && G::aliases(a.region.buffer, b.region.buffer)
                    && a.touched.start < b.touched.end
                    && b.touched.start < a.touched.end
            };
            if let Some(b) = uses[place + 1..].iter().find(overlaps) {
                return Err(Error::Overlap { first: a.role.name(), second: b.role.name() });
            }
        }
        self.context.driver.check(&uses).map(|()| (operands, uses))
    }
}
