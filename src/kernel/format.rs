//! How a kernel is told the format of its weights.

use super::{Constant::*, Kernel};
use crate::BlockFormat::{self, *};

/// The value of `FORMAT`, in which 0 is no weights.
pub(super) fn number(format: BlockFormat) -> u32 {
    format as u32 + 1
}

/// The groups of weights, each with a scale of its own, that a packed word has a part of.
pub(crate) fn groups(format: BlockFormat) -> u32 {
    match format {
        Q4K | Q5K | Q6K | Q4_0 => 2,
        Q8_0 | F16 | Bf16 => 1,
    }
}

impl Kernel {
    /// For lanes that take so many packed words at a time.
    pub fn with_format(self, format: BlockFormat, words: u32) -> Self {
        self.with(FORMAT, number(format))
            .with(WORDS, words)
            .with(WORD_QUADS, words / 4)
            .with(GROUPS, groups(format))
    }

    fn is_in(&self, formats: &[BlockFormat]) -> bool {
        formats.iter().any(|&format| self.value(FORMAT) == number(format))
    }

    pub(super) fn has_unaligned_blocks(&self) -> bool {
        BlockFormat::ALL.iter().any(|&format| self.is_in(&[format]) && format.alignment() < 16)
    }

    /// WGSL's directives cannot compare `FORMAT`, so they test these.
    pub(super) fn format_switches(&self) -> [(&'static str, u32); 8] {
        [
            ("HAS_MINIMA", self.is_in(&[Q4K, Q5K])),
            ("IS_Q5_K", self.is_in(&[Q5K])),
            ("IS_Q6_K", self.is_in(&[Q6K])),
            ("IS_Q8_0", self.is_in(&[Q8_0])),
            ("IS_Q4_0", self.is_in(&[Q4_0])),
            ("FLOAT_WEIGHTS", self.is_in(&[F16, Bf16])),
            ("F16_WEIGHTS", self.is_in(&[F16])),
            ("UNALIGNED_BLOCKS", self.has_unaligned_blocks()),
        ]
        .map(|(name, is_on)| (name, is_on.into()))
    }
}
