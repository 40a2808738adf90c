//! The output head's options, and its validation.

use std::fmt;
use std::str::FromStr;

use super::order::named;
use crate::error::{Error, Result, at_most};
use crate::shape::MAX_ROWS;
use crate::{ElementType, WeightShape};

/// How an output head multiplies. With each, a token's logits have the same bits in any batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Products {
    /// In f32, on any device. It is the fastest for up to about a dozen tokens.
    #[default]
    Vectors,
    /// By matrix instructions, within the same tolerance. It suits large batches, as it takes one
    /// token as long as 32.
    Matrices,
    /// By matrix instructions, with weights and hidden states rounded to the 11 bits of an f16. It is
    /// the fastest for large batches, and has a wider tolerance.
    RoundedMatrices,
}

impl Products {
    const fn name(self) -> &'static str {
        match self {
            Self::Vectors => "vectors",
            Self::Matrices => "matrices",
            Self::RoundedMatrices => "rounded_matrices",
        }
    }
}

impl fmt::Display for Products {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// From `vectors`, `matrices` or `rounded_matrices`.
impl FromStr for Products {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Vectors, Self::Matrices, Self::RoundedMatrices];
        named("products", name, all.map(|own| (own.name(), own)))
    }
}

/// What an output head takes, and how it multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeadOptions {
    pub(crate) hidden: ElementType,
    pub(crate) products: Products,
}

impl HeadOptions {
    /// Hidden states in f32, and [`Products::Vectors`].
    pub const fn new() -> Self {
        Self { hidden: ElementType::F32, products: Products::Vectors }
    }

    setters! {
        /// The type of the hidden states in a device's buffer. A slice has its own.
        pub const fn hidden(hidden: ElementType);
        /// A device with no matrix instructions takes vectors, which meet every tolerance. The head's
        /// own `products` says which it got.
        pub const fn products(products: Products);
    }
}

impl Default for HeadOptions {
    fn default() -> Self {
        Self::new()
    }
}

pub(crate) fn validate_tokens(tokens: usize) -> Result<()> {
    at_most("tokens", tokens as u64, MAX_ROWS, "the most in a batch")
}

/// For a slice of so many hidden values.
pub(crate) fn validate_hidden(weights: &WeightShape, values: usize) -> Result<()> {
    if !values.is_multiple_of(weights.width) {
        let value = format!("a list of {values}");
        return Err(Error::invalid("hidden", value, format!("whole rows of {}", weights.width)));
    }
    validate_tokens(values / weights.width)
}
