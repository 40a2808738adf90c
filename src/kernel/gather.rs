//! What the host tells `sample/gather`, in its params.
//!
//! A record has a word for each `Setting` up to the seed, which has two. A setting such as `top_k`
//! lies at `SETTING_TOP_K`. Each launch reads up to six arrays, and has a byte to describe each.
//!
//! `sample/gather_extras` comes first, with the same params. It writes a slot's extras a page at a time, each of
//! as many words as a record.

use std::mem::offset_of;

use super::constant::named;
use super::{Params, Role, extras, slot};
use crate::ops::rules::RULE_LISTS;
use crate::{Array, NumberType, Sampling, Setting, SettingArrays};

pub(crate) const ARRAYS: [Role; 6] =
    [Role::Array0, Role::Array1, Role::Array2, Role::Array3, Role::Array4, Role::Array5];
/// It follows each slot, and takes the settings from one launch to the next.
pub(crate) const RECORD_WORDS: usize = Setting::Seed as usize + 2;
pub(crate) const PAGES: usize = extras::EXTRA_WORDS / RECORD_WORDS;
/// Sorting one of these lists takes a thread a step for each entry, and each that it places.
pub(crate) const LONGEST_SORTED_LIST: usize = 1024;

/// An array's byte is its setting and these, or all ones where the launch has none.
const ARRAY_IS_WIDE: u32 = 0x40;
const ARRAY_IS_MAPPED: u32 = 0x80;

/// The switches start with the slot's flags, as far as no array can change them.
const BEST_COUNT_SHIFT: u32 = 16;
const TEMPERATURE_IS_LAST: u32 = 1 << 25;
const HAS_POSITION: u32 = 1 << 26;
const HAS_PROMPT_LENGTH: u32 = 1 << 27;
const STREAM_PER_ROW: u32 = 1 << 28;
const MAP_IS_WIDE: u32 = 1 << 29;
const IS_FIRST_LAUNCH: u32 = 1 << 30;
const IS_LAST_LAUNCH: u32 = 1 << 31;

pub(super) fn constants() -> impl Iterator<Item = (String, u32)> {
    // Of the extras, kernels need only those at which another kind starts.
    let starts = [Setting::State, Setting::DryWindow, Setting::DryBreakers];
    let read =
        Setting::ALL.iter().filter(move |&own| *own < Setting::IndexMap || starts.contains(own));
    let settings = read.map(|&own| (format!("SETTING_{}", own.name().to_uppercase()), own as u32));
    settings.chain(
        named![RECORD_WORDS ARRAY_IS_WIDE ARRAY_IS_MAPPED BEST_COUNT_SHIFT TEMPERATURE_IS_LAST
        HAS_POSITION HAS_PROMPT_LENGTH STREAM_PER_ROW MAP_IS_WIDE IS_FIRST_LAUNCH IS_LAST_LAUNCH],
    )
}

/// The page of the extras that an array belongs to. The rules' lists go with the last.
pub(crate) fn page_of(setting: Setting) -> Option<usize> {
    let list = RULE_LISTS.contains(&setting).then_some(PAGES - 1);
    setting.extra().map(|place| place / RECORD_WORDS).or(list)
}

/// The slot's flags for the extras that any row may have on.
pub(crate) fn extra_flags<List>(all: &SettingArrays<List>) -> u32 {
    use Setting::*;
    let Sampling { extras, .. } = &all.shared;
    let shared = [
        (LogitScale, extras.transforms()),
        (GuidanceScale, extras.is_guided()),
        (DryMultiplier, all.shared.has_rules()),
        (MinKeep, all.shared.is_ranged() || extras.min_keep > 1),
    ];
    let arrays = all.arrays.iter().map(|(setting, array)| (*setting, array.shape.columns > 0));
    let flags_of = |(setting, _)| match setting {
        _ if page_of(setting).is_none() => 0,
        LogitScale | SoftCap => slot::flag("TRANSFORMS"),
        GuidanceScale => slot::flag("TRANSFORMS") | slot::flag("GUIDED"),
        DryMultiplier | DryBase | DryWindow | DryAllowedLength | NoRepeatNgram => {
            slot::flag("RULES")
        }
        _ if setting.is_list() => slot::flag("RULES"),
        _ => slot::flag("RANGED"),
    };
    shared.into_iter().chain(arrays).filter(|own| own.1).map(flags_of).fold(0, |a, b| a | b)
}

