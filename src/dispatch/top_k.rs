//! Top-k and argmax on the caller's buffers.

use super::driver::Pass;
use super::launches::Part;
use super::operand::{Operand, check_optional};
use super::program::{Operands, Program};
use super::shard::Exchanged;
use super::shard_top_k::ShardTopK;
use super::{Context, Gpu};
use crate::error::at_most;
use crate::exact::score::Scale;
use crate::kernel::{Params, Role};
use crate::ops::ranges::{LENGTHS_ARE_ENDS, LENGTHS_ARE_WIDE, Ranges, STARTS_ARE_WIDE};
use crate::plan;
use crate::{ElementType, PageTable, Result, Shape, TopK};

/// The buffers of one top-k call.
#[derive(Clone, Debug)]
pub struct TopKBuffers<Slice> {
    pub(super) logits: Slice,
    pub(crate) shape: Shape,
    pub(super) ranges: Ranges<Slice>,
    pub(super) indices: Slice,
    pub(super) i64_indices: bool,
    pub(super) values: Option<Slice>,
    pub(super) log_sum_exp: Option<Slice>,
    pub(crate) scratch: Option<Slice>,
    pub(super) page_table: Option<PageTable<Slice>>,
    /// For a page table, or a merge.
    pub(super) status: Option<Slice>,
    pub(super) exchanged: Exchanged<Slice>,
}

impl<Slice> TopKBuffers<Slice> {
    /// The input, and room for `rows × k` indices as `u32`.
    pub fn new(logits: Slice, shape: Shape, indices: Slice) -> Self {
        let (ranges, i64_indices, values, log_sum_exp, scratch) = Default::default();
        let (page_table, status, exchanged) = Default::default();
        Self {
            logits,
            shape,
            ranges,
            indices,
            i64_indices,
            values,
            log_sum_exp,
            scratch,
            page_table,
            status,
            exchanged,
        }
    }

    setters! {
        /// Working memory of [`PreparedTopK::scratch_bytes`], from a multiple of 16 bytes.
        /// What it holds does not matter.
        pub fn scratch(scratch: Slice);
        /// Writes the indices as `i64`, as PyTorch has them, with -1 in a spare place.
        pub fn i64_indices(i64_indices: bool);
        /// Room for `rows × k` values in the logits' type, for [`TopK::values`].
        pub fn values(values: Slice);
        /// Room for a [`LogSumExp`](crate::LogSumExp) a row, for [`TopK::log_sum_exp`].
        pub fn log_sum_exp(log_sum_exp: Slice);
    }

    /// For [`TopK::paged`]: the table, and room for a `u32` a row with its [`Status`](crate::Status). An
    /// entry that has no place in the cache is [`NONE`](crate::NONE), and gives its row `BAD_MAP`.
    #[must_use]
    pub fn page_table(self, table: PageTable<Slice>, status: Slice) -> Self {
        Self { page_table: Some(table), status: Some(status), ..self }
    }

    /// For [`Context::prepare_shard_top_k`], the first step. It writes the shard's record, of
    /// [`PreparedTopK::record_bytes`], and none of the outputs.
    #[must_use]
    pub fn offer(self, record: Slice) -> Self {
        Self { exchanged: Exchanged { record: Some(record), gathered: None }, ..self }
    }

    /// The second step. From every shard's record, one after another, it writes the outputs, and a `u32` a
    /// row with its [`Status`](crate::Status). With `BAD_SHARDS`, every slot is a spare one.
    #[must_use]
    pub fn merge(self, gathered: Slice, status: Slice) -> Self {
        let exchanged = Exchanged { record: None, gathered: Some(gathered) };
        Self { exchanged, status: Some(status), ..self }
    }

    /// An `i32` a row, as for [`Logits::starts`](crate::Logits::starts).
    #[must_use]
    pub fn starts(mut self, starts: Slice) -> Self {
        self.ranges.set_starts(starts, 0);
        self
    }

    /// An `i32` a row, as for [`Logits::lengths`](crate::Logits::lengths).
    #[must_use]
    pub fn lengths(self, lengths: Slice) -> Self {
        self.sequence_lengths(lengths, 1, 1)
    }

