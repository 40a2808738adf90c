//! Weights: their block formats, and the shape of a matrix of them.

use std::fmt;
use std::str::FromStr;

use super::order::named;
use crate::Shape;
use crate::error::{Error, Result, at_most, holds};

/// The widest row of weights, and the widest attention head.
pub(crate) const MAX_WIDTH: u64 = 1 << 16;

/// One of GGUF's formats for a block of weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlockFormat {
    /// `Q4_K`: 256 weights in 144 bytes.
    Q4K,
    /// `Q5_K`: 256 weights in 176 bytes.
    Q5K,
    /// `Q6_K`: 256 weights in 210 bytes.
    Q6K,
    /// `Q8_0`: 32 weights in 34 bytes.
    Q8_0,
    /// `Q4_0`: 32 weights in 18 bytes.
    Q4_0,
    /// `F16`. A block is eight weights, in 16 bytes.
    F16,
    /// `BF16`, with the same block.
    Bf16,
}

impl BlockFormat {
    pub(crate) const ALL: [Self; 7] =
        [Self::Q4K, Self::Q5K, Self::Q6K, Self::Q8_0, Self::Q4_0, Self::F16, Self::Bf16];

    const fn name(self) -> &'static str {
        match self {
            Self::Q4K => "Q4_K",
            Self::Q5K => "Q5_K",
            Self::Q6K => "Q6_K",
            Self::Q8_0 => "Q8_0",
            Self::Q4_0 => "Q4_0",
            Self::F16 => "F16",
            Self::Bf16 => "BF16",
        }
    }

    /// The weights in one block.
    pub const fn block_weights(self) -> usize {
        match self {
            Self::Q4K | Self::Q5K | Self::Q6K => 256,
            Self::Q8_0 | Self::Q4_0 => 32,
            Self::F16 | Self::Bf16 => 8,
        }
    }

    /// The size of one block in bytes.
    pub const fn block_bytes(self) -> usize {
        match self {
            Self::Q4K => 144,
            Self::Q5K => 176,
            Self::Q6K => 210,
            Self::Q8_0 => 34,
            Self::Q4_0 => 18,
            Self::F16 | Self::Bf16 => 16,
        }
    }

    /// On a device, weights start at a multiple of so many bytes, which kernels read at a time.
    pub const fn alignment(self) -> usize {
        if self.block_bytes().is_multiple_of(16) { 16 } else { 2 }
    }
}

/// The name that GGUF has for it.
impl fmt::Display for BlockFormat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// From that name, in either case.
impl FromStr for BlockFormat {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        named("format", &name.to_uppercase(), Self::ALL.map(|format| (format.name(), format)))
    }
}

/// A matrix of weights as a GGUF file holds it: a row of blocks for each token of the
/// vocabulary, with no padding.
///
/// ```
/// use wavepick::{BlockFormat, WeightShape};
///
/// // GGUF lists this tensor's dimensions as [4096, 129280].
/// let shape = WeightShape::new(BlockFormat::Q4K, 129_280, 4096);
/// assert_eq!(shape.row_bytes(), 16 * 144);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WeightShape {
    /// The format of its blocks.
    pub format: BlockFormat,
    /// The number of rows.
    pub rows: usize,
    /// The weights in a row.
    pub width: usize,
}

impl WeightShape {
    /// `rows` rows of `width` weights. The width must be a multiple of the format's block.
    pub const fn new(format: BlockFormat, rows: usize, width: usize) -> Self {
        Self { format, rows, width }
    }

    /// The size of one row in bytes.
    pub const fn row_bytes(&self) -> usize {
        (self.width / self.format.block_weights()).saturating_mul(self.format.block_bytes())
    }

    /// The size of the matrix in bytes.
    pub const fn bytes(&self) -> u64 {
        (self.rows as u64).saturating_mul(self.row_bytes() as u64)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let Self { format, rows, width } = *self;
        let block = format.block_weights();
        if width == 0 || !width.is_multiple_of(block) {
            let requirement = format!("a positive multiple of {block}, the block of {format}");
            return Err(Error::invalid("width", width, requirement));
        }
        at_most("width", width as u64, MAX_WIDTH, "the widest row of weights")?;
        if rows == 0 {
            return Err(Error::invalid("rows", rows, "at least 1"));
        }
        Shape::new(rows, 0).validate()
    }

    /// Refuses a size that is this matrix's in another format, as it is or in whole words.
    pub(crate) fn check_not_another_format(
        &self,
        argument: &'static str,
        bytes: u64,
    ) -> Result<()> {
        let fills =
            |shape: &Self| [shape.bytes(), shape.bytes().saturating_add(3) & !3].contains(&bytes);
        let others = (BlockFormat::ALL.into_iter())
            .filter(|format| self.width.is_multiple_of(format.block_weights()))
            .filter(|&format| fills(&Self { format, ..*self }));
        let names = Vec::from_iter(others.map(|format| format.to_string()));
        if names.is_empty() || fills(self) {
            return Ok(());
        }
        Err(self.wrong_size(argument, format!("{bytes} bytes, its size in {}", names.join(" or "))))
    }

    /// The matrix, from bytes that hold no more than it and the padding that GGUF puts after it.
    pub(crate) fn take<'a>(&self, argument: &'static str, bytes: &'a [u8]) -> Result<&'a [u8]> {
        const ALIGNMENT: u64 = 32;
        let size = bytes.len() as u64;
        self.check_not_another_format(argument, size)?;
        holds(argument, size, self.bytes(), "bytes")?;
        if size > self.bytes().next_multiple_of(ALIGNMENT) {
            return Err(self.wrong_size(argument, format!("{size} bytes")));
        }
        Ok(&bytes[..self.bytes() as usize])
    }

    fn wrong_size(&self, argument: &'static str, size: String) -> Error {
        let Self { format, rows, width } = self;
        Error::invalid(argument, size, format!("{} for {rows} × {width} in {format}", self.bytes()))
    }
}
