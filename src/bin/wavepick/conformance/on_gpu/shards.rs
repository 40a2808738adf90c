//! The shards of a case on one device. The host stands in for the collective.

use wavepick::dispatch::{Gpu, TopKBuffers};
use wavepick::{Result, Shape, Status};

use super::Run;
use super::memory::Memory;
use super::top_k::{output_bytes, ranked, with_outputs};
use crate::conformance::answer::{Answer, Failure};
use crate::conformance::on_shards::agreed;
use crate::conformance::settings::TopK;
use crate::conformance::split::Split;

/// Runs each round of work, and between two rounds gathers the records.
pub(super) fn in_rounds<'a, G: Gpu>(
    run: &'a Run<G>,
    rounds: &'a [Vec<G::Bound>],
    records: Vec<G::Slice<'a>>,
    bytes: usize,
    gathered: &'a G::Buffer,
) -> Result<impl AsyncFn() -> Result<()>> {
    let context = &run.context;
    let submits = rounds.iter().map(|work| (run.submitter)(context, work));
    let submits = submits.collect::<Result<Vec<_>>>()?;
    Ok(async move || {
        for (round, submit) in submits.iter().enumerate() {
            if round > 0 {
                let mut all = Vec::<u8>::new();
                for &record in &records {
                    all.extend(&context.read_async::<u8>(record).await?[..bytes]);
                }
                context.write(G::slice(gathered, ..), &all)?;
            }
            submit()?;
        }
        Ok(())
    })
}

pub(super) async fn top_k<G: Gpu>(
    run: &Run<'_, G>,
    options: &TopK,
    split: &Split,
) -> Result<Answer, Failure> {
    let Run { context, case, .. } = run;
    let (shape, ranks) = (case.matrix.shape, 0..split.parts.len());
    let prepare = |rank: usize| {
        let largest = Shape::new(shape.rows + 1, split.parts[rank].len());
        let shard = split.shard(rank, shape.columns);
        context.prepare_shard_top_k(case.matrix.element, largest, &options.build(), shard)
    };
    let shards = ranks.clone().map(prepare).collect::<Result<Vec<_>>>()?;
    let bytes = shards[0].record_bytes(shape.rows) as usize;
    // A shard has the three outputs, its statuses and its record.
    let sizes = [&output_bytes(case, options)[..], &[4 * shape.rows, bytes]].concat();
    let scratch = shards.iter().map(|own| own.scratch_bytes()).fold(0, u64::max);
    let memory = Memory::new(run, &[], &sizes.repeat(shards.len()), scratch)?;
    let gathered = context.create_buffer((bytes * shards.len()) as u64)?;

    let mut rounds = [Vec::new(), Vec::new()];
    for (rank, shard) in shards.iter().enumerate() {
        let output = |which| memory.output(5 * rank + which);
        let buffers = TopKBuffers::new(memory.logits(), split.columns(rank, shape), output(0));
        let buffers = with_outputs(buffers.scratch(memory.scratch()), case, options, output);
        rounds[0].push(shard.bind(&buffers.clone().offer(output(4)))?);
        rounds[1].push(shard.bind(&buffers.merge(G::slice(&gathered, ..), output(3)))?);
    }
    let records = ranks.clone().map(|rank| memory.output(5 * rank + 4)).collect();
    memory.run(in_rounds(run, &rounds, records, bytes, &gathered)?, || Ok(())).await?;
    let mut answers = Vec::new();
    for rank in ranks {
        let mut answer = ranked(run, |which| memory.output(5 * rank + which)).await?;
        let statuses = std::mem::take(&mut answer.page_statuses);
        answer.status = if statuses.is_empty() { Status::OK } else { agreed(statuses)? };
        answers.push(answer);
    }
    agreed(answers)
}
