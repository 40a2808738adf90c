//! From blocks of weights to f32.

use half::{bf16, f16};

use crate::BlockFormat;

/// Fills `weights` from the blocks of one row.
pub(super) fn dequantise(format: BlockFormat, row: &[u8], weights: &mut [f32]) {
    let blocks = row.chunks_exact(format.block_bytes());
    for (block, weights) in blocks.zip(weights.chunks_exact_mut(format.block_weights())) {
        match format {
            BlockFormat::Q4K => with_minima(&block[..16], &[0; 32], &block[16..], weights),
            BlockFormat::Q5K => with_minima(&block[..16], &block[16..48], &block[48..], weights),
            BlockFormat::Q6K => q6_k(block, weights),
            BlockFormat::Q8_0 => {
                let scale = half_at(block, 0);
                for (weight, &byte) in weights.iter_mut().zip(&block[2..]) {
                    *weight = scale * f32::from(byte as i8);
                }
            }
            BlockFormat::Q4_0 => {
                let scale = half_at(block, 0);
                for (column, weight) in weights.iter_mut().enumerate() {
                    let nibble = block[2 + column % 16] >> (column / 16 * 4) & 15;
                    *weight = scale * f32::from(nibble as i8 - 8);
                }
            }
            BlockFormat::F16 => widen(block, weights, f16::from_le_bytes),
            BlockFormat::Bf16 => widen(block, weights, bf16::from_le_bytes),
        }
    }
}

fn widen<T: Into<f32>>(block: &[u8], weights: &mut [f32], read: impl Fn([u8; 2]) -> T) {
    for (weight, &bytes) in weights.iter_mut().zip(block.as_chunks().0) {
        *weight = read(bytes).into();
    }
}

fn half_at(bytes: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([bytes[at], bytes[at + 1]]).into()
}

/// Q4_K and Q5_K: eight groups of 32, each with a six-bit scale and minimum.
fn with_minima(header: &[u8], fifth_bits: &[u8], nibbles: &[u8], weights: &mut [f32]) {
    let (scale_unit, minimum_unit, packed) = (half_at(header, 0), half_at(header, 2), &header[4..]);
    for (group, weights) in weights.chunks_exact_mut(32).enumerate() {
        let (scale, minimum) = match group {
            ..4 => (packed[group] & 63, packed[group + 4] & 63),
            _ => (
                packed[group + 4] & 15 | packed[group - 4] >> 6 << 4,
                packed[group + 4] >> 4 | packed[group] >> 6 << 4,
            ),
        };
        let (scale, minimum) = (scale_unit * f32::from(scale), minimum_unit * f32::from(minimum));
        let bytes = nibbles[32 * (group / 2)..].iter().zip(fifth_bits);
        for (weight, (low, high)) in weights.iter_mut().zip(bytes) {
            let value = low >> (4 * (group % 2)) & 15 | (high >> group & 1) << 4;
            *weight = scale * f32::from(value) - minimum;
        }
    }
}

/// Sixteen groups of 16, each with a signed scale. Each half of the block is packed by itself.
fn q6_k(block: &[u8], weights: &mut [f32]) {
    let unit = half_at(block, 208);
    for (group, weights) in weights.chunks_exact_mut(16).enumerate() {
        let scale = unit * f32::from(block[192 + group] as i8);
        let (half, quarter) = (group / 8, group / 2 % 4);
        let nibbles = &block[64 * half + 16 * (group % 4)..];
        let pairs = &block[128 + 32 * half + 16 * (group % 2)..];
        for (weight, (low, high)) in weights.iter_mut().zip(nibbles.iter().zip(pairs)) {
            let value = low >> (4 * (quarter / 2)) & 15 | (high >> (2 * quarter) & 3) << 4;
            *weight = scale * f32::from(value as i8 - 32);
        }
    }
}
