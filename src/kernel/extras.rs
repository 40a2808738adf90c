//! The words of a slot that follow its header: the extras as they were given, and what their stages need
//! beside those. A kernel reads one only for a request whose flags say so.
//!
//! An extra such as `typical_p` lies at `EXTRA_TYPICAL_P`.

use super::constant::named;
use super::slot::word;
use crate::ops::extras::Valid::{self, *};
use crate::ops::rules::{LONGEST_MATCH, RULE_LISTS};
use crate::ops::setting::Extras;
use crate::{Order, Sampling, Setting};

pub(crate) const EXTRA_WORDS: usize = 32;
/// A step changes this one, so it comes first, where new settings can leave it.
pub(crate) const STATE: usize = std::mem::offset_of!(Extras, state) / 4;
/// The order's switches.
const EXTRA_ORDER: usize = Extras::TABLE.len();
/// A quad with the length of each of the rules' lists.
const EXTRA_LISTS: usize = (EXTRA_ORDER + 1).next_multiple_of(4);
const _: () = assert!(STATE == 0 && EXTRA_LISTS + RULE_LISTS.len() <= EXTRA_WORDS);

const ORDER_TEMPERATURE_LAST: u32 = 1;
const ORDER_TYPICAL_FIRST: u32 = 2;
const ORDER_SCALE_FIRST: u32 = 4;

macro_rules! bits_of {
    ($($extra:ident)*) => { 0 $(| 1 << (std::mem::offset_of!(Extras, $extra) / 4))* };
}

/// A bit for each extra that makes a request ranged when it is above 0.
const RANGED_ABOVE_ZERO: u32 =
    bits_of!(top_n_sigma xtc_probability epsilon_cutoff eta_cutoff dynatemp_range mirostat);

pub(crate) fn words(
    request: &Sampling,
    length_of: impl Fn(Setting) -> usize,
) -> [u32; EXTRA_WORDS] {
    let Order { temperature_last, typical_first, scale_first, .. } = request.order;
    let mut words = [0; EXTRA_WORDS];
    words[..EXTRA_ORDER].copy_from_slice(request.extras.words());
    words[EXTRA_ORDER] = u32::from(temperature_last) * ORDER_TEMPERATURE_LAST
        + u32::from(typical_first) * ORDER_TYPICAL_FIRST
        + u32::from(scale_first) * ORDER_SCALE_FIRST;
    words[EXTRA_LISTS..][..RULE_LISTS.len()]
        .copy_from_slice(&RULE_LISTS.map(|list| word(length_of(list))));
    words
}

pub(super) fn constants() -> impl Iterator<Item = (String, u32)> {
    let name =
        |prefix: &str, setting: Setting| format!("{prefix}_{}", setting.name().to_uppercase());
    let places = (0..).zip(Extras::TABLE).map(move |(at, own)| (name("EXTRA", own.0), at));
    let lists = (0..).zip(RULE_LISTS).map(move |(at, list)| (name("LIST", list), at));
    // A bit for each extra that `sample/gather` holds to that.
    let masks = [
        ("FINITE", &[Finite, NotNegative, Positive, UpToOne, Share][..]),
        ("NOT_NEGATIVE", &[NotNegative, Positive, Share]),
        ("NOT_ZERO", &[Positive]),
        ("UP_TO_ONE", &[UpToOne, Share]),
    ]
    .map(|(name, kinds): (_, &[Valid])| {
        let bits = Extras::TABLE
            .iter()
            .rfold(0, |bits, own| bits << 1 | u32::from(kinds.contains(&own.1)));
        (format!("EXTRAS_{name}"), bits)
    });
    places
        .chain(lists)
        .chain(masks)
        .chain(named![RANGED_ABOVE_ZERO EXTRA_ORDER EXTRA_LISTS LONGEST_MATCH
        ORDER_TEMPERATURE_LAST ORDER_TYPICAL_FIRST ORDER_SCALE_FIRST])
}
