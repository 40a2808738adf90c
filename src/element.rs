//! The float types that logits come in, and the integer keys that rank them.

use half::{bf16, f16};

/// The type of the logits in a device buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ElementType {
    /// IEEE single precision.
    F32,
    /// IEEE half precision.
    F16,
    /// The high half of an `f32`.
    Bf16,
}

/// A float type that logits come in: [`f32`], [`f16`](struct@f16) or [`bf16`].
pub trait Element: sealed::Bits + std::fmt::Debug + Into<f32> + Send + Sync {
    /// This type, as a value.
    const TYPE: ElementType;
}

mod sealed {
    pub trait Bits: bytemuck::Pod {
        fn to_word(self) -> u32;
        fn from_word(word: u32) -> Self;
    }
}

macro_rules! element {
    ($float:ty, $bits:ty, $name:ident) => {
        impl Element for $float {
            const TYPE: ElementType = ElementType::$name;
        }

        impl sealed::Bits for $float {
            fn to_word(self) -> u32 {
                self.to_bits().into()
            }

            fn from_word(word: u32) -> Self {
                Self::from_bits(word as $bits)
            }
        }
    };
}

element!(f32, u32, F32);
element!(f16, u16, F16);
element!(bf16, u16, Bf16);

/// Every NaN's key. Only padding, at 0, ranks lower.
const KEY_NAN: u32 = 1;

impl ElementType {
    /// The size of one value in bytes.
    pub const fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
        }
    }

    pub(crate) const fn sign_bit(self) -> u32 {
        1 << (8 * self.bytes() - 1)
    }

    pub(crate) const fn infinity_bits(self) -> u32 {
        match self {
            Self::F32 => 0x7F80_0000,
            Self::F16 => 0x7C00,
            Self::Bf16 => 0x7F80,
        }
    }

    /// An integer that is larger for a value that ranks earlier. Both zeros get one key.
    pub(crate) fn key(self, bits: u32, smallest: bool) -> u32 {
        let sign = self.sign_bit();
        let magnitude = bits & (sign - 1);
        if magnitude > self.infinity_bits() {
            KEY_NAN
        } else if (bits >= sign) != smallest {
            sign - magnitude
        } else {
            sign + magnitude
        }
    }

    /// The bits of the infinity that ranks last, which spare value slots hold.
    pub(crate) fn worst_bits(self, smallest: bool) -> u32 {
        self.infinity_bits() | if smallest { 0 } else { self.sign_bit() }
    }
}