/// What a call's launches for the record share, or those for a page of the extras.
pub(crate) fn shared<List>(all: &SettingArrays<List>, page: Option<usize>) -> Params {
    let has = |setting| all.get(setting).is_some();
    let shared = &all.shared;
    let switches = [
        (TEMPERATURE_IS_LAST, shared.order.temperature_last),
        (HAS_POSITION, has(Setting::Position) || shared.position.is_some()),
        (HAS_PROMPT_LENGTH, has(Setting::PromptLength) || shared.prompt_length.is_some()),
        (STREAM_PER_ROW, all.has_stream_per_row()),
        (MAP_IS_WIDE, all.get(Setting::IndexMap).is_some_and(|map| map.number == NumberType::I64)),
    ];
    let best = shared.log_probs.map_or(0, |(_, best)| best as u32) << BEST_COUNT_SHIFT;
    let mut params = Params {
        switches: slot::fixed_flags(shared) | extra_flags(all) | best | set_of(switches),
        round: page.unwrap_or(0) as u32,
        mapped_rows: slot::word(all.mapped_rows()),
        ..Params::default()
    };
    let words = &mut words_at(&mut params, offset_of!(Params, shared_0))[..RECORD_WORDS];
    match page {
        Some(page) => {
            let extras = extras::words(shared, |list| all.width(list));
            words.copy_from_slice(&extras[page * RECORD_WORDS..][..RECORD_WORDS]);
        }
        None => words.copy_from_slice(&record(shared, all.width(Setting::History))),
    }
    params
}

/// Adds a launch's own arrays. `place` says where a role's buffer starts.
pub(crate) fn launch<List>(
    mut params: Params,
    arrays: &[(Setting, Array<List>)],
    [is_first, is_last]: [bool; 2],
    place: impl Fn(Role) -> u32,
) -> Params {
    let mut bytes = [u8::MAX; 8];
    for (input, (setting, array)) in arrays.iter().enumerate() {
        let is_wide = array.number == NumberType::I64;
        let flags = set_of([(ARRAY_IS_WIDE, is_wide), (ARRAY_IS_MAPPED, array.is_mapped)]);
        bytes[input] = *setting as u8 | flags as u8;
        let stride = (array.stride() as u32).wrapping_shl(is_wide.into());
        words_at(&mut params, offset_of!(Params, stride_0))[input] = stride;
        words_at(&mut params, offset_of!(Params, array_0_at))[input] = place(ARRAYS[input]);
    }
    [params.first_arrays, params.last_arrays] = bytemuck::cast(bytes);
    params.switches |= set_of([(IS_FIRST_LAUNCH, is_first), (IS_LAST_LAUNCH, is_last)]);
    Params { index_map_at: place(Role::IndexMap), ..params }
}

fn set_of<const N: usize>(flags: [(u32, bool); N]) -> u32 {
    flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| flag).sum()
}

fn words_at(params: &mut Params, byte: usize) -> &mut [u32] {
    &mut bytemuck::cast_slice_mut(std::slice::from_mut(params))[byte / 4..]
}

fn record(shared: &Sampling, history_length: usize) -> [u32; RECORD_WORDS] {
    let (word, seed) = (slot::word, shared.current_seed());
    std::array::from_fn(|place| match Setting::ALL[place] {
        Setting::Temperature => shared.temperature.to_bits(),
        Setting::TopP => shared.top_p.to_bits(),
        Setting::MinP => shared.min_p.to_bits(),
        Setting::RepetitionPenalty => shared.repetition_penalty.to_bits(),
        Setting::FrequencyPenalty => shared.frequency_penalty.to_bits(),
        Setting::PresencePenalty => shared.presence_penalty.to_bits(),
        Setting::TopK => word(shared.top_k),
        Setting::PenaltyWindow => word(shared.penalty_window),
        Setting::MaxTokens => word(shared.max_tokens),
        Setting::HistoryLength => word(history_length),
        Setting::MinTokens => word(shared.min_tokens),
        Setting::PromptLength => word(shared.prompt_length.unwrap_or(0)),
        Setting::Stream => shared.stream,
        Setting::Position => shared.position.unwrap_or(0),
        Setting::Seed => seed as u32,
        _ => (seed >> 32) as u32,
    })
}

const _: () =
    assert!(offset_of!(Params, shared_15) - offset_of!(Params, shared_0) == 4 * (RECORD_WORDS - 1));
