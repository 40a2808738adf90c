//! Which of a text's tokens its slot still holds.

use wavepick::{Progress, Status};

use crate::conformance::script::{Edit, Script};
use crate::conformance::settings::Sampling;

pub(in crate::conformance) struct Rings<'a> {
    script: &'a Script,
    /// For each slot, its settings, and the tokens that it has lost for good.
    slots: Vec<(&'a Sampling, usize)>,
}

impl<'a> Rings<'a> {
    pub fn new(script: &'a Script) -> Self {
        Self { script, slots: script.requests.iter().map(|request| (request, 0)).collect() }
    }

    /// Call it before the edit, with each slot's length.
    pub fn follow(&mut self, edit: &Edit, length_of: impl Fn(usize) -> usize) {
        match *edit {
            Edit::Append { .. } => (),
            Edit::Truncate { slot, length } => {
                self.slots[slot].1 = self.dropped(slot, length_of(slot)).min(length);
            }
            Edit::Fork { from, to, .. } => self.slots[to] = self.slots[from],
        }
    }

    fn dropped(&self, slot: usize, length: usize) -> usize {
        length.saturating_sub(self.script.capacity.history).max(self.slots[slot].1)
    }

    /// Whether the penalties or the rules need a token that a slot has dropped from a history of `length`.
    pub fn is_outgrown(&self, slot: usize, length: usize) -> bool {
        let (request, dropped) = (self.slots[slot].0, self.dropped(slot, length));
        let Some(last_dropped) = dropped.checked_sub(1) else { return false };
        let is_in_prompt = last_dropped < request.prompt_length.unwrap_or(0);
        let for_penalties = request.has_penalties()
            && request.penalty_window > length - dropped
            && (request.repetition_penalty != 1.0 || !is_in_prompt);
        for_penalties || request.look_back() > length - dropped
    }

    /// What reading back each watched slot gives, from how far its request has come.
    pub fn progress(&self, of_slot: impl Fn(usize) -> Progress) -> Vec<Progress> {
        let in_slot = |slot: usize| {
            let mut progress = of_slot(slot);
            let is_full = self.is_outgrown(slot, progress.history.len());
            progress.ended = progress.ended.or(is_full.then_some(Status::HISTORY_FULL));
            progress.dropped = self.dropped(slot, progress.history.len());
            progress.history.drain(..progress.dropped);
            progress
        };
        self.script.watched_slots().map(in_slot).collect()
    }
}
