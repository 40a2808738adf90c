//! How the streaming kernels cut a row into tiles.

use super::tuning::{LARGER_TILES_FROM, LONGEST_DIRECT_ROW, MAX_OCTETS, SHORT_ROW, STREAM_THREADS};
use super::{Capabilities, Grid};
use crate::kernel::{Constant::*, Kernel, KernelId};
use crate::{SamplerOptions, Shape};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    threads: u32,
    octets: u32,
}

impl Tiling {
    pub const LARGEST: Self = Self { threads: STREAM_THREADS, octets: MAX_OCTETS };

    /// Its exponentials take longer than its loads.
    pub const FOR_SCORING: Self = Self { threads: STREAM_THREADS, octets: 2 };

    pub const SMALLEST: Self = Self { threads: STREAM_THREADS, octets: 1 };

    /// Small tiles spread a small input over the device. Large ones keep more loads in flight.
    pub fn spread(shape: &Shape) -> Self {
        let values = shape.rows as u64 * shape.columns as u64;
        let doublings = LARGER_TILES_FROM.iter().filter(|&&from| values >= from).count();
        Self { threads: STREAM_THREADS, octets: 1 << doublings }
    }

    /// Bias and penalties take a word of workgroup memory for each token of a tile. Larger tiles
    /// read the history less often, but lose more than that in occupancy. On a short row, a large
    /// tile would waste scratch. The extra samplers keep to one size too, so as to have few variants.
    pub fn for_sampler(shape: &Shape, options: &SamplerOptions) -> Self {
        let is_staged = options.adjusts() || options.extra_samplers;
        let is_short = shape.columns as u32 <= LONGEST_DIRECT_ROW;
        if is_staged || is_short { Self::SMALLEST } else { Self::spread(shape) }
    }

    /// One tile for a short row, so that it takes one dispatch.
    pub fn for_reduction(shape: &Shape, device: &Capabilities) -> Self {
        let octets = (shape.columns as u32).div_ceil(8).next_power_of_two();
        if shape.columns as u32 > SHORT_ROW {
            return Self::spread(shape);
        }
        let threads = octets.clamp(device.smallest_workgroup(), STREAM_THREADS);
        Self { threads, octets: octets.div_ceil(threads) }
    }

    pub fn values(self) -> u32 {
        8 * self.octets * self.threads
    }

    pub fn count(self, shape: &Shape) -> u32 {
        (shape.columns as u32).div_ceil(self.values())
    }

    pub fn grid(self) -> Grid {
        Grid::Tiles(self.values())
    }

    pub fn kernel(self, id: KernelId) -> Kernel {
        Kernel::new(id, self.threads).with(OCTETS, self.octets)
    }

    /// A kernel in which one workgroup merges a row's tiles.
    pub fn finisher(self, id: KernelId, shape: &Shape, device: &Capabilities) -> Kernel {
        let threads = self.count(shape).next_power_of_two();
        Kernel::new(id, threads.clamp(device.smallest_workgroup(), STREAM_THREADS))
            .with(TILE_VALUES, self.values())
    }
}