    /// An `i32` a sequence, as for [`Logits::sequence_lengths`](crate::Logits::sequence_lengths).
    #[must_use]
    pub fn sequence_lengths(
        mut self,
        lengths: Slice,
        rows_per_sequence: u32,
        compression: u32,
    ) -> Self {
        self.ranges.set_lengths(lengths, 0, [rows_per_sequence, compression]);
        self
    }

    /// An `i32` a row, as for [`Logits::ends`](crate::Logits::ends).
    #[must_use]
    pub fn ends(mut self, ends: Slice) -> Self {
        self.ranges.set_lengths(ends, LENGTHS_ARE_ENDS, [1, 1]);
        self
    }

    /// An `i64` a row, as for [`Logits::starts_i64`](crate::Logits::starts_i64).
    #[must_use]
    pub fn starts_i64(mut self, starts: Slice) -> Self {
        self.ranges.set_starts(starts, STARTS_ARE_WIDE);
        self
    }

    /// An `i64` a sequence, as for [`Logits::sequence_lengths_i64`](crate::Logits::sequence_lengths_i64).
    #[must_use]
    pub fn sequence_lengths_i64(
        mut self,
        lengths: Slice,
        rows_per_sequence: u32,
        compression: u32,
    ) -> Self {
        self.ranges.set_lengths(lengths, LENGTHS_ARE_WIDE, [rows_per_sequence, compression]);
        self
    }

    /// An `i64` a row, as for [`Logits::ends_i64`](crate::Logits::ends_i64).
    #[must_use]
    pub fn ends_i64(mut self, ends: Slice) -> Self {
        self.ranges.set_lengths(ends, LENGTHS_ARE_ENDS | LENGTHS_ARE_WIDE, [1, 1]);
        self
    }
}

/// Top-k or argmax, ready for shapes up to a largest one.
#[derive(Clone, Debug)]
pub struct PreparedTopK<G: Gpu> {
    /// For a shard, these two are of its own columns.
    pub(super) program: Program<G>,
    options: TopK,
    pub(super) shard: Option<ShardTopK<G>>,
}

impl<G: Gpu> Context<G> {
    /// Prepares top-k for up to the rows and columns of `largest`, and tunes it for that shape.
    pub fn prepare_top_k(
        &self,
        element: ElementType,
        largest: Shape,
        options: &TopK,
    ) -> Result<PreparedTopK<G>> {
        largest.validate()?;
        options.validate()?;
        let most = self.limits.binding_bytes / 4;
        at_most("k", options.k as u64, most, "a row's indices must fit one storage binding")?;
        let plan = plan::top_k::plan(element, &largest, options, &self.limits.capabilities);
        let program = Program::compile(self, element, largest, plan)?;
        Ok(PreparedTopK { program, options: options.clone(), shard: None })
    }

    /// Prepares top-k with k = 1.
    pub fn prepare_argmax(&self, element: ElementType, largest: Shape) -> Result<PreparedTopK<G>> {
        self.prepare_top_k(element, largest, &TopK::new(1))
    }
}

impl<G: Gpu> PreparedTopK<G> {
    /// The scratch that the largest shape needs. When it is 0, none has to be passed.
    pub fn scratch_bytes(&self) -> u64 {
        self.program.scratch_bytes(self.program.largest.rows)
    }

    /// Checks the buffers against their shape, and binds them.
    pub fn bind(&self, buffers: &TopKBuffers<G::Slice<'_>>) -> Result<G::Bound> {
        let passes = match &self.shard {
            Some(shard) => shard.passes(self, buffers)?,
            None => buffers.exchanged.refuse().and_then(|()| self.passes(buffers, [0; 3]))?,
        };
        self.program.context.driver.bind(&passes)
    }

