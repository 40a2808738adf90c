//! The Markov draft's validation.

use super::sample::MAX_COLUMNS;
use super::verify::MAX_DRAFT;
use crate::error::{Error, Result, at_most};
use crate::{BlockFormat, Shape, WeightShape};

pub(crate) fn validate_weights(weights: &WeightShape) -> Result<()> {
    if weights.format != BlockFormat::Q8_0 {
        return Err(Error::invalid("format", weights.format, "Q8_0 for a Markov draft"));
    }
    weights.validate()?;
    // The sampler verifies the draft, so its limit holds here too.
    at_most("rows", weights.rows as u64, MAX_COLUMNS, "the largest vocabulary of a draft")
}

pub(crate) fn validate_steps(steps: usize) -> Result<()> {
    at_most("steps", steps as u64, MAX_DRAFT as u64, "the most tokens in a draft")
}

/// The logits have a row for each step, and a column for each token that may be drafted.
pub(crate) fn validate_logits(weights: &WeightShape, logits: &Shape) -> Result<()> {
    validate_steps(logits.rows)?;
    if logits.columns == 0 {
        return Err(Error::invalid("columns", 0, "at least 1"));
    }
    at_most("columns", logits.columns as u64, weights.rows as u64, "the rows of the weights")
}

pub(crate) fn validate_first_token(weights: &WeightShape, token: u32) -> Result<()> {
    if token as usize >= weights.rows {
        let requirement = format!("below {}, the rows of the embeddings", weights.rows);
        return Err(Error::invalid("first_token", token.cast_signed(), requirement));
    }
    Ok(())
}
