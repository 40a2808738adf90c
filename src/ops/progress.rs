//! How far a request has come: advancing it, resuming it, and where it ends.

use super::history::History;
use crate::{Draw, Sampling, Setting, Status};

/// How far a request has come. [`Sampling::resume`] goes on from it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The position of its next token.
    pub position: u32,
    /// Its last tokens, oldest first.
    pub history: Vec<u32>,
    /// How many earlier tokens its slot had no room for.
    pub dropped: usize,
    /// How many tokens follow its prompt, as `min_tokens` and `max_tokens` count them.
    pub generated: usize,
    /// The stop token that ended it, or the last of the stop sequence.
    pub stopped_at: Option<u32>,
    /// Why it draws no more: [`Status::STOPPED`] or [`Status::MAX_TOKENS`]. In a slot, it can also
    /// be [`Status::HISTORY_FULL`], or [`Status::BAD_SETTINGS`] for an empty one.
    pub ended: Option<Status>,
    /// Its seed, as [`Sampling::current_seed`] gives it.
    pub seed: u64,
    /// Its stream, if it is a [fork](Sampling::fork).
    pub fork_stream: Option<u32>,
    /// Its [state](Sampling::state), once mirostat or adaptive-p has drawn.
    pub state: Option<f32>,
    /// Whether that is adaptive-p's mean, and not mirostat's μ.
    pub state_is_mean: bool,
}

// A state is never NaN.
impl Eq for Progress {}

impl Sampling {
    /// Does on the host what a chained sampler does to a slot: appends the draw's token to the
    /// history, and advances the position and the state. A draw that adds no token changes nothing.
    pub fn advance(&mut self, draw: &Draw) {
        if let Some(token) = draw.new_token().filter(|_| self.ended().is_none()) {
            self.extend(&[token]);
            self.stopped_at = self.last_if_it_stops();
            self.extras.state = draw.state.unwrap_or(self.extras.state);
        }
        self.seed.release_from(self.next_position());
    }

    /// Its position and history, its seed, and whether it has ended.
    pub fn progress(&self) -> Progress {
        Progress {
            position: self.next_position(),
            history: self.history.to_vec(),
            dropped: self.dropped,
            generated: self.length().saturating_sub(self.first_generated()),
            stopped_at: self.stop_token(),
            ended: self.ended(),
            seed: self.current_seed(),
            fork_stream: self.is_fork.then_some(self.stream),
            state: self.extras.started_state(),
            state_is_mean: self.extras.has_adaptive_p(),
        }
    }

    /// Goes on from where a slot or another request was. It takes the position, the history, the
    /// count of generated tokens, the stop, a state of its own sampler and a fork's stream, and keeps its own settings.
    ///
    /// Without a seed it stays random, as the other may go on too. For one seed to repeat the whole
    /// text, also give it [`Progress::seed`].
    ///
    /// ```
    /// use wavepick::{Picker, Sampling, Status};
    ///
    /// let settings = Sampling::new().seed(7).max_tokens(1);
    /// let mut request = settings.clone().history(&[2, 0]);
    /// Picker::cpu().step(&[0.5, 3.0, 2.0_f32], &mut request)?;
    /// let resumed = settings.resume(&request.progress());
    /// assert_eq!(resumed.progress().ended, Some(Status::MAX_TOKENS));
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    #[must_use]
    pub fn resume(self, progress: &Progress) -> Self {
        let state =
            progress.state.filter(|_| progress.state_is_mean == self.extras.has_adaptive_p());
        let length = progress.dropped.saturating_add(progress.history.len());
        Self {
            position: Some(progress.position).filter(|&position| position != length as u32),
            history: History::new(&progress.history),
            dropped: progress.dropped,
            given_length: length.saturating_sub(progress.generated),
            stopped_at: progress.stopped_at,
            stream: progress.fork_stream.unwrap_or(self.stream),
            is_fork: progress.fork_stream.is_some(),
            ..self.state(state.unwrap_or(f32::NAN))
        }
    }

    /// How many tokens its history has had.
    pub(crate) fn length(&self) -> usize {
        self.dropped.saturating_add(self.history.len())
    }

    pub(crate) fn next_position(&self) -> u32 {
        self.position.unwrap_or(self.length() as u32)
    }

    pub(crate) fn first_generated(&self) -> usize {
        self.prompt_length.unwrap_or(self.given_length)
    }

    /// Below this length its stop tokens are banned, and its stop sequences pass.
    pub(crate) fn min_length(&self) -> usize {
        let can_stop =
            !self.stop_tokens.is_empty() || !self.list(Setting::StopSequences).is_empty();
        let has_minimum = self.min_tokens > 0 && can_stop;
        if has_minimum { self.first_generated().saturating_add(self.min_tokens) } else { 0 }
    }

    /// At this length it ends.
    pub(crate) fn max_length(&self) -> usize {
        self.first_generated().saturating_add(self.max_tokens)
    }

    pub(crate) fn is_stop_token(&self, token: u32) -> bool {
        self.stop_tokens.binary_search(&token).is_ok()
    }

    /// The one that it advanced by, or that the history it was given ends in, after the prompt.
    pub(crate) fn stop_token(&self) -> Option<u32> {
        let is_given_text =
            self.length() == self.given_length && self.length() > self.first_generated();
        self.stopped_at.or_else(|| is_given_text.then(|| self.last_if_it_stops())?)
    }

    pub(crate) fn ended(&self) -> Option<Status> {
        let at_most = (self.length() >= self.max_length()).then_some(Status::MAX_TOKENS);
        self.stop_token().map(|_| Status::STOPPED).or(at_most)
    }
}
