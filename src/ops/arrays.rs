//! Requests as an engine keeps them: an array for each setting.

use super::rules::{RULE_LISTS, validate_list};
use super::setting::Kind;
use crate::error::{Error, Result, holds, reserve};
use crate::{NONE, Sampling, Setting, Shape};

/// The type of an [`Array`]'s numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NumberType {
    /// `f32`
    F32,
    /// `i32`
    I32,
    /// `i64`
    I64,
}

impl NumberType {
    /// The size of one.
    pub fn bytes(self) -> usize {
        if self == Self::I64 { 8 } else { 4 }
    }
}

/// One setting of many requests, in `List`: a range of a device's buffer, or bytes on the host.
///
/// Row `r` of the logits uses row `r` of its shape. Unless it is mapped, a shape of one row serves them all.
#[derive(Clone, Copy, Debug)]
pub struct Array<List> {
    pub(crate) list: List,
    pub(crate) number: NumberType,
    pub(crate) shape: Shape,
    pub(crate) is_mapped: bool,
}

impl<List> Array<List> {
    /// `shape` has one column, unless the setting [is a list](Setting::is_list).
    pub fn new(list: List, number: NumberType, shape: Shape) -> Self {
        Self { list, number, shape, is_mapped: false }
    }

    /// A row of logits uses the row that [`Setting::IndexMap`] names for it.
    #[must_use]
    pub fn mapped(self, is_mapped: bool) -> Self {
        Self { is_mapped, ..self }
    }

    /// From one row's numbers to the next's.
    pub(crate) fn stride(&self) -> usize {
        if self.shape.rows == 1 { 0 } else { self.shape.stride }
    }
}

macro_rules! from_slices {
    ($($Number:ty => $number:ident),*) => {$(
        /// A number for each row.
        impl<'a> From<&'a [$Number]> for Array<&'a [u8]> {
            fn from(numbers: &'a [$Number]) -> Self {
                Self::new(bytemuck::cast_slice(numbers), NumberType::$number, Shape::new(numbers.len(), 1))
            }
        }
    )*};
}

from_slices!(f32 => F32, i32 => I32, i64 => I64);

/// A batch's requests with no slots: the settings that all share, and arrays of those that differ.
///
/// A device reads the arrays when the work runs, and changes none of them. A row whose numbers are
/// not valid gets [`Status::BAD_SETTINGS`](crate::Status::BAD_SETTINGS) there, and is an error on the host.
///
/// ```
/// use wavepick::{Logits, Picker, Sampling, Setting, SettingArrays, Shape};
///
/// let arrays = SettingArrays::new(Sampling::new().top_k(2))
///     .with(Setting::Temperature, [0.0, 0.8_f32][..].into())
///     .with(Setting::Seed, [7, -7_i64][..].into());
/// let logits = Logits::new(&[0.5, 3.0, 2.0_f32], Shape::new(2, 3).with_stride(0));
/// assert_eq!(Picker::cpu().sample(logits, &arrays.requests(2)?)?[0].token, Some(1));
/// # Ok::<(), wavepick::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SettingArrays<List> {
    pub(crate) shared: Sampling,
    /// In `Setting`'s order.
    pub(crate) arrays: Vec<(Setting, Array<List>)>,
    one_stream: bool,
}

impl<List> SettingArrays<List> {
    /// `shared` has every setting that gets no array. It has no lists.
    pub fn new(shared: Sampling) -> Self {
        Self { shared, arrays: Vec::new(), one_stream: false }
    }

    /// Gives a setting an array, in place of any that it had.
    #[must_use]
    pub fn with(mut self, setting: Setting, array: Array<List>) -> Self {
        match self.arrays.binary_search_by_key(&setting, |(own, _)| *own) {
            Ok(place) => self.arrays[place].1 = array,
            Err(place) => self.arrays.insert(place, (setting, array)),
        }
        self
    }

    /// With one seed for all rows and no array of streams, a row adds its number to the shared stream,
    /// so that they are independent. This gives them all that one stream instead.
    #[must_use]
    pub fn one_stream(self, one_stream: bool) -> Self {
        Self { one_stream, ..self }
    }

    pub(crate) fn get(&self, setting: Setting) -> Option<&Array<List>> {
        self.arrays.iter().find(|(own, _)| *own == setting).map(|(_, array)| array)
    }

