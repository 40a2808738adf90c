//! Speculative verification's drafts, validation and result.

use crate::error::{Error, Result, at_most};
use crate::exact::rejection::is_probability;
use crate::ops::sampling::validate_lengths;
use crate::{Draw, NONE, Sampling, Shape};

/// One workgroup gives each row of a sequence a thread.
pub const MAX_DRAFT: usize = 255;

/// One request's draft, for [`Picker::verify_drafts`](crate::Picker::verify_drafts).
///
/// Its first row of logits follows the request's text, and row `j + 1` follows its token `j`.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    pub(crate) tokens: &'a [u32],
    pub(crate) parents: Option<&'a [u32]>,
    pub(crate) probs: Option<&'a [f32]>,
}

/// A draft's token, with the distribution that it was drawn from.
#[derive(Clone, Copy)]
pub(crate) struct Proposal<'a> {
    pub token: u32,
    pub probs: &'a [f32],
}

impl<'a> Draft<'a> {
    /// A chain of up to 255 tokens, in which each follows the last.
    pub fn new(tokens: &'a [u32]) -> Self {
        Self { tokens, parents: None, probs: None }
    }

    setters! {
        /// Makes it a tree. Each token has the number of an earlier one that it follows, or
        /// [`NONE`] if it follows the request's text.
        pub fn parents(parents: &'a [u32]);
        /// Verifies a chain by rejection sampling. Each token has a row with the probability that the
        /// draft gave every token of the vocabulary there.
        ///
        /// The text then has the distribution of plain decoding, but not its tokens.
        pub fn probs(probs: &'a [f32]);
    }

    /// `None` for a token that is only matched, as its row could not have given it.
    pub(crate) fn proposal(&self, node: usize) -> Option<Proposal<'a>> {
        let (&token, all) = (self.tokens.get(node)?, self.probs?);
        let width = all.len() / self.tokens.len();
        let probs = &all[node * width..][..width];
        is_probability(*probs.get(token as usize)?).then_some(Proposal { token, probs })
    }

    pub(crate) fn parent_of(&self, node: usize) -> u32 {
        self.parents.map_or((node as u32).wrapping_sub(1), |parents| parents[node])
    }

    fn validate_probs(&self, number: usize, vocabulary: usize) -> Result<()> {
        let Some(probs) = self.probs else { return Ok(()) };
        let length = self.tokens.len();
        if probs.len() != length * vocabulary {
            let value = format!("a list of {} in draft {number}", probs.len());
            let requirement = format!("{length} rows of {vocabulary}, one for each token");
            return Err(Error::invalid("draft_probs", value, requirement));
        }
        let Some(at) = probs.iter().position(|own| !(0.0..=1.0).contains(own)) else {
            return Ok(());
        };
        let value = format!("{} in row {} of draft {number}", probs[at], at / vocabulary);
        Err(Error::invalid("draft_probs", value, "from 0 to 1"))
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
                "the number of an earlier token, or NONE",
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
    /// A draw for each accepted token, then the next. But for rejection sampling, they are those of
    /// plain decoding.
    pub draws: Vec<Draw>,
    /// The numbers of the accepted tokens in the draft, in turn. In a chain they count up from 0.
    pub path: Vec<u32>,
}

pub(crate) fn validate_drafts(
    batch: &Shape,
    requests: &[Sampling],
    drafts: &[Draft],
) -> Result<()> {
    if drafts.len() != requests.len() {
        let value = format!("a list of {}", drafts.len());
        let requirement = format!("a list of {}, one for each request", requests.len());
        return Err(Error::invalid("drafts", value, requirement));
    }
    for (number, (request, draft)) in requests.iter().zip(drafts).enumerate() {
        draft.validate(number)?;
        draft.validate_probs(number, batch.columns)?;
        validate_lengths(request.history.len() + draft.tokens.len(), 0, 0)?;
        if let Some(setting) = request.extras.stateful() {
            let requirement = "off to verify a draft, as each of its draws depends on the last";
            return Err(Error::invalid(setting, "on", requirement));
        }
    }
    if drafts.iter().any(|own| own.probs.is_some())
        && drafts.iter().any(|own| own.parents.is_some())
    {
        return Err(Error::invalid("draft_probs", "passed", "left out of a call that has trees"));
    }
    let needed: usize = drafts.iter().map(|draft| draft.tokens.len() + 1).sum();
    if batch.rows != needed {
        let requirement = format!("{needed}: one for each draft token, and one more a request");
        return Err(Error::invalid("rows", batch.rows, requirement));
    }
    Ok(())
}
