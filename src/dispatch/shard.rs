//! The steps of a split vocabulary on the caller's buffers: what they add to the sampler's and to top-k's.

use super::driver::Pass;
use super::launches::Part;
use super::operand::Operand;
use super::program::{Operands, Program};
use super::{Context, Gpu};
use crate::error::{Error, Result, holds};
use crate::kernel::{Params, Role};
use crate::ops::record::Layout;
use crate::plan::shard::{self, Frame};
use crate::plan::tuning::CHUNK;
use crate::{ElementType, Exchange, SamplerOptions, Shape, Shard};

/// Which of these a binding has says which step it is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exchanged<Slice> {
    pub record: Option<Slice>,
    pub gathered: Option<Slice>,
}

impl<Slice> Default for Exchanged<Slice> {
    fn default() -> Self {
        Self { record: None, gathered: None }
    }
}

impl<Slice: Copy> Exchanged<Slice> {
    fn each(&self) -> impl Iterator<Item = (Role, Slice)> {
        [(Role::Record, self.record), (Role::Gathered, self.gathered)]
            .into_iter()
            .filter_map(|(role, slice)| Some((role, slice?)))
    }

    /// For an operation that has no shard.
    pub fn refuse(&self) -> Result<()> {
        let requirement = "left out, as the operation was not prepared for a shard";
        self.each()
            .next()
            .map_or(Ok(()), |(role, _)| Err(Error::invalid(role.name(), "passed", requirement)))
    }

    /// For a shard that was prepared with so many columns, and whose record has so many bytes.
    pub fn check<'a, G: Gpu<Slice<'a> = Slice>>(
        &self,
        shard: &Shard,
        [columns, prepared]: [usize; 2],
        bytes: u64,
    ) -> Result<()> {
        if columns != prepared {
            return Err(Error::invalid(
                "columns",
                columns,
                format!("the shard's {prepared}, as prepared"),
            ));
        }
        if self.each().next().is_none() {
            return Err(Error::invalid(
                "record",
                "missing",
                "passed to offer, or `gathered` to merge",
            ));
        }
        self.each().try_for_each(|(role, slice)| {
            let count = if role == Role::Gathered { shard.shards as u64 } else { 1 };
            holds(role.name(), G::locate(slice).size, count * bytes, "bytes")
        })
    }
}

/// What every step of a shard is told of it.
pub(super) fn shard_params(shard: &Shard, columns: usize, part: &Part, others: Params) -> Params {
    let tokens = shard.tokens(columns);
    Params {
        vocabulary: shard.vocabulary as u32,
        shards: shard.shards as u32,
        shard_first: tokens.start as u32,
        shard_tokens: tokens.len() as u32,
        record_at: part.place(Role::Record),
        gathered_at: part.place(Role::Gathered),
        ..others
    }
}

#[derive(Clone, Debug)]
pub(super) struct ShardSampler<G: Gpu> {
    layout: Layout,
    frame: Frame,
    columns: usize,
    /// The steps before the merge.
    pub programs: Vec<Program<G>>,
}

/// One of its steps, over a batch.
pub(super) struct Step<'p, 'a, G: Gpu> {
    sampler: &'p ShardSampler<G>,
    exchanged: Exchanged<G::Slice<'a>>,
    batch: Shape,
    /// `None` for the merge.
    pub program: Option<&'p Program<G>>,
}

impl<G: Gpu> ShardSampler<G> {
    /// With the merge.
    pub fn compile(
        context: &Context<G>,
        element: ElementType,
        Shape { rows, columns, .. }: Shape,
        split: (Shard, Exchange),
        options: &SamplerOptions,
    ) -> Result<(Option<Self>, Program<G>)> {
        let layout = Layout::new(split, element, columns, options)?;
        let frame = Frame::new(&layout, columns, options);
        let plans = shard::plans(rows, &frame, &layout, options, &context.limits.capabilities);
        let largest = Shape::new(rows, layout.shard.vocabulary);
        let mut programs = Program::compile_each(context, element, largest, plans)?;
        let merge = programs.remove(layout.exchange.gathers());
        Ok((Some(Self { layout, frame, columns, programs }), merge))
    }

    pub fn record_bytes(&self, rows: usize) -> u64 {
        (4 * self.layout.words as u64).saturating_mul(rows as u64)
    }

    pub fn check(
        &self,
        exchanged: &Exchanged<G::Slice<'_>>,
        logits: &Shape,
        rows: usize,
    ) -> Result<()> {
        if exchanged.each().count() == 2 {
            self.layout.validate_weighing()?;
        }
        exchanged.check::<G>(
            &self.layout.shard,
            [logits.columns, self.columns],
            self.record_bytes(rows),
        )
    }

    pub fn step<'a>(&self, exchanged: &Exchanged<G::Slice<'a>>, batch: Shape) -> Step<'_, 'a, G> {
        let program =
            exchanged.record.map(|_| &self.programs[usize::from(exchanged.gathered.is_some())]);
        Step { sampler: self, exchanged: *exchanged, batch, program }
    }
}

impl<'p, 'a: 'p, G: Gpu> Step<'p, 'a, G> {
    /// From the operands and the params of a sampler that has the whole row.
    pub fn passes(
        &self,
        program: &'p Program<G>,
        mut operands: Operands<G::Slice<'a>>,
        params: impl Fn(&Part) -> Params,
    ) -> Result<Vec<Pass<'p, G>>> {
        let (ShardSampler { layout, frame, columns, .. }, rows) = (self.sampler, self.batch.rows);
        let (is_merge, words) = (self.program.is_none(), layout.words as u64);
        let unused: &[_] = match is_merge {
            true => &[Role::Logits, Role::Unconditional, Role::RowMap],
            false => &[Role::Results],
        };
        operands.retain(|(_, operand)| !unused.contains(&operand.role));
        let all = Operand::dense(Role::Gathered, words).all_of((layout.shard.shards * rows) as u64);
        let Exchanged { record, gathered } = self.exchanged;
        operands.extend([(record, Operand::dense(Role::Record, words)), (gathered, all)]);

        let params = |_, part: &Part| {
            let mut own = Params {
                agreed: layout.agreed(rows),
                record_words: words as u32,
                ..shard_params(&layout.shard, *columns, part, params(part))
            };
            if !is_merge {
                let skipped = frame.base as u32 / CHUNK;
                own.masks_at = own.masks_at.wrapping_add(skipped);
                own.mask_words = own.mask_words.saturating_sub(skipped);
                // Only the merge knows which promise a top-k keeps.
                (own.token_base, own.promised_top_k) = (frame.base as u32, u32::MAX);
            }
            own
        };
        let shape = if is_merge { self.batch } else { Shape::new(rows, frame.columns) };
        program.passes(&[(shape, operands)], params)
    }
}
