//! Drafts in host memory.

use wavepick::Draft;

use crate::error::Result;
use crate::pointers::{list, tokens};

/// One request's draft. Its first row of logits follows the request's text, and row j + 1 its token j.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_draft {
    pub tokens: *const i32,
    pub count: usize,
    /// Null for a chain. For a tree, each token has the number of an earlier one that it follows, or -1.
    pub parents: *const i32,
    /// Null, or for rejection sampling of a chain, a row of the vocabulary for each token: the
    /// probabilities that it was drawn from.
    pub probs: *const f32,
    /// The floats in all those rows.
    pub prob_count: usize,
}

impl wavepick_draft {
    /// # Safety
    ///
    /// By the header's contract, for `'a`.
    pub unsafe fn get<'a>(&self) -> Result<Draft<'a>> {
        // SAFETY: By this function's contract.
        unsafe {
            let mut draft = Draft::new(tokens("drafts", self.tokens, self.count)?);
            if !self.parents.is_null() {
                draft = draft.parents(tokens("parents", self.parents, self.count)?);
            }
            if !self.probs.is_null() || self.prob_count != 0 {
                draft = draft.probs(list("draft_probs", self.probs, self.prob_count)?);
            }
            Ok(draft)
        }
    }
}
