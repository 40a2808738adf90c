//! Speculative verification: plain decoding, for as long as it follows the draft.

use super::cores::fill_each;
use super::sample::draw;
use crate::{Element, Logits, Result, Sampling, Verified};

pub(crate) fn verify<T: Element>(
    logits: &Logits<T>,
    requests: &[Sampling],
    drafts: &[&[u32]],
) -> Result<Vec<Verified>> {
    let first_rows =
        drafts.iter().scan(0, |row, draft| Some(std::mem::replace(row, *row + draft.len() + 1)));
    let first_rows: Vec<_> = first_rows.collect();
    let mut verified = vec![Verified { accepted: 0, draws: Vec::new() }; requests.len()];
    let rows_each = logits.shape.rows / requests.len().max(1);
    fill_each(&mut verified, 1, rows_each * logits.shape.columns, |sequence, own| {
        let (mut request, first_row) = (requests[sequence].clone(), first_rows[sequence]);
        let mut draws = vec![draw(logits, first_row, &request)];
        for &token in drafts[sequence] {
            let last = &draws[draws.len() - 1];
            request.advance(last);
            if last.token != Some(token) || request.ended().is_some() {
                break;
            }
            draws.push(draw(logits, first_row + draws.len(), &request));
        }
        own[0] = Verified { accepted: draws.len() - 1, draws };
        Ok(())
    })?;
    Ok(verified)
}
