//! Speculative verification: plain decoding, for as long as it follows the draft. With the
//! draft's probabilities, rejection sampling takes the place of each plain draw but the last.

use super::cores::fill_each;
use super::sample::draw;
use crate::ops::verify::Proposal;
use crate::{Draft, Draw, Element, Logits, NONE, Result, Sampling, Shape, Verified};

pub(crate) fn verify<T: Element>(
    logits: &Logits<T>,
    requests: &[Sampling],
    drafts: &[Draft],
) -> Result<Vec<Verified>> {
    let draw =
        |row, request: &Sampling, draft: Option<Proposal>| Ok(draw(logits, row, request, draft));
    verify_by(logits.batch(), requests, drafts, draw)
}

/// `draw` takes a row of the batch.
pub(super) fn verify_by(
    batch: Shape,
    requests: &[Sampling],
    drafts: &[Draft],
    draw: impl Fn(usize, &Sampling, Option<Proposal>) -> Result<Draw> + Sync,
) -> Result<Vec<Verified>> {
    let lengths = drafts.iter().map(|draft| draft.tokens.len() + 1);
    let first_rows = lengths.scan(0, |row, length| Some(std::mem::replace(row, *row + length)));
    let first_rows: Vec<_> = first_rows.collect();
    let blank = Verified { accepted: 0, draws: Vec::new(), path: Vec::new() };
    let mut verified = vec![blank; requests.len()];
    let rows_each = batch.rows / requests.len().max(1);
    fill_each(&mut verified, 1, rows_each * batch.columns, |at, own| {
        own[0] = follow(&draw, first_rows[at], requests[at].clone(), &drafts[at])?;
        Ok(())
    })?;
    Ok(verified)
}

fn follow(
    draw: impl Fn(usize, &Sampling, Option<Proposal>) -> Result<Draw>,
    first_row: usize,
    mut request: Sampling,
    draft: &Draft,
) -> Result<Verified> {
    let (mut draws, mut path) = (Vec::new(), Vec::new());
    loop {
        let parent = path.last().copied().unwrap_or(NONE);
        let row = parent.wrapping_add(1) as usize;
        let drawn = draw(first_row + row, &request, draft.proposal(row))?;
        let matches = |&node: &usize| {
            draft.parent_of(node) == parent && drawn.token == Some(draft.tokens[node])
        };
        let child = (row..draft.tokens.len()).find(matches).inspect(|_| request.advance(&drawn));
        draws.push(drawn);
        match child.filter(|_| request.ended().is_none()) {
            Some(node) => path.push(node as u32),
            None => return Ok(Verified { accepted: path.len(), draws, path }),
        }
    }
}
