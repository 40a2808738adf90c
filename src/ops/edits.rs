//! Editing a request that is under way. `Slots` has the twin of each on a device.

use std::sync::Arc;

use super::sampling::validate_lengths;
use crate::{Error, Result, Sampling};

impl Sampling {
    /// Adds tokens that the sampler did not draw, such as those that a grammar forces, and advances
    /// the position by as many.
    ///
    /// They count as drawn ones do. Afterwards the request has stopped exactly if the last is a stop
    /// token, or ends a stop sequence, and follows the prompt. So a next turn's tokens make a stopped request go on.
    ///
    /// ```
    /// let mut request = wavepick::Sampling::new().history(&[5, 6]);
    /// request.append(&[7, 8, 9])?;
    /// let mut other = request.fork(1);
    /// other.truncate(3)?;
    /// assert_eq!(request.progress().generated, 3);
    /// assert_eq!(other.progress().history, [5, 6, 7]);
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    pub fn append(&mut self, tokens: &[u32]) -> Result<()> {
        validate_lengths(self.history.len() + tokens.len(), 0, 0)?;
        if !tokens.is_empty() {
            self.extend(tokens);
            let is_generated = self.length() > self.first_generated();
            self.stopped_at = self.last_if_it_stops().filter(|_| is_generated);
        }
        Ok(())
    }

    /// Rolls back to the first `length` tokens of the text, which include all of the
    /// [prompt](Self::prompt_length). If it had more, the position goes back by as many, and a request
    /// that had stopped goes on.
    ///
    /// With a seed it then draws as it did from there. Without one, it takes new noise. The
    /// [state](Self::state) does not go back.
    pub fn truncate(&mut self, length: usize) -> Result<()> {
        validate_truncation(length, self.first_generated())?;
        let removed = self.length().saturating_sub(length);
        if removed > 0 {
            self.dropped = self.dropped.min(length);
            Arc::make_mut(&mut self.history).truncate(length - self.dropped);
            self.position = self.position.map(|position| position.wrapping_sub(removed as u32));
            // Its text is no longer one that it was given, whose last token could stop it.
            self.given_length = self.given_length.min(self.first_generated());
            // A random seed's clone is another.
            (self.stopped_at, self.seed) = (None, self.seed.clone());
        }
        Ok(())
    }

    /// A copy that goes on by itself, on another [stream](Self::stream). That stays through new settings
    /// and [`resume`](Self::resume).
    #[must_use]
    pub fn fork(&self, stream: u32) -> Self {
        Self { stream, is_fork: true, ..self.clone() }
    }

    /// Changes all of it but its progress: it keeps its own position, history and count of generated
    /// tokens, and stays stopped if it is. A fork's stream stays, and so does a random seed unless
    /// `settings` has a seed. The state stays while it is for the same sampler.
    pub fn write_settings(&mut self, settings: &Self) -> Result<()> {
        let mut changed = Self {
            stream: if self.is_fork { self.stream } else { settings.stream },
            is_fork: self.is_fork,
            position: self.position,
            history: self.history.clone(),
            dropped: self.dropped,
            given_length: self.given_length,
            stopped_at: self.stop_token(),
            ..settings.clone()
        };
        let keeps_state = self.extras.stateful() == settings.extras.stateful();
        changed.extras.state = if keeps_state { self.extras.state } else { f32::NAN };
        changed.validate()?;
        if self.seed.is_random() && settings.seed.is_random() {
            std::mem::swap(&mut changed.seed, &mut self.seed);
        }
        *self = changed;
        Ok(())
    }

    pub(super) fn extend(&mut self, tokens: &[u32]) {
        Arc::make_mut(&mut self.history).extend(tokens);
        self.position = self.position.map(|position| position.wrapping_add(tokens.len() as u32));
    }
}

/// The least and most lengths count from the prompt's end, so a shorter prompt is another request.
pub(crate) fn validate_truncation(length: usize, prompt: usize) -> Result<()> {
    if length < prompt {
        let requirement =
            format!("at least the prompt's {prompt}; another prompt is a new history");
        return Err(Error::invalid("length", length, requirement));
    }
    Ok(())
}
