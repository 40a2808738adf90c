//! What the host remembers of the request in a slot, so that no write has to read the device.

use crate::ops::seed::Seed;
use crate::{Progress, Result, Sampling, Setting};

/// By default, an empty slot's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tenant {
    /// The least that the history's length can be. Steps only add to it.
    pub length: usize,
    /// Where its generated tokens start.
    pub prompt: usize,
    dropped: usize,
    given_length: usize,
    pub is_random: bool,
    pub fork_stream: Option<u32>,
    /// The sampler that its state is for.
    pub stateful: Option<&'static str>,
    /// What a read gave once it had stopped.
    pub stopped: Option<Progress>,
}

impl Tenant {
    /// The request as it is to be written over `earlier`, and what to remember of it.
    ///
    /// A history that ends in a stop token or sequence may be a prompt. It is none where it is the very text at
    /// which this slot was seen to stop.
    pub fn replace(earlier: Option<&Self>, request: &Sampling) -> (Sampling, Self) {
        let is_written_back = |stopped: &&Progress| {
            (stopped.position, &stopped.history[..])
                == (request.next_position(), &request.history[..])
                && stopped.stopped_at.is_some_and(|token| {
                    request.is_stop_token(token)
                        || request
                            .sequences(Setting::StopSequences)
                            .any(|own| request.history.ends_with(own))
                })
                && request.prompt_length != Some(request.length())
        };
        let stopped = earlier.and_then(|tenant| tenant.stopped.as_ref()).filter(is_written_back);
        let seeded = match stopped {
            Some(stopped) => request.clone().seed(request.current_seed()).resume(stopped),
            // The host cannot see how many steps the slot will take.
            None => request.seeded_for(u64::MAX),
        };
        let tenant = Self {
            length: seeded.length(),
            prompt: seeded.first_generated(),
            dropped: seeded.dropped,
            given_length: seeded.given_length,
            is_random: request.seed.is_random(),
            fork_stream: seeded.is_fork.then_some(seeded.stream),
            stateful: seeded.extras.stateful(),
            stopped: stopped.cloned(),
        };
        (seeded, tenant)
    }

    /// For a text that goes another way, which must not share a random seed's noise.
    pub fn new_seed(&self) -> Option<u64> {
        self.is_random.then(|| Seed::random().current())
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
        self.dropped = self.dropped.min(length);
        self.given_length = self.given_length.min(self.prompt);
        self.stopped.take_if(|stopped| length < stopped.dropped + stopped.history.len());
    }

    /// A request with these settings that counts its tokens as the tenant does.
    pub fn with_settings(&self, request: &Sampling) -> Result<Sampling> {
        request.check_not_dropped(self.length, self.dropped)?;
        let Self { dropped, given_length, .. } = *self;
        let stream = self.fork_stream.unwrap_or(request.stream);
        Ok(Sampling { dropped, given_length, stream, ..request.clone().state(f32::NAN) })
    }
}
