//! Speculative verification's drafts, validation and result.

use crate::error::{Error, Result, at_most};
use crate::ops::sampling::validate_lengths;
use crate::{Draw, NONE, Sampling};

/// One workgroup gives each row of a sequence a thread.
pub const MAX_DRAFT: usize = 255;

/// One request's draft, for [`Picker::verify_drafts`](crate::Picker::verify_drafts).
///
/// Its first row of logits follows the request's text, and row `j + 1` follows its token `j`.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    pub(crate) tokens: &'a [u32],
    pub(crate) parents: Option<&'a [u32]>,
}

impl<'a> Draft<'a> {
    /// A chain of up to 255 tokens, in which each follows the last.
    pub fn new(tokens: &'a [u32]) -> Self {
        Self { tokens, parents: None }
    }

    setters! {
        /// Makes it a tree. Each token has the number of an earlier one that it follows, or
        /// [`NONE`] if it follows the request's text.
        pub fn parents(parents: &'a [u32]);
    }

    pub(crate) fn parent_of(&self, node: usize) -> u32 {
        self.parents.map_or((node as u32).wrapping_sub(1), |parents| parents[node])
    }

    fn validate(&self, number: usize) -> Result<()> {
        let length = self.tokens.len();
        at_most("draft", length as u64, MAX_DRAFT as u64, "the most tokens in a draft")?;
        if let Some(parents) = self.parents.filter(|parents| parents.len() != length) {
            let value = format!("a list of {} in draft {number}", parents.len());
            let requirement = format!("a list of {length}, one for each token");
            return Err(Error::invalid("parents", value, requirement));
        }
        let mut parents = (0..length).map(|node| (node, self.parent_of(node)));
        match parents.find(|&(node, parent)| parent != NONE && parent as usize >= node) {
            Some((node, parent)) => Err(Error::invalid(
                "parents",
                format!("{} for token {node} of draft {number}", parent.cast_signed()),
                "the number of an earlier token, or NONE (-1)",
            )),
            None => Ok(()),
        }
    }
}

/// What verification gave for one sequence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verified {
    /// How many of the draft's tokens match. A token that ends the request ends the sequence, and
    /// is not counted.
    pub accepted: usize,
    /// The draws that plain decoding would make: one for each accepted token, then the next.
    pub draws: Vec<Draw>,
    /// The numbers of the accepted tokens in the draft, in turn. In a chain they count up from 0.
    pub path: Vec<u32>,
}

pub(crate) fn validate_drafts(rows: usize, requests: &[Sampling], drafts: &[Draft]) -> Result<()> {
    if drafts.len() != requests.len() {
        let value = format!("a list of {}", drafts.len());
        let requirement = format!("a list of {}, one for each request", requests.len());
        return Err(Error::invalid("drafts", value, requirement));
    }
    for (number, (request, draft)) in requests.iter().zip(drafts).enumerate() {
        draft.validate(number)?;
        validate_lengths(request.history.len() + draft.tokens.len(), 0, 0)?;
        if let Some(setting) = request.extras.stateful() {
            let requirement = "off to verify a draft, as each of its draws depends on the last";
            return Err(Error::invalid(setting, "on", requirement));
        }
    }
    let needed: usize = drafts.iter().map(|draft| draft.tokens.len() + 1).sum();
    if rows != needed {
        let requirement = format!("{needed}: one for each draft token, and one more a request");
        return Err(Error::invalid("rows", rows, requirement));
    }
    Ok(())
}
