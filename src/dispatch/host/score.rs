//! Scoring on host memory.

use super::{batches, upload_rows};
use crate::dispatch::{Context, Gpu, ScoreBuffers};
use crate::logits::RawLogits;
use crate::{Result, Scores, Scoring};

pub(crate) async fn score<G: Gpu>(
    context: &Context<G>,
    logits: &RawLogits<'_>,
    ids: &[u32],
    options: &Scoring,
) -> Result<Scores> {
    let mut scores = Scores::with_room(ids.len())?;
    let (largest, batches) = batches(logits.element, &logits.shape, 4 * options.tokens + 16);
    let prepared = context.prepare_scoring(logits.element, largest, options)?;
    let scratch = context.create_buffer(prepared.scratch_bytes())?;
    for rows in batches {
        let (input, shape) = upload_rows(context, logits, &rows)?;
        let own = &ids[rows.start * options.tokens..rows.end * options.tokens];
        let output = || context.create_buffer(size_of_val(own) as u64);
        let (own, log_probs, ranks) = (context.upload(own)?, output()?, output()?);
        let [input, own, log_probs, ranks, scratch] =
            [&input, &own, &log_probs, &ranks, &scratch].map(|all| G::slice(all, ..));
        let buffers = ScoreBuffers::new(input, shape, own, log_probs, ranks).scratch(scratch);
        context.run(&[prepared.bind(&buffers)?])?;
        scores.log_probs.append(&mut context.read_async(log_probs).await?);
        scores.ranks.append(&mut context.read_async(ranks).await?);
    }
    Ok(scores)
}
