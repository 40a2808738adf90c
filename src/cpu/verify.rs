//! Speculative verification: plain decoding, for as long as it follows the draft. With the
//! draft's probabilities, rejection sampling takes the place of each plain draw but the last.

use super::cores::fill_each;
use super::sample::draw;
use crate::{Draft, Element, Logits, NONE, Result, Sampling, Verified};

pub(crate) fn verify<T: Element>(
    logits: &Logits<T>,
    requests: &[Sampling],
    drafts: &[Draft],
) -> Result<Vec<Verified>> {
    let lengths = drafts.iter().map(|draft| draft.tokens.len() + 1);
    let first_rows = lengths.scan(0, |row, length| Some(std::mem::replace(row, *row + length)));
    let first_rows: Vec<_> = first_rows.collect();
    let blank = Verified { accepted: 0, draws: Vec::new(), path: Vec::new() };
    let (mut verified, batch) = (vec![blank; requests.len()], logits.batch());
    let rows_each = batch.rows / requests.len().max(1);
    fill_each(&mut verified, 1, rows_each * batch.columns, |at, own| {
        own[0] = follow(logits, first_rows[at], requests[at].clone(), &drafts[at]);
        Ok(())
    })?;
    Ok(verified)
}

fn follow<T: Element>(
    logits: &Logits<T>,
    first_row: usize,
    mut request: Sampling,
    draft: &Draft,
) -> Verified {
    let (mut draws, mut path) = (Vec::new(), Vec::new());
    loop {
        let parent = path.last().copied().unwrap_or(NONE);
        let row = parent.wrapping_add(1) as usize;
        let drawn = draw(logits, first_row + row, &request, draft.proposal(row));
        let matches = |&node: &usize| {
            draft.parent_of(node) == parent && drawn.token == Some(draft.tokens[node])
        };
        let child = (row..draft.tokens.len()).find(matches).inspect(|_| request.advance(&drawn));
        draws.push(drawn);
        match child.filter(|_| request.ended().is_none()) {
            Some(node) => path.push(node as u32),
            None => return Verified { accepted: path.len(), draws, path },
        }
    }
}
