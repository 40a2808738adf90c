//! Scoring: the log-probabilities and ranks of tokens that the caller names.

use super::sample::validate_shape;
use crate::error::{Error, Result, at_most, holds, reserve};
use crate::exact::transform::Transform;
use crate::{Order, Sampling, Shape};

/// One workgroup gives each of a row's named tokens a thread.
pub const MAX_SCORED: usize = 256;

/// How many tokens are scored in each row, and under which softmax. By default it is the logits' own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scoring {
    pub(crate) tokens: usize,
    pub(crate) temperature: f32,
    pub(crate) logit_scale: f32,
    pub(crate) soft_cap: f32,
    pub(crate) order: Order,
}

impl Scoring {
    /// Names so many tokens in each row, up to 256.
    pub const fn new(tokens: usize) -> Self {
        Self {
            tokens,
            temperature: 1.0,
            logit_scale: 1.0,
            soft_cap: 0.0,
            order: Order::TRANSFORMERS,
        }
    }

    setters! {
        /// Finite and above 0.
        pub const fn temperature(temperature: f32);
        /// As [`Sampling::logit_scale`].
        pub const fn logit_scale(logit_scale: f32);
        /// As [`Sampling::soft_cap`].
        pub const fn soft_cap(soft_cap: f32);
        /// Says which of those two comes first.
        pub const fn order(order: Order);
    }

    pub(crate) fn transforms(&self) -> bool {
        self.logit_scale != 1.0 || self.soft_cap != 0.0
    }

    pub(crate) fn transform(&self) -> Transform {
        Transform::new(self.logit_scale, self.soft_cap, self.order.scale_first)
    }

    pub(crate) fn validate(&self, shape: &Shape) -> Result<()> {
        validate_shape(shape)?;
        at_most("ids", self.tokens as u64, MAX_SCORED as u64, "the most to score in a row")?;
        if !(self.temperature.is_finite() && self.temperature > 0.0) {
            return Err(Error::invalid("temperature", self.temperature, "finite and above 0"));
        }
        Sampling::new().logit_scale(self.logit_scale).soft_cap(self.soft_cap).validate()
    }

    pub(crate) fn check_ids(&self, rows: usize, ids: usize) -> Result<()> {
        let needed = rows as u64 * self.tokens as u64;
        if ids as u64 > needed {
            let requirement = format!("a list of {needed}: {} for each row", self.tokens);
            return Err(Error::invalid("ids", format!("a list of {ids}"), requirement));
        }
        holds("ids", ids as u64, needed, "tokens")
    }
}

/// The result of scoring, in the order of the ids.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// Natural log-probabilities. A NaN logit has −inf, and an id outside the row has NaN.
    pub log_probs: Vec<f32>,
    /// Places in the row's ranking, in which the greedy token has 1. An id outside the row has
    /// [`NONE`](crate::NONE).
    pub ranks: Vec<u32>,
}

impl Scores {
    pub(crate) fn with_room(count: usize) -> Result<Self> {
        Ok(Self { log_probs: reserve("log_probs", count)?, ranks: reserve("ranks", count)? })
    }
}