    /// Whether a row adds its number to the shared stream.
    pub(crate) fn has_stream_per_row(&self) -> bool {
        let shares_seed =
            self.get(Setting::Seed).is_none_or(|seeds| !seeds.is_mapped && seeds.shape.rows == 1);
        shares_seed && !self.one_stream && self.get(Setting::Stream).is_none()
    }

    /// The rows that every mapped array has.
    pub(crate) fn mapped_rows(&self) -> usize {
        let mapped = self.arrays.iter().filter(|(_, array)| array.is_mapped);
        mapped.map(|(_, array)| array.shape.rows).min().unwrap_or(0)
    }

    pub(crate) fn width(&self, setting: Setting) -> usize {
        self.get(setting).map_or(0, |array| array.shape.columns)
    }

    /// Checks all but the numbers themselves.
    pub(crate) fn validate(&self, rows: usize, bytes: impl Fn(&List) -> u64) -> Result<()> {
        use Setting::*;
        let shared = &self.shared;
        shared.validate()?;
        let lists = [shared.length(), shared.bias.len(), shared.stop_tokens.len()];
        let lists = ["history", "bias", "stop_tokens"].into_iter().zip(lists);
        let rule_lists = RULE_LISTS.map(|list| (list.name(), shared.list(list).len()));
        if let Some((name, _)) = lists.chain(rule_lists).find(|&(_, length)| length > 0) {
            return Err(Error::invalid(name, "among the shared settings", "an array"));
        }
        for (setting, array) in &self.arrays {
            array.validate(*setting, rows, bytes(&array.list))?;
            let needs = match setting {
                HistoryLength => Some(History),
                BiasTokens => Some(BiasAmounts),
                BiasAmounts => Some(BiasTokens),
                _ => None,
            };
            let mut needed = needs.into_iter().chain(array.is_mapped.then_some(IndexMap));
            if let Some(other) = needed.find(|&other| self.get(other).is_none()) {
                let requirement = format!("passed, as {} needs it", setting.name());
                return Err(Error::invalid(other.name(), "missing", requirement));
            }
        }
        if self.get(IndexMap).is_some() && rows > 0 && self.mapped_rows() == 0 {
            let requirement = "left out, unless some arrays are mapped and have a row";
            return Err(Error::invalid("index_map", "passed", requirement));
        }
        let (tokens, amounts) = (self.width(BiasTokens), self.width(BiasAmounts));
        if tokens != amounts {
            let requirement = format!("{tokens} wide, as bias_tokens is");
            return Err(Error::invalid("bias_amounts", format!("{amounts} wide"), requirement));
        }
        RULE_LISTS.iter().try_for_each(|&list| validate_list(list, self.width(list)))?;
        Sampling::validate_lengths(self.width(History), tokens, self.width(StopTokens))
    }
}

impl<List> Array<List> {
    fn validate(&self, setting: Setting, rows: usize, bytes: u64) -> Result<()> {
        let (name, Self { number, shape, is_mapped, .. }) = (setting.name(), self);
        if (*number == NumberType::F32) != setting.is_float() {
            let requirement = if setting.is_float() { "F32" } else { "I32 or I64" };
            return Err(Error::invalid(name, format!("{number:?}"), requirement));
        }
        if shape.columns != 1 && !setting.is_list() {
            return Err(Error::invalid(name, format!("{} wide", shape.columns), "1 wide"));
        }
        let is_map = setting == Setting::IndexMap;
        if is_map && (*is_mapped || (shape.rows > 1 && shape.stride != 1)) {
            return Err(Error::invalid(name, "mapped or has gaps", "one entry after another"));
        }
        if is_map || (!is_mapped && shape.rows != 1) {
            holds(name, shape.rows as u64, rows as u64, "rows")?;
        }
        holds(name, bytes / number.bytes() as u64, shape.extent(), "numbers")
    }
}

