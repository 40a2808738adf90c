//! How the float kernels' workgroups are divided into logical warps.

use super::Capabilities;
use super::tuning::{
    ATTENTION_TILE, MARKOV_SHARING, MATVEC_THREADS, MIX_LANES, MOST_UNROLLED_PRODUCTS, SCORE_LANES,
    Sharing, head_sharing,
};
use crate::BlockFormat::{self, Q8_0};
use crate::kernel::{Constant::*, Kernel, KernelId, format::groups};

/// A workgroup of logical warps, each of which shares four sums for each of `tile` tokens.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LogicalWarps {
    pub lanes: u32,
    pub tile: u32,
}

impl LogicalWarps {
    pub const FOR_SCORES: Self = Self { lanes: SCORE_LANES, tile: ATTENTION_TILE };
    pub const FOR_MIXING: Self = Self { lanes: MIX_LANES, tile: ATTENTION_TILE };

    /// The sums that the workgroup makes for each token.
    pub fn values(self) -> u32 {
        4 * MATVEC_THREADS / self.lanes
    }

    /// The quads of workgroup memory, for the warps' totals and for what is staged before them.
    fn staged(self, inputs: u32) -> u32 {
        inputs.max(self.tile * MATVEC_THREADS / self.lanes * (self.lanes / 2 + 1))
    }

    pub fn kernel(self, id: KernelId, staged_inputs: u32) -> Kernel {
        Kernel::new(id, MATVEC_THREADS)
            .with(WARP_LANES, self.lanes)
            .with(HALF_WARP, self.lanes / 2)
            .with(TOKEN_TILE, self.tile)
            .with(STAGED, self.staged(staged_inputs))
    }
}

/// How a workgroup multiplies weights and a few vectors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Product {
    format: BlockFormat,
    /// The lanes that share a row.
    pub lanes: u32,
    /// The packed words that a lane takes at a time, which ggml calls the vec-dot ratio.
    pub words: u32,
    device: Capabilities,
}

impl Product {
    pub fn for_head(format: BlockFormat, device: &Capabilities) -> Self {
        Self::new(format, head_sharing(format), device)
    }

    pub fn for_markov(device: &Capabilities) -> Self {
        Self::new(Q8_0, MARKOV_SHARING, device)
    }

    fn new(format: BlockFormat, sharing: Sharing, device: &Capabilities) -> Self {
        let Sharing { lanes, words_on_rdna, words_elsewhere } = sharing;
        // The native kernels are compiled with RDNA's words alone.
        let words =
            if device.is_rdna || device.is_native { words_on_rdna } else { words_elsewhere };
        Self { format, lanes, words, device: *device }
    }

    /// The rows of weights that a workgroup takes.
    pub fn rows(self) -> u32 {
        self.warps(1).values()
    }

    pub fn fits(self, tile: u32) -> bool {
        let group_sums = 4 * self.groups() * tile * self.lanes;
        let bytes = 16 * self.warps(tile).staged(self.staged_inputs(tile)) + group_sums;
        // With a tile of one, every token runs the very same instructions, whatever the compiler made.
        bytes <= self.device.workgroup_bytes && (tile == 1 || !self.device.regroups_floats)
    }

    fn warps(self, tile: u32) -> LogicalWarps {
        LogicalWarps { lanes: self.lanes, tile }
    }

    fn groups(self) -> u32 {
        groups(self.format)
    }

    fn staged_inputs(self, tile: u32) -> u32 {
        tile * self.lanes * (self.groups() * self.words + 1)
    }

    pub fn kernel(self, id: KernelId, tile: u32) -> Kernel {
        let quads = tile * self.groups() * self.words;
        self.warps(tile)
            .kernel(id, self.staged_inputs(tile))
            .with_format(self.format, self.words)
            .with(FETCHES, (quads * self.lanes).div_ceil(MATVEC_THREADS))
            .with(SUM_TURNS, (tile * self.groups() * self.lanes).div_ceil(MATVEC_THREADS))
            .with(LOOPS_OVER_GROUPS, self.groups() > 1 && 4 * quads > MOST_UNROLLED_PRODUCTS)
    }
}
