//! What the host remembers of the request in a slot, so that no write has to read the device.

use crate::ops::seed::Seed;
use crate::{Progress, Result, Sampling};

/// By default, an empty slot's.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tenant {
    /// The least that the history's length can be. Steps only add to it.
    pub length: usize,
    /// Where its generated tokens start.
    pub prompt: usize,
    dropped: usize,
    given_length: usize,
    pub random_seed: Option<u64>,
    /// What a read gave once it had stopped.
    pub stopped: Option<Progress>,
}

impl Tenant {
    /// The request as it is to be written over `earlier`, and what to remember of it.
    ///
    /// A history that ends in a stop token may be a prompt. It is none where it is the very text at
    /// which this slot was seen to stop.
    pub fn replace(earlier: Option<&Self>, request: &Sampling) -> (Sampling, Self) {
        let is_written_back = |stopped: &&Progress| {
            (stopped.position, &stopped.history[..])
                == (request.next_position(), &request.history[..])
                && stopped.stopped_at.is_some_and(|token| request.is_stop_token(token))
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
            random_seed: request.seed.is_random().then(|| seeded.current_seed()),
            stopped: stopped.cloned(),
        };
        (seeded, tenant)
    }

    /// A copy for a text that goes another way, which must not share a random seed's noise.
    pub fn branch(&self) -> Self {
        Self { random_seed: self.random_seed.map(|_| Seed::random().current()), ..self.clone() }
    }

    pub fn truncated(&self, length: usize) -> Self {
        Self {
            length: self.length.min(length),
            dropped: self.dropped.min(length),
            given_length: self.given_length.min(self.prompt),
            stopped: None,
            ..self.branch()
        }
    }

    /// A request with these settings that counts its tokens as the tenant does, and its seed if
    /// that is random.
    pub fn with_settings(&self, request: &Sampling) -> Result<(Sampling, Option<u64>)> {
        request.check_not_dropped(self.length, self.dropped)?;
        let random_seed = (request.seed.is_random())
            .then(|| self.random_seed.unwrap_or_else(|| Seed::random().current()));
        let seeded = request.clone().seed(random_seed.unwrap_or(request.current_seed()));
        let Self { dropped, given_length, .. } = *self;
        Ok((Sampling { dropped, given_length, ..seeded }, random_seed))
    }
}
