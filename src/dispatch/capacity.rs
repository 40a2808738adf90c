//! The room in a slot: what fits it, and where a request's lists lie in it.

use crate::error::{Error, Result, at_most};
use crate::kernel::Params;
use crate::kernel::slot::{Header, RECOUNT_STEP, table_words};
use crate::ops::sampling::{MAX_HISTORY, validate_lengths};
use crate::{Progress, Sampling};

const TOO_WIDE: &str = "the slots' capacity; raise it, or narrow the penalty window";

/// How long a request's lists can be in a slot. By default a slot has room for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SlotCapacity {
    pub(crate) history: usize,
    pub(crate) bias: usize,
    pub(crate) stop_tokens: usize,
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
        /// Give it the penalty window and the most tokens that you will roll back, or else the longest
        /// text. A request whose penalties need more is refused when it is written, or ends with
        /// [`Status::HISTORY_FULL`](crate::Status::HISTORY_FULL).
        pub fn history(tokens: usize);
        /// Room for `entries` of bias, at 8 bytes each.
        pub fn bias(entries: usize);
        /// Room for `tokens` stop tokens, at 4 bytes each.
        pub fn stop_tokens(tokens: usize);
    }

    /// The least in which these requests draw as on the CPU, for `steps` more tokens each.
    pub(crate) fn least_for(requests: &[Sampling], steps: usize) -> Self {
        let most = |size: &dyn Fn(&Sampling) -> usize| requests.iter().map(size).max().unwrap_or(0);
        let seen = |request: &Sampling| match request.has_penalties() {
            true => request.penalised_of(request.length() + steps).max(1),
            false => 0,
        };
        Self {
            history: most(&seen).min(MAX_HISTORY),
            bias: most(&|request| request.bias.len()),
            stop_tokens: most(&|request| request.stop_tokens.len()),
            has_counts: false,
        }
    }

    /// With a table of counts, if the history can be long enough to repay one.
    pub(crate) fn with_counts(self) -> Self {
        Self { has_counts: self.history > 4 * RECOUNT_STEP, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        validate_lengths(self.history, self.bias, self.stop_tokens)
    }

    /// Checks a request, and that a slot has room for what it needs with a history of `length`.
    pub(crate) fn check(&self, request: &Sampling, length: usize) -> Result<()> {
        request.validate()?;
        if request.has_penalties() && self.history == 0 {
            let requirement = "at least 1 for a request with penalties";
            return Err(Error::invalid("the slots' history capacity", 0, requirement));
        }
        let reason = "the slots' capacity";
        at_most("bias", request.bias.len() as u64, self.bias as u64, reason)?;
        at_most("stop_tokens", request.stop_tokens.len() as u64, self.stop_tokens as u64, reason)?;
        at_most("history", request.penalised_of(length) as u64, self.history as u64, TOO_WIDE)
    }

    /// Checks that the ring can hold a window that is not the whole history, once that is full.
    pub(crate) fn check_window(&self, request: &Sampling) -> Result<()> {
        if request.penalty_window > MAX_HISTORY {
            return Ok(());
        }
        // The last token is never drawn from.
        let widest = request.penalised_of(request.max_length().saturating_sub(1));
        if widest <= self.history {
            return Ok(());
        }
        at_most("penalty_window", request.penalty_window as u64, self.history as u64, TOO_WIDE)
    }

    pub(crate) fn bias_offset(&self) -> usize {
        Header::WORDS + self.stop_tokens
    }

    pub(crate) fn ring_offset(&self) -> usize {
        (self.bias_offset() + 2 * self.bias).next_multiple_of(4)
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

    /// The start of a checked request's slot, up to the end of its bias.
    pub(crate) fn front(&self, request: &Sampling) -> Vec<u32> {
        let mut words: Vec<u32> =
            bytemuck::cast_slice(&[Header::new(request, self.history)]).to_vec();
        words.extend_from_slice(&request.stop_tokens);
        words.resize(self.bias_offset(), 0);
        words.extend(request.bias.iter().flat_map(|&(token, amount)| [token, amount.to_bits()]));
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
        header.progress(&slot[self.ring_offset()..][..self.history])
    }
}
