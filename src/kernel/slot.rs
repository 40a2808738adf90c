//! A request's state in device memory. The layout is private, and never stored.
//!
//! A slot is its progress, settings, extras, stop tokens, bias, rules' lists, ring of history and table of
//! counts, in that order. The device changes no setting but the stream and the seed, so the host can replace
//! them at any time. Settings hold what the host derived from them, so that no kernel has to.
//!
//! A word here, such as `top_k`, is `header.top_k` in WGSL and `header[SLOT_TOP_K]` in HIP. A flag
//! is a constant in both.

use std::mem::offset_of;
use std::ops::Range;

use super::extras::{EXTRA_WORDS, STATE};
use crate::exact::mass::{min_p_distance, top_p_fraction};
use crate::exact::score::Scale;
use crate::ops::setting::Extras;
use crate::{LogProbs, Progress, Sampling, Status};

/// In the flags' spare bits, so that zeroed or stray memory is no valid slot.
const TAG: u32 = 0x5107_0000;

/// A length that reaches this goes back by one lap of the ring, so that it never wraps.
const LONGEST_HISTORY: u32 = 0xF000_0000;

/// The table of counts is made again each time that the history has grown by so many tokens.
pub(crate) const RECOUNT_STEP: usize = 1024;
/// It serves a history below this length, so that a count shares a word with its token.
const LONGEST_COUNTED: usize = 1 << 20;
/// It starts with a quad for each tile that a row can have.
const COUNTED_TILES: usize = 512;

/// The room for a table of counts beside a ring. Each tile's entries are rounded up to a quad, and
/// the window's ends may add one each.
pub(crate) fn table_words(ring: usize) -> usize {
    4 * (2 * COUNTED_TILES + 4) + ring.min(LONGEST_COUNTED)
}

