//! What the sampler returns.

use crate::Status;

/// What the sampler gave for one row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// The token, or `None` with a status that says why.
    pub token: Option<u32>,
    /// What was unusual about the row.
    pub status: Status,
    /// How many tokens passed the filters. A [`Picker`](crate::Picker) always counts them; a
    /// prepared sampler does on request.
    pub kept: Option<u32>,
    /// The token's log-probability, if one was drawn and the request has
    /// [`log_probs`](crate::Sampling::log_probs).
    pub log_prob: Option<f32>,
    /// With `log_prob`, the likeliest tokens, best first. It has fewer than were asked for when
    /// the distribution has fewer.
    pub best: Vec<Candidate>,
    /// With mirostat or adaptive-p, the request's [state](crate::Sampling::state) after this draw.
    pub state: Option<f32>,
}

impl Draw {
    /// A row from which nothing was drawn.
    pub(crate) fn empty(status: Status) -> Self {
        Self { token: None, status, kept: Some(0), log_prob: None, best: Vec::new(), state: None }
    }

    /// The token, unless it only repeats a stop token.
    pub(crate) fn new_token(&self) -> Option<u32> {
        self.token.filter(|_| !self.status.contains(Status::SKIPPED))
    }
}

/// The distribution that log-probabilities and the best tokens come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LogProbs {
    /// The softmax of the logits as they were passed, after any scale, soft cap and guidance.
    Raw,
    /// The softmax after mask, bias, penalties and rules, with no filter and no temperature.
    Adjusted,
    /// What the token was drawn from: the softmax of the kept tokens at the temperature. Adaptive-p
    /// draws from a reshaping of that.
    Final,
}

/// One of a row's likeliest tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// Its id.
    pub token: u32,
    /// Its exact logit, which is adjusted unless the distribution is [`LogProbs::Raw`].
    pub logit: f32,
    /// Its natural log-probability.
    pub log_prob: f32,
}