    /// The indices, the values and the log-sum-exps start so many words into their slices.
    pub(super) fn passes<'p, 'a: 'p>(
        &'p self,
        buffers: &TopKBuffers<G::Slice<'a>>,
        starts: [u64; 3],
    ) -> Result<Vec<Pass<'p, G>>> {
        let Self { program, options, .. } = self;
        let TopKBuffers { shape, ranges, .. } = buffers;
        program.check_shape(shape)?;
        let words = |&list: &_| G::locate(list).size / 4;
        ranges.validate(shape.rows, words)?;
        let (table, status) = (buffers.page_table, buffers.status);
        let rows = (shape.rows, ranges.sequences.rows_each);
        PageTable::validate(table.as_ref(), options, rows, words)?;
        let outputs = buffers.outputs(options, program.element, starts)?;

        let rows_each = u64::from(ranges.sequences.rows_each);
        let [start, length] =
            [STARTS_ARE_WIDE, LENGTHS_ARE_WIDE].map(|wide| ranges.words_each(wide));
        let mut operands = vec![
            (ranges.starts, Operand::dense(Role::Starts, start)),
            (ranges.lengths, Operand { rows_each, ..Operand::dense(Role::Lengths, length) }),
        ];
        operands.extend(outputs);
        if let Some(PageTable { entries, shape, table_map, .. }) = &table {
            let laid_out = if table_map.is_some() { Operand::matrix } else { Operand::rows };
            let of_words = laid_out(Role::PageTable, shape, ElementType::F32);
            operands.extend([
                (Some(*entries), Operand { rows_each, ..of_words }),
                (*table_map, Operand::dense(Role::TableMap, 1)),
                (status, Operand::dense(Role::Status, 1)),
            ]);
        }
        let paging = table.map_or_else(Params::default, |table| Params {
            table_rows: table.shape.rows as u32,
            table_columns: table.shape.columns as u32,
            // Two rows that are bound together fit one binding. A lone row never uses its stride.
            table_stride: table.shape.stride as u32,
            page_size: table.page_size as u32,
            page_count: table.page_count as u32,
            ..Params::default()
        });
        let params = |part: &Part| Params {
            starts_at: part.place(Role::Starts),
            lengths_at: part.place(Role::Lengths),
            range_flags: ranges.flags,
            rows_per_sequence: ranges.sequences.rows_each,
            sequence_phase: (part.rows.start % rows_each) as u32,
            compression: ranges.sequences.compression,
            page_table_at: part.place(Role::PageTable),
            table_map_at: part.place(Role::TableMap),
            ..buffers.output_params(options, part, paging)
        };
        program.passes_on_logits(shape, buffers.logits, buffers.scratch, operands, params)
    }
}

impl<Slice: Copy> TopKBuffers<Slice> {
    /// Each starts so many words into its slice.
    pub(super) fn outputs(
        &self,
        options: &TopK,
        element: ElementType,
        [indices, values, sums]: [u64; 3],
    ) -> Result<Operands<Slice>> {
        check_optional(Role::Values, self.values.is_some(), options.values)?;
        check_optional(Role::LogSumExp, self.log_sum_exp.is_some(), options.log_sum_exp.is_some())?;
        let (k, unit) = (options.k as u64, element.bytes() as u64);
        let ids = Operand::dense(Role::Indices, k << u32::from(self.i64_indices));
        Ok(vec![
            (Some(self.indices), Operand { first: indices, ..ids }),
            (
                self.values,
                Operand { unit, first: 4 * values / unit, ..Operand::dense(Role::Values, k) },
            ),
            (self.log_sum_exp, Operand { first: sums, ..Operand::dense(Role::LogSumExp, 2) }),
        ])
    }

    pub(super) fn output_params(&self, options: &TopK, part: &Part, others: Params) -> Params {
        let scale = Scale::new(options.log_sum_exp.unwrap_or(1.0));
        Params {
            k: options.k as u32,
            indices_at: part.place(Role::Indices),
            wide_ids: self.i64_indices.into(),
            values_at: part.place(Role::Values),
            log_sum_exp_at: part.place(Role::LogSumExp),
            scale_mantissa: scale.mantissa,
            scale_shift: scale.shift,
            statuses_at: part.place(Role::Status),
            ..others
        }
    }
}
