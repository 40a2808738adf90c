//! Runs a case of top-k, after any earlier lengths that it has.

use wavepick::dispatch::{Gpu, TopKBuffers};
use wavepick::{Result, Status};

use super::memory::Memory;
use super::{Run, narrowed};
use crate::conformance::answer::{Answer, Failure};
use crate::conformance::case::{Case, Spelling, widened};
use crate::conformance::matrix::words;
use crate::conformance::settings::TopK;

pub(super) async fn run<G: Gpu>(run: &Run<'_, G>, options: &TopK) -> Result<Answer, Failure> {
    let Run { context, case, .. } = run;
    let (element, shape) = (case.matrix.element, case.matrix.shape);
    let prepared = context.prepare_top_k(
        element,
        case.device.prepared_for.unwrap_or(shape),
        &options.build().paged(case.pages.is_some()),
    )?;
    let sizes =
        [&output_bytes(case, options)[..], &[case.pages.as_ref().map_or(0, |_| 4 * shape.rows)]]
            .concat();
    let Spelling { wide, has_ends } = case.spelling;
    let bytes = |list: &[i32], is_wide: bool| match is_wide {
        true => bytemuck::cast_slice(&widened(list)).to_vec(),
        false => bytemuck::cast_slice::<_, u8>(list).to_vec(),
    };
    let starts = bytes(case.starts.as_deref().unwrap_or_default(), wide[0]);
    let lengths = bytes(case.lengths.as_deref().unwrap_or_default(), wide[1]);
    let lists =
        case.pages.as_ref().map(|own| [&own.entries[..], own.map.as_deref().unwrap_or_default()]);
    let [entries, map] = lists.unwrap_or_default().map(bytemuck::cast_slice);
    let memory =
        Memory::new(run, &[&starts, &lengths, entries, map], &sizes, prepared.scratch_bytes())?;

    let buffers =
        TopKBuffers::new(memory.logits(), shape, memory.output(0)).scratch(memory.scratch());
    let mut buffers = with_outputs(buffers, case, options, |which| memory.output(which));
    if let Some(pages) = &case.pages {
        buffers =
            buffers.page_table(pages.table(memory.input(2), memory.input(3)), memory.output(3));
    }
    if case.starts.is_some() {
        let starts = memory.input(0);
        buffers = if wide[0] { buffers.starts_i64(starts) } else { buffers.starts(starts) };
    }
    if case.lengths.is_some() {
        let (lengths, each) = (memory.input(1), case.sequences);
        buffers = match (has_ends, wide[1]) {
            (true, true) => buffers.ends_i64(lengths),
            (true, false) => buffers.ends(lengths),
            (false, true) => {
                buffers.sequence_lengths_i64(lengths, each.rows_each, each.compression)
            }
            (false, false) => buffers.sequence_lengths(lengths, each.rows_each, each.compression),
        };
    }
    let work = [prepared.bind(&buffers)?];
    let submit = (run.submitter)(context, &work)?;
    let write_lengths = |lengths: &[i32]| context.write(memory.input(1), &bytes(lengths, wide[1]));
    // The run that is judged finds scratch as the last of these left it.
    for earlier in &case.device.earlier_lengths {
        write_lengths(earlier)?;
        submit()?;
    }
    case.lengths.as_deref().map_or(Ok(()), write_lengths)?;
    memory.run(async || submit(), || Ok(())).await?;
    ranked(run, |which| memory.output(which)).await
}

/// Of the indices, the values and the log-sum-exps.
pub(super) fn output_bytes(case: &Case, options: &TopK) -> [usize; 3] {
    let (rows, slots) = (case.matrix.shape.rows, case.matrix.shape.rows * options.k);
    let value_bytes = if options.values { slots * case.matrix.element.bytes() } else { 0 };
    let index_bytes = slots * if case.has_i64_ids() { 8 } else { 4 };
    [index_bytes, value_bytes, options.log_sum_exp.map_or(0, |_| 8 * rows)]
}

pub(super) fn with_outputs<Slice>(
    buffers: TopKBuffers<Slice>,
    case: &Case,
    options: &TopK,
    output: impl Fn(usize) -> Slice,
) -> TopKBuffers<Slice> {
    let mut buffers = buffers.i64_indices(case.has_i64_ids());
    if options.values {
        buffers = buffers.values(output(1));
    }
    if options.log_sum_exp.is_some() {
        buffers = buffers.log_sum_exp(output(2));
    }
    buffers
}

/// The fourth output has the statuses.
pub(super) async fn ranked<'a, G: Gpu>(
    Run { context, case, .. }: &Run<'_, G>,
    output: impl Fn(usize) -> G::Slice<'a>,
) -> Result<Answer, Failure> {
    Ok(Answer {
        indices: narrowed(case, context.read_async(output(0)).await?)?,
        values: words(case.matrix.element, &context.read_async(output(1)).await?),
        log_sum_exp: context.read_async(output(2)).await?,
        page_statuses: context
            .read_async(output(3))
            .await?
            .into_iter()
            .map(Status::from_bits)
            .collect(),
        ..Answer::default()
    })
}
