//! Other engines' default settings.

use std::str::FromStr;

use super::order::named;
use crate::{Error, Order, Sampling};

/// The settings that an engine samples with until it is told otherwise. The rest are as in [`Sampling::new`].
///
/// ```
/// use wavepick::{Preset, Sampling};
///
/// let request = Sampling::from(Preset::LLAMA_CPP).xtc_probability(0.5);
/// assert_eq!("llama-cpp".parse(), Ok(Preset::LLAMA_CPP));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Preset {
    /// [`Sampling::temperature`]
    pub temperature: f32,
    /// [`Sampling::top_k`]
    pub top_k: usize,
    /// [`Sampling::top_p`]
    pub top_p: f32,
    /// [`Sampling::min_p`]
    pub min_p: f32,
    /// [`Sampling::order`]
    pub order: Order,
    /// [`Sampling::penalty_window`] and [`Sampling::dry_window`]
    pub window: usize,
}

impl Preset {
    /// It parses from `llama-cpp`.
    pub const LLAMA_CPP: Self = Self {
        temperature: 0.8,
        top_k: 40,
        top_p: 0.95,
        min_p: 0.05,
        order: Order::LLAMA_CPP,
        window: 64,
    };
    /// Those of `generate` with `do_sample`. It parses from `transformers`.
    pub const TRANSFORMERS: Self = Self {
        temperature: 1.0,
        top_k: 50,
        top_p: 1.0,
        min_p: 0.0,
        order: Order::TRANSFORMERS,
        window: usize::MAX,
    };
}

impl FromStr for Preset {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        named(
            "preset",
            name,
            [("llama-cpp", Self::LLAMA_CPP), ("transformers", Self::TRANSFORMERS)],
        )
    }
}

impl From<Preset> for Sampling {
    fn from(Preset { temperature, top_k, top_p, min_p, order, window }: Preset) -> Self {
        let filtered = Self::new().temperature(temperature).top_k(top_k).top_p(top_p).min_p(min_p);
        filtered.order(order).penalty_window(window).dry_window(window)
    }
}
