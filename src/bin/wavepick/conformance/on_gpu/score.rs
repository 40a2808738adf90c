//! Runs a case of scoring.

use wavepick::dispatch::{Gpu, ScoreBuffers};

use super::Run;
use super::memory::Memory;
use crate::conformance::answer::{Answer, Failure};
use crate::conformance::settings::Scoring;

pub(super) async fn run<G: Gpu>(
    run: &Run<'_, G>,
    options: &Scoring,
    ids: &[u32],
) -> Result<Answer, Failure> {
    let Run { context, case, .. } = run;
    let (element, shape) = (case.matrix.element, case.matrix.shape);
    let largest = case.device.prepared_for.unwrap_or(shape);
    let prepared = context.prepare_scoring(element, largest, &options.build())?;
    let sizes = [4 * shape.rows * options.tokens; 2];
    let memory = Memory::new(run, &[bytemuck::cast_slice(ids)], &sizes, prepared.scratch_bytes())?;
    let [log_probs, ranks] = [0, 1].map(|which| memory.output(which));
    let buffers = ScoreBuffers::new(memory.logits(), shape, memory.input(0), log_probs, ranks);
    let work = [prepared.bind(&buffers.scratch(memory.scratch()))?];
    memory.run_work(&work).await?;
    Ok(Answer {
        indices: context.read_async(ranks).await?,
        floats: context.read_async(log_probs).await?,
        ..Answer::default()
    })
}
