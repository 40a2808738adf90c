//! Runs each shard of a case on the CPU, and holds their merges to each other.

use wavepick::{Draft, Draw, Element, Logits, Ranked, Result, Sampling, Shape, TopK, Verified};

use super::answer::Failure;
use super::split::Split;

/// One request's rows of a step.
pub(super) struct Batch<'a> {
    pub shape: Shape,
    pub slot: usize,
    pub request: &'a [Sampling],
    pub draft: Option<&'a [Draft<'a>]>,
}

/// The first answer, if every shard has it.
pub(super) fn agreed<T: std::fmt::Debug>(mut answers: Vec<T>) -> Result<T, Failure> {
    // As text, a NaN equals itself.
    let differs = |&rank: &usize| format!("{:?}", answers[rank]) != format!("{:?}", answers[0]);
    match (1..answers.len()).find(differs) {
        Some(rank) => {
            Err(Failure::Fault(format!("shard {rank} has another answer than the first")))
        }
        None => Ok(answers.swap_remove(0)),
    }
}

/// Its draws and its path.
pub(super) fn sequence(verified: Verified) -> Result<(Vec<Draw>, Vec<u32>), Failure> {
    match verified.accepted == verified.path.len() {
        true => Ok((verified.draws, verified.path)),
        false => Err(Failure::Fault("the path is not as long as the accepted drafts".into())),
    }
}

pub(super) fn top_k<T: Element>(
    split: &Split,
    values: &[T],
    shape: Shape,
    options: &TopK,
) -> Result<Ranked<T>, Failure> {
    let shards =
        Vec::from_iter((0..split.parts.len()).map(|rank| split.shard(rank, shape.columns)));
    let records = shards.iter().enumerate().map(|(rank, shard)| {
        shard.offer_top_k(Logits::new(values, split.columns(rank, shape)), options)
    });
    let gathered = records.collect::<Result<Vec<_>>>()?.concat();
    let merged = shards.iter().map(|shard| shard.merge_top_k(shape.rows, options, &gathered));
    agreed(merged.collect::<Result<_>>()?)
}

pub(super) fn sample<'a, T: Element>(
    split: &Split,
    &Batch { shape, slot, request, draft }: &Batch,
    logits: impl Fn(Shape) -> Logits<'a, T>,
) -> Result<(Vec<Draw>, Vec<u32>), Failure> {
    let other = split.dissent.as_ref().map(|all| [all[slot].build()]);
    let call = |rank: usize| {
        let (shard, logits) =
            (split.shard(rank, shape.columns), logits(split.columns(rank, shape)));
        let request =
            other.as_ref().filter(|_| rank + 1 == split.parts.len()).map_or(request, |own| own);
        match draft {
            Some(draft) => shard.verifying(logits, request, draft, split.exchange),
            None => shard.sampling(logits, request, split.exchange),
        }
    };
    let calls = (0..split.parts.len()).map(call).collect::<Result<Vec<_>>>()?;
    let mut gathered = calls.iter().map(|own| own.offer()).collect::<Result<Vec<_>>>()?.concat();
    if split.weighs() {
        gathered =
            calls.iter().map(|own| own.weigh(&gathered)).collect::<Result<Vec<_>>>()?.concat();
    }
    let merged = calls.iter().map(|own| match draft {
        Some(_) => sequence(own.merge_drafts(&gathered)?.remove(0)),
        None => Ok((own.merge(&gathered)?, Vec::new())),
    });
    agreed(merged.collect::<Result<_, _>>()?)
}
