//! How a workgroup multiplies weights and tokens by matrix instructions.

use super::Capabilities;
use super::tuning::{MATVEC_THREADS, NATIVE_MATRIX_TILE, matrix_words, most_matrix_sums};
use crate::kernel::{Constant::*, Kernel, KernelId::HeadMatmul};
use crate::{BlockFormat, ElementType, HeadOptions, Products};

#[derive(Clone, Copy, Debug)]
pub(crate) struct MatrixProduct {
    format: BlockFormat,
    is_rounded: bool,
    weight_planes: u32,
    hidden_planes: u32,
    device: Capabilities,
}

impl MatrixProduct {
    pub fn new(format: BlockFormat, options: &HeadOptions, device: &Capabilities) -> Self {
        let is_rounded = options.products == Products::RoundedMatrices;
        let planes = |is_narrow: bool| if is_narrow || is_rounded { 1 } else { 2 };
        Self {
            format,
            is_rounded,
            weight_planes: planes(matches!(format, BlockFormat::F16 | BlockFormat::Bf16)),
            hidden_planes: planes(options.hidden != ElementType::F32),
            device: *device,
        }
    }

    /// The rows of weights that a workgroup takes, which are as many as its threads.
    pub fn rows(self, tile: u32) -> u32 {
        MATVEC_THREADS.max(2 * tile)
    }

    pub fn fits(self, tile: u32) -> bool {
        if self.device.is_native {
            return tile == NATIVE_MATRIX_TILE;
        }
        // As `Staged` in `matvec/stage`, and the kernel's two words.
        let token_quads = 8 / self.weight_planes * self.hidden_planes + 2;
        let bytes = (32 + 80) * self.rows(tile) + 8 * token_quads * tile + 32;
        // Without rounding each sum is held twice.
        let sums = if self.is_rounded { tile } else { 2 * tile };
        sums <= most_matrix_sums(self.device.is_rdna) && bytes <= self.device.workgroup_bytes
    }

    pub fn kernel(self, tile: u32) -> Kernel {
        let (threads, words) = (self.rows(tile), matrix_words(self.format));
        Kernel::new(HeadMatmul, threads)
            .with_format(self.format, words)
            .with(TOKEN_TILE, tile)
            .with(ROUNDED, self.is_rounded)
            .with(WEIGHT_PLANES, self.weight_planes)
            .with(HIDDEN_PLANES, self.hidden_planes)
            .with(SLICE_MATRICES, 2 / self.weight_planes)
            .with(TOKEN_MATRICES, tile / 16)
            .with(ROWS_EACH, 8 / words)
            .with(UNITS_EACH, self.device.max_lanes / 32)
            .with(FETCHES, 4 * tile / threads)
    }
}
