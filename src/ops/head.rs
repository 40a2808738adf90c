//! The output head's validation.

use crate::WeightShape;
use crate::error::{Error, Result, at_most};

pub(crate) const MAX_TOKENS: usize = 32;

pub(crate) fn validate_tokens(tokens: usize) -> Result<()> {
    at_most("tokens", tokens as u64, MAX_TOKENS as u64, "the most in one call of the head")
}

/// The tokens that a slice of hidden states holds.
pub(crate) fn count_tokens(weights: &WeightShape, hidden: &[f32]) -> Result<usize> {
    if !hidden.len().is_multiple_of(weights.width) {
        let value = format!("a list of {}", hidden.len());
        return Err(Error::invalid("hidden", value, format!("whole rows of {}", weights.width)));
    }
    let tokens = hidden.len() / weights.width;
    validate_tokens(tokens).map(|()| tokens)
}
