//! Speculative verification: plain decoding, for as long as it follows the draft.

use super::sample::draw;
use crate::{Element, Logits, Sampling, Verified};

pub(crate) fn verify<T: Element>(
    logits: &Logits<T>,
    requests: &[Sampling],
    drafts: &[&[u32]],
) -> Vec<Verified> {
    let mut first_row = 0;
    let sequences = requests.iter().zip(drafts).map(|(request, draft)| {
        let mut request = request.clone();
        let mut draws = vec![draw(logits, first_row, &request)];
        for &token in *draft {
            let last = &draws[draws.len() - 1];
            request.advance(last);
            if last.token != Some(token) || request.ended().is_some() {
                break;
            }
            draws.push(draw(logits, first_row + draws.len(), &request));
        }
        first_row += draft.len() + 1;
        Verified { accepted: draws.len() - 1, draws }
    });
    sequences.collect()
}
