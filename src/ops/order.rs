//! The details of filtering on which engines disagree.

use std::str::FromStr;

use crate::Error;

/// How the stages combine. Start from a preset, and change any of its settings.
///
/// ```
/// use wavepick::Order;
///
/// assert_eq!("vllm".parse(), Ok(Order::TRANSFORMERS.min_p_first(true)));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Order {
    pub(crate) temperature_last: bool,
    pub(crate) min_p_first: bool,
    pub(crate) top_p_of_whole_row: bool,
    pub(crate) drop_crossing_token: bool,
    pub(crate) typical_first: bool,
    pub(crate) scale_first: bool,
}

impl Order {
    /// The default: temperature, top-k, top-p, min-p, typical-p. It parses from `transformers`.
    pub const TRANSFORMERS: Self = Self {
        temperature_last: false,
        min_p_first: false,
        top_p_of_whole_row: false,
        drop_crossing_token: false,
        typical_first: false,
        scale_first: false,
    };
    /// Temperature, min-p, top-k, top-p. It parses from `vllm`.
    pub const VLLM: Self = Self::TRANSFORMERS.min_p_first(true);
    /// Top-k, typical-p, top-p, min-p, temperature. It parses from `llama-cpp`.
    pub const LLAMA_CPP: Self = Self::TRANSFORMERS.temperature_last(true).typical_first(true);
    /// Temperature, then top-k, top-p and min-p, each of the whole row. It parses from `sglang`.
    pub const SGLANG: Self = Self::TRANSFORMERS.top_p_of_whole_row(true).scale_first(true);
    /// Fish Audio's codebook sampler: as llama.cpp, but top-p keeps tokens while their share of
    /// the whole row is at most p. It parses from `fish`.
    pub const FISH: Self = Self::LLAMA_CPP.top_p_of_whole_row(true).drop_crossing_token(true);

    const PRESETS: [(&str, Self); 5] = [
        ("transformers", Self::TRANSFORMERS),
        ("vllm", Self::VLLM),
        ("llama-cpp", Self::LLAMA_CPP),
        ("sglang", Self::SGLANG),
        ("fish", Self::FISH),
    ];

    setters! {
        /// The filters see probabilities at temperature 1, and only the draw sees the temperature.
        pub const fn temperature_last(temperature_last: bool);
        /// Top-p measures against what both min-p and top-k kept, instead of top-k alone.
        pub const fn min_p_first(min_p_first: bool);
        /// Top-p measures against the whole row, whatever the other filters kept.
        pub const fn top_p_of_whole_row(top_p_of_whole_row: bool);
        /// Top-p drops the token that takes the running sum past p, unless it is the best token.
        pub const fn drop_crossing_token(drop_crossing_token: bool);
        /// Typical-p comes before top-p and min-p. It then keeps the fewest tokens that pass its share, where
        /// otherwise it keeps those that reach it, and their ties.
        pub const fn typical_first(typical_first: bool);
        /// The logit scale comes before the soft cap.
        pub const fn scale_first(scale_first: bool);
    }
}

impl FromStr for Order {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        named("order", name, Self::PRESETS)
    }
}

pub(super) fn named<T: Copy, const N: usize>(
    argument: &'static str,
    name: &str,
    presets: [(&str, T); N],
) -> Result<T, Error> {
    let preset = presets.iter().find(|(known, _)| *known == name);
    preset.map(|(_, own)| *own).ok_or_else(|| {
        let names = presets.map(|(known, _)| known).join(", ");
        Error::invalid(argument, format!("{name:?}"), format!("one of {names}"))
    })
}