impl<'a> Array<&'a [u8]> {
    /// A row's integers, or its floats' bits.
    fn row(&self, row: usize) -> impl ExactSizeIterator<Item = i64> + use<'a> {
        let size = self.number.bytes();
        let first = || self.shape.offset + row * self.stride();
        let bytes = match self.shape.columns {
            0 => &[],
            columns => &self.list[first() * size..][..columns * size],
        };
        bytes.chunks(size).map(|bytes| match bytes.len() {
            8 => bytemuck::pod_read_unaligned(bytes),
            _ => bytemuck::pod_read_unaligned::<i32>(bytes).into(),
        })
    }
}

impl SettingArrays<&[u8]> {
    /// The requests of so many rows, for a [`Picker`](crate::Picker). An error names its row.
    pub fn requests(&self, rows: usize) -> Result<Vec<Sampling>> {
        self.validate(rows, |list| list.len() as u64)?;
        let mut requests = reserve("requests", rows)?;
        for row in 0..rows {
            let request = self.request(row, requests.last());
            requests.push(request.map_err(|error| match error {
                Error::Invalid { argument, value, requirement } => {
                    Error::invalid(argument, format!("{value} for row {row}"), requirement)
                }
                other => other,
            })?);
        }
        Ok(requests)
    }

    fn request(&self, row: usize, earlier: Option<&Sampling>) -> Result<Sampling> {
        use Setting::*;
        let entry = self.get(IndexMap).and_then(|map| map.row(row).next());
        let count = self.mapped_rows();
        if let Some(entry) = entry.filter(|&entry| entry as u64 >= count as u64) {
            return Err(Error::invalid("index_map", entry, format!("from 0 to below {count}")));
        }
        let numbers = |setting| {
            let array = self.get(setting)?;
            Some(array.row(entry.filter(|_| array.is_mapped).map_or(row, |entry| entry as usize)))
        };
        let list = |setting| numbers(setting).into_iter().flatten();
        let tokens = |setting| list(setting).map(|token| u32::try_from(token).unwrap_or(NONE));
        let float = |bits: i64| f32::from_bits(bits as u32);

        let mut request = self.shared.clone();
        if self.has_stream_per_row() {
            request.stream = request.stream.wrapping_add(row as u32);
        }
        let mut length = self.width(History);
        for &(setting, _) in
            self.arrays.iter().filter(|(own, _)| !own.is_list() && *own != IndexMap)
        {
            let number = list(setting).next().unwrap_or_default();
            let least = if setting.kind() == Kind::Count { 0 } else { i64::MIN };
            let count = u32::try_from(number.max(least)).unwrap_or(u32::MAX) as usize;
            if let Some(place) = setting.extra() {
                let word = if setting.is_float() { number as u32 } else { count as u32 };
                request.extras.words_mut()[place] = word;
                continue;
            }
            request = match setting {
                Temperature => request.temperature(float(number)),
                TopP => request.top_p(float(number)),
                MinP => request.min_p(float(number)),
                RepetitionPenalty => request.repetition_penalty(float(number)),
                FrequencyPenalty => request.frequency_penalty(float(number)),
                PresencePenalty => request.presence_penalty(float(number)),
                TopK => request.top_k(count),
                PenaltyWindow => request.penalty_window(count),
                MaxTokens => request.max_tokens(count),
                MinTokens => request.min_tokens(count),
                PromptLength => request.prompt_length(count),
                Stream => request.stream(number as u32),
                Position => request.position(number as u32),
                Seed => request.seed(number as u64),
                _ if count > length => {
                    let requirement = format!("from 0 to the history's width of {length}");
                    return Err(Error::invalid("history_length", number, requirement));
                }
                _ => {
                    length = count;
                    request
                }
            };
        }
        let bias = tokens(BiasTokens).zip(list(BiasAmounts).map(float));
        let is_shared = self.get(History).is_some_and(|history| history.stride() == 0);
        request = match earlier.filter(|earlier| is_shared && earlier.length() == length) {
            Some(earlier) => {
                Sampling { history: earlier.history.clone(), given_length: length, ..request }
            }
            None => request.history(&Vec::from_iter(tokens(History).take(length))),
        };
        request = request
            .bias(&Vec::from_iter(bias.filter(|&(token, _)| token != NONE)))
            .stop_tokens(&Vec::from_iter(tokens(StopTokens).filter(|&token| token != NONE)));
        for list in RULE_LISTS {
            request = request.with_list(list, tokens(list).collect());
        }
        request.validate().map(|()| request)
    }
}
