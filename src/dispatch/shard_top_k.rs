//! Top-k of a split vocabulary: each shard's own top-k is its record, and a kernel merges those.

use super::driver::Pass;
use super::launches::Part;
use super::operand::Operand;
use super::program::Program;
use super::shard::shard_params;
use super::{Context, Gpu, PreparedTopK, TopKBuffers};
use crate::kernel::{Params, Role};
use crate::ops::record::{TOP_K_HEADER, TopKLayout};
use crate::ops::shard::refuse;
use crate::{ElementType, Result, Shape, Shard, TopK, plan};

#[derive(Clone, Debug)]
pub(super) struct ShardTopK<G: Gpu> {
    shard: Shard,
    /// Those of the whole row.
    options: TopK,
    label: Program<G>,
    merge: Program<G>,
}

impl<G: Gpu> Context<G> {
    /// Prepares top-k for one [`Shard`], with the columns of `largest` and up to its rows. Each binding is then
    /// one step: [`TopKBuffers::offer`] or [`merge`](TopKBuffers::merge).
    ///
    /// The indices are the whole vocabulary's. It takes no starts, lengths, pages or `index_order`.
    pub fn prepare_shard_top_k(
        &self,
        element: ElementType,
        largest: Shape,
        options: &TopK,
        shard: Shard,
    ) -> Result<PreparedTopK<G>> {
        shard.validate_for_top_k(options)?;
        let own = TopKLayout::options(&shard, options);
        let mut prepared = self.prepare_top_k(element, shard.unpadded(largest), &own)?;
        let plans = plan::shard::for_top_k(&shard, options);
        let mut programs = Program::compile_each(self, element, largest, plans)?;
        let (merge, label) = (programs.remove(1), programs.remove(0));
        prepared.shard = Some(ShardTopK { shard, options: options.clone(), label, merge });
        Ok(prepared)
    }
}

impl<G: Gpu> PreparedTopK<G> {
    /// For [`Context::prepare_shard_top_k`], the size of a shard's record of so many rows, which is a multiple
    /// of 16. The gathered records take that for each shard. Without a shard it is 0.
    pub fn record_bytes(&self, rows: usize) -> u64 {
        self.shard.as_ref().map_or(0, |shard| 4 * shard.layout(rows).words)
    }
}

impl<G: Gpu> ShardTopK<G> {
    fn layout(&self, rows: usize) -> TopKLayout {
        TopKLayout::new(&self.shard, self.merge.element, rows, &self.options)
    }

    pub fn passes<'p, 'a: 'p>(
        &'p self,
        own: &'p PreparedTopK<G>,
        buffers: &TopKBuffers<G::Slice<'a>>,
    ) -> Result<Vec<Pass<'p, G>>> {
        let Self { shard, options, label, merge } = self;
        let TopKBuffers { shape, ranges, exchanged, .. } = buffers;
        refuse([
            ("starts", ranges.starts.is_some()),
            ("lengths", ranges.lengths.is_some()),
            ("page_table", buffers.page_table.is_some()),
        ])?;
        merge.check_shape(&Shape::new(shape.rows, 0))?;
        let layout = self.layout(shape.rows);
        exchanged.check::<G>(shard, [shape.columns, merge.largest.columns], 4 * layout.words)?;
        let mut outputs = buffers.outputs(options, merge.element, [0; 3])?;
        if shape.rows == 0 {
            return Ok(Vec::new());
        }
        let params = |_, part: &Part| Params {
            agreed: layout.agreed,
            record_words: layout.words as u32,
            values_offset: layout.values as u32,
            log_sum_exp_offset: layout.log_sum_exp as u32,
            ..shard_params(
                shard,
                shape.columns,
                part,
                buffers.output_params(options, part, Params::default()),
            )
        };
        let Some(record) = exchanged.record else {
            let all = Operand::whole(Role::Gathered, shard.shards as u64 * layout.words);
            outputs.extend([
                (exchanged.gathered, all),
                (buffers.status, Operand::dense(Role::Status, 1)),
            ]);
            return merge.passes(&[(Shape::new(shape.rows, shard.vocabulary), outputs)], params);
        };
        let mut parts =
            TopKBuffers::new(buffers.logits, shard.unpadded(*shape), record).values(record);
        (parts.scratch, parts.log_sum_exp) = (buffers.scratch, options.log_sum_exp.map(|_| record));
        let header = (Some(record), Operand::whole(Role::Record, TOP_K_HEADER as u64));
        // So that an overlap is found in the header too, and has the record's name.
        let beside = [
            (Some(buffers.logits), Operand::matrix(Role::Logits, &parts.shape, merge.element)),
            (
                buffers.scratch,
                Operand::whole(Role::Scratch, own.program.scratch_bytes(shape.rows) / 4),
            ),
        ];
        let whole = (Some(record), Operand::whole(Role::Record, layout.words));
        label.check(&Shape::new(1, 0), &[&beside[..], &[whole]].concat())?;
        let mut passes =
            own.passes(&parts, [TOP_K_HEADER as u64, layout.values, layout.log_sum_exp])?;
        passes.extend(label.passes(&[(Shape::new(1, 0), vec![header])], params)?);
        Ok(passes)
    }
}
