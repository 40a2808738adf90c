//! Speculative verification's validation and result.

use crate::error::{Error, Result, at_most};
use crate::ops::sampling::validate_lengths;
use crate::{Draw, Sampling};

/// One workgroup gives each row of a sequence a thread.
pub const MAX_DRAFT: usize = 255;

/// What verification gave for one sequence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verified {
    /// How many of the draft's tokens match. A token that ends the request ends the sequence, and
    /// is not counted.
    pub accepted: usize,
    /// The draws that plain decoding would make: one for each accepted token, then the next.
    pub draws: Vec<Draw>,
}

pub(crate) fn validate_drafts(rows: usize, requests: &[Sampling], drafts: &[&[u32]]) -> Result<()> {
    if drafts.len() != requests.len() {
        let value = format!("a list of {}", drafts.len());
        let requirement = format!("a list of {}, one for each request", requests.len());
        return Err(Error::invalid("drafts", value, requirement));
    }
    for (request, draft) in requests.iter().zip(drafts) {
        at_most("draft", draft.len() as u64, MAX_DRAFT as u64, "the most tokens in a draft")?;
        validate_lengths(request.history.len() + draft.len(), 0, 0)?;
        if let Some(setting) = request.extras.stateful() {
            let requirement = "off to verify a draft, as each of its draws depends on the last";
            return Err(Error::invalid(setting, "on", requirement));
        }
    }
    let needed: usize = drafts.iter().map(|draft| draft.len() + 1).sum();
    if rows != needed {
        let requirement = format!("{needed}: one for each draft token, and one more a request");
        return Err(Error::invalid("rows", rows, requirement));
    }
    Ok(())
}
