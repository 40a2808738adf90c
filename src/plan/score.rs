//! The two dispatches that score named tokens.

use super::tiling::Tiling;
use super::tuning::STREAM_THREADS;
use super::{Grid, Plan, Scratch};
use crate::kernel::{Constant::*, Kernel, KernelId::*};
use crate::{Scoring, Shape};

pub(crate) fn plan(largest: &Shape, options: &Scoring) -> Plan {
    let tiling = Tiling::FOR_SCORING;
    let finish = Kernel::new(ScoreFinish, STREAM_THREADS).with(TILE_VALUES, tiling.values());
    let kernels = [(tiling.kernel(ScoreReduce), tiling.grid()), (finish, Grid::Fixed(1))];
    let steps = kernels.map(|(own, grid)| own.with(TRANSFORMS_HERE, options.transforms()).on(grid));
    // A tile leaves its sum of exponentials, and how many of its tokens are ahead of each named one.
    let partials = tiling.count(largest) * (2 + options.tokens as u32);
    Plan { steps: steps.into(), scratch: Scratch { partials, ..Scratch::default() } }
}
