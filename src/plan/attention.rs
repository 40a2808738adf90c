//! Ring attention's dispatches. Its plans take the queries as rows, and the width as columns.

use super::matvec::LogicalWarps;
use super::tuning::{MATVEC_THREADS, MOST_STRIPES};
use super::{Grid, Plan, Scratch};
use crate::AttentionShape;
use crate::kernel::{Constant::*, KernelId::*};

pub(crate) fn plan(largest: &AttentionShape) -> Plan {
    let count = largest.most_count() as u32;
    let (score, mix) = (LogicalWarps::FOR_SCORES, LogicalWarps::FOR_MIXING);
    let stripes = count.div_ceil(score.values()).min(MOST_STRIPES);
    let score_grid = Grid::Stripes { stripes, rows: score.tile };
    let mix_grid = Grid::Blocks { columns: mix.values(), rows: mix.tile };
    let steps = vec![
        score.kernel(AttentionScore, 0).with(STRIPES, stripes).on(score_grid),
        mix.kernel(AttentionMix, MATVEC_THREADS)
            .with(READERS, MATVEC_THREADS / mix.tile)
            .on(mix_grid),
    ];
    Plan { steps, scratch: Scratch { partials: count, ..Scratch::default() } }
}
