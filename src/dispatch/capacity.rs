//! The room in a slot: what fits it, and where a request's lists lie in it.

use crate::error::{Error, Result, at_most};
use crate::kernel::slot::{Header, RECOUNT_STEP, table_words};
use crate::kernel::{Params, extras};
use crate::ops::rules::{MAX_RULE_WORDS, RULE_LISTS};
use crate::ops::sampling::{MAX_HISTORY, validate_lengths};
use crate::ops::setting::Extras;
use crate::{Progress, Sampling};

const TOO_WIDE: &str =
    "the slots' capacity; raise it, or have the penalties and rules see less history";

/// How long a request's lists can be in a slot. By default a slot has room for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SlotCapacity {
    pub(crate) history: usize,
    pub(crate) bias: usize,
    pub(crate) stop_tokens: usize,
    pub(crate) sequences: usize,
    /// Whether a table of the penalties' counts follows the ring.
    pub(crate) has_counts: bool,
}

impl SlotCapacity {
    /// Room for settings alone.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Room for the last `tokens` of history, at 4 bytes each, up to 2²². Past 4,096, a slot also
        /// keeps the penalties' counts if the device has room, for 4 more each and 16 KiB.
        ///
        /// Give it the widest window and the most tokens that you will roll back, or else the longest
        /// text. A request whose penalties or rules need more is refused when it is written, or ends with
        /// [`Status::HISTORY_FULL`](crate::Status::HISTORY_FULL).
        pub fn history(tokens: usize);
        /// Room for `entries` of bias, at 8 bytes each.
        pub fn bias(entries: usize);
        /// Room for `tokens` stop tokens, at 4 bytes each.
        pub fn stop_tokens(tokens: usize);
        /// Room for `tokens` of DRY's breakers, banned sequences and stop sequences together, at 4 bytes each.
        /// One more is counted between sequences.
        pub fn sequences(tokens: usize);
    }

    /// The least in which these requests draw as on the CPU, for `steps` more tokens each.
    pub(crate) fn least_for(requests: &[Sampling], steps: usize) -> Self {
        let most = |size: &dyn Fn(&Sampling) -> usize| requests.iter().map(size).max().unwrap_or(0);
        let seen = |request: &Sampling| match sees_history(request) {
            true => request.seen_of(request.length() + steps).max(1),
            false => 0,
        };
        Self {
            history: most(&seen).min(MAX_HISTORY),
            bias: most(&|request| request.bias.len()),
            stop_tokens: most(&|request| request.stop_tokens.len()),
            sequences: most(&sequence_words),
            has_counts: false,
        }
    }

    /// With a table of counts, if the history can be long enough to repay one.
    pub(crate) fn with_counts(self) -> Self {
        Self { has_counts: self.history > 4 * RECOUNT_STEP, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        validate_lengths(self.history, self.bias, self.stop_tokens)?;
        let reason = "the longest lists that a request takes";
        at_most("sequences", self.sequences as u64, MAX_RULE_WORDS as u64, reason)
    }

    /// Checks a request, and that a slot has room for what it needs with a history of `length`.
    pub(crate) fn check(&self, request: &Sampling, length: usize) -> Result<()> {
        request.validate()?;
        if sees_history(request) && self.history == 0 {
            let requirement = "at least 1 for a request with penalties or rules on its history";
            return Err(Error::invalid("the slots' history capacity", 0, requirement));
        }
        let reason = "the slots' capacity";
        at_most("bias", request.bias.len() as u64, self.bias as u64, reason)?;
        at_most("stop_tokens", request.stop_tokens.len() as u64, self.stop_tokens as u64, reason)?;
        at_most("sequences", sequence_words(request) as u64, self.sequences as u64, reason)?;
        at_most("history", request.seen_of(length) as u64, self.history as u64, TOO_WIDE)
    }

    /// Checks that the ring can hold a window that is not the whole history, once that is full.
    pub(crate) fn check_window(&self, request: &Sampling) -> Result<()> {
        // The last token is never drawn from.
        let longest = request.max_length().saturating_sub(1);
        let penalties = ("penalty_window", request.penalty_window, request.penalised_of(longest));
        let rules = request.look_backs().map(|(name, tokens)| (name, tokens, tokens.min(longest)));
        for (name, window, widest) in [penalties].into_iter().chain(rules) {
            if window <= MAX_HISTORY && widest > self.history {
                return at_most(name, window as u64, self.history as u64, TOO_WIDE);
            }
        }
        Ok(())
    }

    pub(crate) fn bias_offset(&self) -> usize {
        Header::LISTS + self.stop_tokens
    }

    fn sequences_offset(&self) -> usize {
        self.bias_offset() + 2 * self.bias
    }

    pub(crate) fn ring_offset(&self) -> usize {
        (self.sequences_offset() + self.sequences).next_multiple_of(4)
    }

    pub(crate) fn ring_end(&self) -> usize {
        self.ring_offset() + self.history
    }

    /// The distance between slots, which start on a 32-byte sector.
    pub(crate) fn words(&self) -> usize {
        let table = if self.has_counts { table_words(self.history) } else { 0 };
        (self.ring_end() + table).next_multiple_of(8)
    }

    /// The layout for kernels, of `count` slots from word `at` of their binding.
    pub(crate) fn params(&self, at: u32, count: usize, others: Params) -> Params {
        Params {
            slots_at: at,
            slot_count: count as u32,
            slot_words: self.words() as u32,
            stop_capacity: self.stop_tokens as u32,
            bias_capacity: self.bias as u32,
            ring_offset: self.ring_offset() as u32,
            ring_capacity: self.history as u32,
            ..others
        }
    }

    /// The start of a checked request's slot, up to the end of its last list.
    pub(crate) fn front(&self, request: &Sampling) -> Vec<u32> {
        let mut words: Vec<u32> =
            bytemuck::cast_slice(&[Header::new(request, self.history)]).to_vec();
        words.extend(extras::words(request, |list| request.list(list).len()));
        words.extend_from_slice(&request.stop_tokens);
        words.resize(self.bias_offset(), 0);
        words.extend(request.bias.iter().flat_map(|&(token, amount)| [token, amount.to_bits()]));
        if sequence_words(request) > 0 {
            words.resize(self.sequences_offset(), 0);
            words.extend(RULE_LISTS.iter().flat_map(|&list| request.list(list)));
        }
        words
    }

    /// The part of the ring that a request's history fills.
    pub(crate) fn ring(&self, request: &Sampling) -> Vec<u32> {
        let mut ring =
            request.history[request.history.len().saturating_sub(self.history)..].to_vec();
        let first = request.length() - ring.len();
        ring.resize(request.length().min(self.history), 0);
        ring.rotate_right(first.checked_rem(self.history).unwrap_or(0));
        ring
    }

    /// Reads a slot's words, up to the ring's end.
    pub(crate) fn progress(&self, slot: &[u32]) -> Progress {
        let header: &Header = &bytemuck::cast_slice(&slot[..Header::WORDS])[0];
        let extras = &slot[Header::WORDS..][..size_of::<Extras>() / 4];
        header
            .progress(&bytemuck::cast_slice(extras)[0], &slot[self.ring_offset()..self.ring_end()])
    }
}

fn sees_history(request: &Sampling) -> bool {
    request.has_penalties() || request.look_back() > 0
}

fn sequence_words(request: &Sampling) -> usize {
    RULE_LISTS.iter().map(|&list| request.list(list).len()).sum()
}