type Flag = (&'static str, fn(&Sampling) -> bool);

/// From the lowest bit up.
const FLAGS: &[Flag] = &[
    ("GREEDY", |request| request.temperature == 0.0),
    ("TOP_P", |request| request.top_p < 1.0),
    ("MIN_P_FIRST", |Sampling { order, .. }| order.min_p_first && !order.top_p_of_whole_row),
    ("WHOLE_ROW", |request| request.order.top_p_of_whole_row && request.top_p < 1.0),
    ("DROPS_CROSSING", |request| request.order.drop_crossing_token),
    ("ADJUSTS", Sampling::adjusts),
    ("LOG_PROBS", |request| request.log_probs.is_some()),
    ("LOG_PROBS_RAW", |request| matches!(request.log_probs, Some((LogProbs::Raw, _)))),
    ("LOG_PROBS_FINAL", |request| matches!(request.log_probs, Some((LogProbs::Final, _)))),
    ("FILTERS_BY_PROBABILITY", Sampling::filters_by_probability),
    ("TRANSFORMS", |request| request.extras.transforms()),
    ("GUIDED", |request| request.extras.is_guided()),
    ("RULES", Sampling::has_rules),
    ("RANGED", Sampling::is_ranged),
    ("STATEFUL", |request| request.extras.stateful().is_some()),
];
const _: () = assert!(FLAGS.len() <= TAG.trailing_zeros() as usize);

/// A struct of words, each declared with its value for a request.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident($($argument:tt)*) {
        $($(#[$field_doc:meta])* $field:ident: $value:expr,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub(crate) struct $name {
            $($(#[$field_doc])* pub $field: u32,)*
        }

        impl $name {
            const FIELDS: &[&str] = &[$(stringify!($field)),*];

            fn new($($argument)*) -> Self {
                Self { $($field: $value,)* }
            }
        }
    };
}

words! {
    /// What a chained step changes, beside the history. It lies within the first four words.
    Counters(request: &Sampling) {
        position: request.next_position(),
        /// How many tokens the history has had. Token `i` lies at `i % capacity` of the ring.
        length: word(request.length()),
        /// The stop token plus one, or 0.
        stopped: request.stop_token().map_or(0, |token| token.saturating_add(1)),
    }
}

words! {
    /// Kernels load four words at a time, so those of the optional stages come last.
    Settings(request: &Sampling) {
        /// The request ends at this length.
        max_length: word(request.max_length()),
        flags: TAG | flags(request),
        top_k: if request.top_k == 0 { u32::MAX } else { word(request.top_k) },
        top_p: top_p_fraction(request.top_p).unwrap_or(0),
        min_p_distance: min_p_distance(request.min_p),
        scale_mantissa: scale(request, request.temperature).mantissa,
        scale_shift: scale(request, request.temperature).shift,
        filter_mantissa: scale(request, request.filter_temperature()).mantissa,
        filter_shift: scale(request, request.filter_temperature()).shift,
        seed_low: request.current_seed() as u32,
        seed_high: (request.current_seed() >> 32) as u32,
        stream: request.stream,
        stop_count: word(request.stop_tokens.len()),
        repetition: request.repetition_penalty.to_bits(),
        frequency: request.frequency_penalty.to_bits(),
        presence: request.presence_penalty.to_bits(),
        bias_count: word(request.bias.len()),
        window: if request.has_penalties() { word(request.penalty_window) } else { 0 },
        prompt_length: word(request.prompt_length.unwrap_or(0)),
        temperature: unless_greedy(request, request.temperature).to_bits(),
        best_count: word(request.log_probs.map_or(0, |(_, best)| best)),
        /// Stop tokens are banned below this length.
        min_length: word(request.min_length()),
        /// The first token that the penalties can see.
        first_penalised: word(request.first_penalised()),
        /// Where the generated tokens start.
        first_generated: word(request.first_generated()),
        /// How many of the last tokens the rules see.
        look_back: word(request.look_back()),
        /// What the table of counts stands for, which a step sets. New settings leave it no use.
        count_stamp: 0,
    }
}

pub(super) fn word(count: usize) -> u32 {
    u32::try_from(count).unwrap_or(u32::MAX)
}

fn flags(request: &Sampling) -> u32 {
    FLAGS.iter().rfold(0, |bits, flag| bits << 1 | u32::from(flag.1(request)))
}

/// The bit of one of `FLAGS`.
pub(crate) fn flag(name: &str) -> u32 {
    1 << FLAGS.iter().position(|(known, _)| *known == name).expect("a test plans every stage")
}

/// Those that the order and the log-probabilities set, for a request with a top-p.
pub(super) fn fixed_flags(request: &Sampling) -> u32 {
    let any = Sampling::new().top_p(0.0);
    let without = flags(&any);
    flags(&Sampling { order: request.order, log_probs: request.log_probs, ..any }) & !without
}

fn unless_greedy(request: &Sampling, temperature: f32) -> f32 {
    if request.temperature == 0.0 { 1.0 } else { temperature }
}

fn scale(request: &Sampling, temperature: f32) -> Scale {
    Scale::new(unless_greedy(request, temperature))
}

const USED_WORDS: usize = Counters::FIELDS.len() + Settings::FIELDS.len() + 1;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub counters: Counters,
    pub settings: Settings,
    /// The ring has no earlier token, though it may have room. Truncating moves it.
    first_held: u32,
    padding: [u32; USED_WORDS.next_multiple_of(4) - USED_WORDS],
}

impl Header {
    pub const WORDS: usize = size_of::<Self>() / 4;
    /// Where a slot's lists start.
    pub const LISTS: usize = Self::WORDS + EXTRA_WORDS;

    /// The header for a validated request, in a slot with a ring of so many tokens.
    pub fn new(request: &Sampling, ring: usize) -> Self {
        let (counters, settings) = (Counters::new(request), Settings::new(request));
        let first_held = if request.history.len() < ring { word(request.dropped) } else { 0 };
        Self { counters, settings, first_held, ..bytemuck::Zeroable::zeroed() }
    }

    /// What new settings replace of a slot whose lists end at `end`, last first.
    pub fn settings_words(end: usize, keeps_seed: bool, keeps_state: bool) -> Vec<Range<usize>> {
        let rest = Self::WORDS + if keeps_state { STATE + 1 } else { 0 }..end;
        let [first, seed, held] = [
            offset_of!(Self, settings),
            offset_of!(Self, settings.seed_low),
            offset_of!(Self, first_held),
        ]
        .map(|bytes| bytes / 4);
        match keeps_seed {
            true => vec![rest, seed + 2..held, first..seed],
            false => vec![rest, first..held],
        }
    }

    /// How far its request has come, given the slot's state and the whole of its ring.
    pub fn progress(&self, extras: &Extras, ring: &[u32]) -> Progress {
        let Self { counters, settings, .. } = self;
        let length = counters.length as usize;
        let held = ring.len().min(length.saturating_sub(self.first_held as usize));
        let seen = settings.window.min(counters.length.saturating_sub(settings.first_penalised));
        let seen = seen.max(settings.look_back.min(counters.length));
        let is_empty = settings.flags & TAG != TAG;
        let ends = [
            (Status::BAD_SETTINGS, is_empty),
            (Status::STOPPED, counters.stopped != 0),
            (Status::MAX_TOKENS, counters.length >= settings.max_length),
            (Status::HISTORY_FULL, seen as usize > held),
        ];
        Progress {
            position: counters.position,
            history: (length - held..length).map(|index| ring[index % ring.len()]).collect(),
            dropped: length - held,
            generated: length.saturating_sub(settings.first_generated as usize),
            stopped_at: counters.stopped.checked_sub(1),
            ended: ends.into_iter().find_map(|(status, holds)| holds.then_some(status)),
            seed: u64::from(settings.seed_high) << 32 | u64::from(settings.seed_low),
            fork_stream: None,
            state: extras.started_state().filter(|_| !is_empty),
            state_is_mean: extras.has_adaptive_p() && !is_empty,
        }
    }

    /// For a test that writes over a slot: the place of a word, as `SLOT_TOP_K`, or a constant.
    #[cfg(any(test, feature = "cli"))]
    pub fn constant(name: &str) -> u32 {
        let found = places().chain(constants()).find(|(known, _)| known == name);
        found.expect("the tests name only constants that exist").1
    }
}

/// The names of the header's words, in order.
pub(super) fn fields() -> impl Iterator<Item = &'static str> {
    Counters::FIELDS.iter().chain(Settings::FIELDS).copied().chain(["first_held"])
}

