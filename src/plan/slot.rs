//! A request's state in device memory. The layout is private, and never stored.
//!
//! A slot is its progress, settings, stop tokens, bias and ring of history, in that order. The
//! device advances only the first and the last, so new settings are one write between them.
//! Settings hold what the host derived from them, so that no kernel has to.

use std::mem::offset_of;

use crate::exact::mass::{min_p_reach, top_p_fraction};
use crate::exact::score::Scale;
use crate::{LogProbs, Progress, Sampling, Status};

/// In the flags' spare bits, so that zeroed or stray memory is no valid slot.
const TAG: u32 = 0x5107_0000;

#[derive(Clone, Copy)]
enum Flag {
    Greedy = 1,
    TopP = 2,
    MinPFirst = 4,
    WholeRow = 8,
    DropsCrossing = 16,
    Adjusts = 32,
    Reports = 64,
    ReportsRaw = 128,
    ReportsFinal = 256,
}

/// What a chained step changes, beside the history.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Counters {
    pub position: u32,
    /// How many tokens the history has had. Token `i` lies at `i % capacity` of the ring.
    length: u32,
    /// The stop token plus one, or 0.
    stopped: u32,
}

/// Kernels load four words at a time, so those of the optional stages come last.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Settings {
    /// The request ends at this length.
    max_length: u32,
    flags: u32,
    top_k: u32,
    top_p: u32,
    min_p_reach: u32,
    scale_mantissa: u32,
    scale_shift: u32,
    filter_mantissa: u32,
    filter_shift: u32,
    seed_low: u32,
    seed_high: u32,
    stream: u32,
    stop_count: u32,
    repetition: f32,
    frequency: f32,
    presence: f32,
    bias_count: u32,
    window: u32,
    prompt_length: u32,
    temperature: f32,
    best_count: u32,
    /// Stop tokens are banned below this length.
    min_length: u32,
    /// Past this length, the penalties would need a token that the ring has dropped.
    full_length: u32,
    /// For the host alone: where the generated tokens start, and the first that the ring was given.
    first_generated: u32,
    first_held: u32,
}

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub counters: Counters,
    pub settings: Settings,
}

impl Header {
    pub const WORDS: usize = size_of::<Self>() / 4;

    /// The header for a validated request, in a slot with a ring of so many tokens.
    pub(super) fn new(request: &Sampling, ring: usize) -> Self {
        let greedy = request.temperature == 0.0;
        let unless_greedy = |temperature| if greedy { 1.0 } else { temperature };
        let scale = Scale::new(unless_greedy(request.temperature));
        let filter_scale = Scale::new(unless_greedy(request.filter_temperature()));
        let top_p = top_p_fraction(request.top_p);
        let (order, kind) = (request.order, request.log_probs.map(|(kind, _)| kind));
        let flags = [
            (Flag::Greedy, greedy),
            (Flag::TopP, top_p.is_some()),
            (Flag::MinPFirst, order.min_p_first && !order.top_p_of_whole_row),
            (Flag::WholeRow, order.top_p_of_whole_row && top_p.is_some()),
            (Flag::DropsCrossing, order.drop_crossing_token),
            (Flag::Adjusts, request.adjusts()),
            (Flag::Reports, kind.is_some()),
            (Flag::ReportsRaw, kind == Some(LogProbs::Raw)),
            (Flag::ReportsFinal, kind == Some(LogProbs::Final)),
        ];
        let word = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let seed = request.current_seed();
        let outgrows_ring = request.penalised_of(usize::MAX) > ring;
        let full_length = if outgrows_ring { request.first_penalised() + ring } else { usize::MAX };
        let settings = Settings {
            max_length: word(request.max_length()),
            flags: flags.iter().fold(TAG, |all, &(flag, set)| all | (flag as u32 * u32::from(set))),
            scale_mantissa: scale.mantissa,
            scale_shift: scale.shift,
            filter_mantissa: filter_scale.mantissa,
            filter_shift: filter_scale.shift,
            top_k: if request.top_k == 0 { u32::MAX } else { word(request.top_k) },
            top_p: top_p.unwrap_or(0),
            min_p_reach: min_p_reach(request.min_p),
            seed_low: seed as u32,
            seed_high: (seed >> 32) as u32,
            stream: request.stream,
            temperature: unless_greedy(request.temperature),
            repetition: request.repetition_penalty,
            frequency: request.frequency_penalty,
            presence: request.presence_penalty,
            window: if request.has_penalties() { word(request.penalty_window) } else { 0 },
            prompt_length: word(request.prompt_length.unwrap_or(0)),
            bias_count: word(request.bias.len()),
            stop_count: word(request.stop_tokens.len()),
            best_count: word(request.log_probs.map_or(0, |(_, best)| best)),
            min_length: word(request.min_length()),
            full_length: word(full_length),
            first_generated: word(request.first_generated()),
            first_held: word(request.dropped),
        };
        let counters = Counters {
            position: request.next_position(),
            length: word(request.length()),
            stopped: request.stop_token().map_or(0, |token| token.saturating_add(1)),
        };
        Self { counters, settings }
    }

