//! The sampler's settings, their validation, and its result.

use std::fmt;

use crate::Shape;
use crate::error::{Error, Result, at_most};

/// Keeps a row's total mass under 2⁶¹.
const MAX_COLUMNS: u64 = 1 << 20;

pub(crate) fn validate_shape(shape: &Shape) -> Result<()> {
    at_most("columns", shape.columns as u64, MAX_COLUMNS, "the longest row to sample from")?;
    shape.validate()
}

/// One request's sampling settings, and what its random numbers depend on.
///
/// The default draws from the whole row at temperature 1, with seed, stream and position 0.
/// Filters see the temperature and apply in the order top-k, top-p, min-p.
///
/// ```
/// let request = wavepick::Sampling::new().temperature(0.8).top_k(50).top_p(0.9).seed(7);
/// assert!(request.validate().is_ok());
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sampling {
    pub(crate) temperature: f32,
    pub(crate) top_k: usize,
    pub(crate) top_p: f32,
    pub(crate) min_p: f32,
    pub(crate) seed: u64,
    pub(crate) stream: u32,
    pub(crate) position: u32,
}

impl Default for Sampling {
    fn default() -> Self {
        Self::new()
    }
}

impl Sampling {
    /// The default settings.
    pub fn new() -> Self {
        Self { temperature: 1.0, top_k: 0, top_p: 1.0, min_p: 0.0, seed: 0, stream: 0, position: 0 }
    }

    /// Finite and not negative. 0 is greedy.
    #[must_use]
    pub fn temperature(self, temperature: f32) -> Self {
        Self { temperature, ..self }
    }

    /// Keeps exactly the best `top_k` tokens, even through a tie. 0 is off.
    #[must_use]
    pub fn top_k(self, top_k: usize) -> Self {
        Self { top_k, ..self }
    }

    /// Keeps the fewest best tokens that hold this share of what top-k kept. 1 is off.
    #[must_use]
    pub fn top_p(self, top_p: f32) -> Self {
        Self { top_p, ..self }
    }

    /// Keeps tokens at least `min_p` times as probable as the best. 0 is off.
    #[must_use]
    pub fn min_p(self, min_p: f32) -> Self {
        Self { min_p, ..self }
    }

    /// The seed. With the stream and the position, it decides every token's noise.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Separates draws that share a seed and a position, such as several choices or codebooks.
    #[must_use]
    pub fn stream(self, stream: u32) -> Self {
        Self { stream, ..self }
    }

    /// The step counter. Advance it for each token: one position always has the same noise.
    #[must_use]
    pub fn position(self, position: u32) -> Self {
        Self { position, ..self }
    }

    /// Checks the settings, as every call that takes them does.
    pub fn validate(&self) -> Result<()> {
        if !(self.temperature.is_finite() && self.temperature >= 0.0) {
            return Err(Error::invalid("temperature", self.temperature, "finite and at least 0"));
        }
        for (argument, share) in [("top_p", self.top_p), ("min_p", self.min_p)] {
            if !(0.0..=1.0).contains(&share) {
                return Err(Error::invalid(argument, share, "from 0 to 1"));
            }
        }
        Ok(())
    }
}

/// A set of flags that says what was unusual about a row. It prints as `ok`, or as their names.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Status(pub(crate) u32);

impl Status {
    /// No flag is set.
    pub const OK: Self = Self(0);
    /// The row held a NaN. It was sampled without it.
    pub const HAD_NAN: Self = Self(1);
    /// The row had no value above −inf, so there is no token.
    pub const NOTHING_KEPT: Self = Self(2);
    /// The row's slot was never written or holds garbage, so there is no token.
    pub const BAD_SETTINGS: Self = Self(4);
    /// The row needs more than the sampler was prepared for, so there is no token.
    pub const BROKEN_PROMISE: Self = Self(8);

    pub(crate) const NAMES: [(Self, &str); 4] = [
        (Self::HAD_NAN, "had_nan"),
        (Self::NOTHING_KEPT, "nothing_kept"),
        (Self::BAD_SETTINGS, "bad_settings"),
        (Self::BROKEN_PROMISE, "broken_promise"),
    ];

    /// The status that a word of the result buffer stands for.
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The flags as they lie in the result buffer.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// Whether every flag of `flags` is set.
    pub const fn contains(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }
}

impl std::ops::BitOr for Status {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let set = Self::NAMES.iter().filter(|(flag, _)| self.contains(*flag));
        let mut names: Vec<_> = set.map(|(_, name)| *name).collect();
        if names.len() < self.0.count_ones() as usize {
            names.push("unknown");
        }
        formatter.pad(&if names.is_empty() { "ok".into() } else { names.join(",") })
    }
}

impl fmt::Debug for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Status({self})")
    }
}

/// What the sampler gave for one row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Draw {
    /// The token, or `None` with a status that says why.
    pub token: Option<u32>,
    /// What was unusual about the row.
    pub status: Status,
    /// How many tokens passed the filters. A [`Picker`](crate::Picker) always counts them; a
    /// prepared sampler does on request.
    pub kept: Option<u32>,
}

/// What a prepared sampler can do. The default takes any temperature, top-k, top-p and min-p.
///
/// Settings live on the device, so the host cannot see which stages a batch needs. A promise
/// leaves stages out. It never changes a token: a row that breaks it gets
/// [`Status::BROKEN_PROMISE`]. Greedy rows keep every promise.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SamplerOptions {
    pub(crate) promise: Promise,
    pub(crate) count_kept: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Promise {
    #[default]
    Nothing,
    TopK(usize),
    NoFilters,
}

impl SamplerOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Promises that top-k leaves at most `most` tokens in every row. Up to 256 is faster.
    #[must_use]
    pub fn promise_top_k(self, most: usize) -> Self {
        Self { promise: Promise::TopK(most), ..self }
    }

    /// Promises that top-k, top-p and min-p are off in every row. It replaces a top-k promise.
    #[must_use]
    pub fn promise_no_filters(self) -> Self {
        Self { promise: Promise::NoFilters, ..self }
    }

    /// Also writes how many tokens each row kept.
    #[must_use]
    pub fn count_kept(self, count_kept: bool) -> Self {
        Self { count_kept, ..self }
    }

    /// Checks the options, as preparing a sampler does.
    pub fn validate(&self) -> Result<()> {
        if self.promise == Promise::TopK(0) {
            return Err(Error::invalid("promise_top_k", 0, "at least 1"));
        }
        Ok(())
    }
}