#[cfg(any(test, feature = "cli"))]
pub(super) fn places() -> impl Iterator<Item = (String, u32)> {
    let all = fields().map(|field| format!("SLOT_{}", field.to_uppercase())).zip(0..);
    all.filter(|(name, _)| constants().all(|(shared, _)| shared != *name))
}

/// What kernels read and check a header by.
pub(super) fn constants() -> impl Iterator<Item = (String, u32)> {
    let flags = (0..).zip(FLAGS).map(|(bit, (name, _))| (format!("FLAG_{name}"), 1 << bit));
    let others = [
        ("ALL_FLAGS", (1 << FLAGS.len()) - 1),
        ("SLOT_TAG", TAG),
        ("LONGEST_HISTORY", LONGEST_HISTORY),
        ("RECOUNT_STEP", RECOUNT_STEP as u32),
        ("LONGEST_COUNTED", LONGEST_COUNTED as u32),
        ("SLOT_COUNT_STAMP", offset_of!(Header, settings.count_stamp) as u32 / 4),
        ("SLOT_SEED_LOW", offset_of!(Header, settings.seed_low) as u32 / 4),
        ("SLOT_STREAM", offset_of!(Header, settings.stream) as u32 / 4),
        ("COUNTED_TILES", COUNTED_TILES as u32),
        ("SLOT_HEADER_QUADS", Header::WORDS as u32 / 4),
        ("SLOT_LIST_QUADS", Header::LISTS as u32 / 4),
        ("MIN_SCALE_SHIFT", Scale::new(f32::from_bits(1)).shift),
        ("MAX_SCALE_SHIFT", Scale::new(f32::MAX).shift),
        ("UNIT_SCALE_MANTISSA", Scale::new(1.0).mantissa),
        ("UNIT_SCALE_SHIFT", Scale::new(1.0).shift),
    ];
    flags.chain(others.map(|(name, value)| (name.to_owned(), value)))
}