    /// How far its request has come, given the whole of the slot's ring.
    pub(super) fn progress(&self, ring: &[u32]) -> Progress {
        let Self { counters, settings } = self;
        let length = counters.length as usize;
        let held = ring.len().min(length.saturating_sub(settings.first_held as usize));
        let ends = [
            (Status::BAD_SETTINGS, settings.flags & TAG != TAG),
            (Status::STOPPED, counters.stopped != 0),
            (Status::MAX_TOKENS, counters.length >= settings.max_length),
            (Status::HISTORY_FULL, counters.length > settings.full_length),
        ];
        Progress {
            position: counters.position,
            history: (length - held..length).map(|index| ring[index % ring.len()]).collect(),
            dropped: length - held,
            generated: length.saturating_sub(settings.first_generated as usize),
            stopped_at: counters.stopped.checked_sub(1),
            ended: ends.into_iter().find_map(|(status, holds)| holds.then_some(status)),
            seed: u64::from(settings.seed_high) << 32 | u64::from(settings.seed_low),
        }
    }

    /// The layout, as the constants that kernels read a slot by.
    pub fn constants() -> Vec<(&'static str, u32)> {
        macro_rules! words {
            ($($name:literal $part:ident.$field:ident)*) => {
                [$((concat!("SLOT_", $name), offset_of!(Self, $part.$field) as u32 / 4)),*]
            };
        }
        let places = words! {
            "POSITION" counters.position "LENGTH" counters.length "STOPPED" counters.stopped
            "FLAGS" settings.flags
            "SCALE_MANTISSA" settings.scale_mantissa "SCALE_SHIFT" settings.scale_shift
            "FILTER_MANTISSA" settings.filter_mantissa "FILTER_SHIFT" settings.filter_shift
            "TOP_K" settings.top_k "TOP_P" settings.top_p "MIN_P_REACH" settings.min_p_reach
            "SEED_LOW" settings.seed_low "SEED_HIGH" settings.seed_high "STREAM" settings.stream
            "TEMPERATURE" settings.temperature "REPETITION" settings.repetition
            "FREQUENCY" settings.frequency "PRESENCE" settings.presence
            "WINDOW" settings.window "PROMPT_LENGTH" settings.prompt_length
            "BIAS_COUNT" settings.bias_count "STOP_COUNT" settings.stop_count
            "BEST_COUNT" settings.best_count "MIN_LENGTH" settings.min_length
            "MAX_LENGTH" settings.max_length "FULL_LENGTH" settings.full_length
        };
        let others = [
            ("SLOT_HEADER_QUADS", Self::WORDS as u32 / 4),
            ("SLOT_TAG", TAG),
            ("FLAG_GREEDY", Flag::Greedy as u32),
            ("FLAG_TOP_P", Flag::TopP as u32),
            ("FLAG_MIN_P_FIRST", Flag::MinPFirst as u32),
            ("FLAG_WHOLE_ROW", Flag::WholeRow as u32),
            ("FLAG_DROPS_CROSSING", Flag::DropsCrossing as u32),
            ("FLAG_ADJUSTS", Flag::Adjusts as u32),
            ("FLAG_REPORTS", Flag::Reports as u32),
            ("FLAG_REPORTS_RAW", Flag::ReportsRaw as u32),
            ("FLAG_REPORTS_FINAL", Flag::ReportsFinal as u32),
            ("ALL_FLAGS", 2 * Flag::ReportsFinal as u32 - 1),
            ("MIN_SCALE_SHIFT", Scale::new(f32::from_bits(1)).shift),
            ("MAX_SCALE_SHIFT", Scale::new(f32::MAX).shift),
            ("UNIT_SCALE_MANTISSA", Scale::new(1.0).mantissa),
            ("UNIT_SCALE_SHIFT", Scale::new(1.0).shift),
        ];
        [&places[..], &others[..]].concat()
    }

    /// One of [`constants`](Self::constants), for a test that writes over a slot.
    #[cfg(any(test, feature = "cli"))]
    pub fn constant(name: &str) -> u32 {
        let found = Self::constants().into_iter().find(|(known, _)| *known == name);
        found.expect("the tests name only constants that exist").1
    }
}
