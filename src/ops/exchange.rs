//! What shards send each other, and which requests each kind of exchange serves.

use std::fmt;
use std::str::FromStr;

use super::order::named;
use super::sampling::MAX_BEST;
use crate::{Error, LogProbs, Sampling};

/// What the [shards](crate::Shard) of a vocabulary send each other to sample. Each kind serves all that an
/// earlier one does, and gives the same tokens.
///
/// ```
/// use wavepick::{Exchange, Sampling};
///
/// let batch = [Sampling::new().top_k(50).top_p(0.9), Sampling::new().top_p(0.9)];
/// let each = batch.iter().map(|request| Exchange::least_for(request, 151_936, false));
/// assert_eq!(each.max(), Some(Exchange::Masses));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Exchange {
    /// One gather of a few tokens. It serves greedy and plain rows, min-p, and a top-k of up to 256 with the
    /// filters that follow it. It parses from `candidates`.
    Candidates,
    /// A second gather, of the mass that lies ahead of each candidate. It adds a top-p that is measured against
    /// the whole row, and a larger top-k. It parses from `masses`.
    Masses,
    /// One gather of every logit, which serves any request. It parses from `logits`.
    Logits,
}

/// How the candidates lead to a request's token. `lib/shard/route` is its twin in the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// Each shard lists so many of its best tokens.
    Listed(usize),
    /// Each offers the winner of its race.
    Plain,
    /// Each offers its *front*: the tokens that win against all those ranked ahead of them. Wherever a
    /// filter cuts the ranking, one of these wins.
    Near,
    /// The same, where the cut depends on the counts and the masses of all the shards.
    Weighed,
}

impl Route {
    /// `None` for a request that needs every logit.
    pub fn of(request: &Sampling, vocabulary: usize, count_kept: bool) -> Option<Self> {
        let Sampling { extras, order, .. } = request;
        let filters = request.temperature > 0.0 || (request.is_ranged() && order.temperature_last);
        let top_k = if filters { request.top_k } else { 1 };
        let has_top_p = filters && request.top_p < 1.0;
        let is_whole = has_top_p && order.top_p_of_whole_row;
        let listed = ((1..=MAX_BEST).contains(&top_k) && !is_whole).then_some(Self::Listed(top_k));
        if listed.is_some() || request.is_ranged() {
            return listed.filter(|_| extras.top_n_sigma <= 0.0 && extras.mirostat == 0);
        }
        let has_top_k = (1..vocabulary).contains(&top_k);
        if !has_top_k && !request.filters_by_probability() {
            return Some(Self::Plain);
        }
        let needs_cutoff = count_kept
            || matches!(request.log_probs, Some((LogProbs::Final, _)))
            || (has_top_k && has_top_p && !is_whole);
        (!needs_cutoff).then_some(if has_top_k || has_top_p { Self::Weighed } else { Self::Near })
    }
}

impl Exchange {
    const NAMES: [(&str, Self); 3] =
        [("candidates", Self::Candidates), ("masses", Self::Masses), ("logits", Self::Logits)];

    /// The least that serves a request, with or without a count of its kept tokens. Rejection sampling
    /// takes [`Logits`](Self::Logits) whatever the request.
    pub fn least_for(request: &Sampling, vocabulary: usize, count_kept: bool) -> Self {
        match Route::of(request, vocabulary, count_kept) {
            None => Self::Logits,
            Some(Route::Weighed) => Self::Masses,
            Some(_) => Self::Candidates,
        }
    }

    /// How many gathers a step takes.
    pub fn gathers(self) -> usize {
        1 + usize::from(self == Self::Masses)
    }
}

impl FromStr for Exchange {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        named("exchange", name, Self::NAMES)
    }
}

impl fmt::Display for Exchange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(Self::NAMES[*self as usize].0)
    }
}
