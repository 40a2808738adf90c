//! The Markov draft's dispatches. Its plans take the whole chain as one row, and the vocabulary as
//! columns.

use super::matvec::Product;
use super::tuning::STREAM_THREADS;
use super::{Capabilities, Grid, Plan, Scratch, Step};
use crate::WeightShape;
use crate::kernel::{Constant::*, Kernel, KernelId::*};

/// The dispatches of a chain, which are the first ones of any longer chain.
pub(crate) fn dispatches(steps: usize) -> usize {
    2 * steps + 1
}

pub(crate) fn plan(
    weights: &WeightShape,
    most_steps: usize,
    shares_noise: bool,
    device: &Capabilities,
) -> Plan {
    let product = Product::for_markov(device);
    let pick = Kernel::new(MarkovPick, STREAM_THREADS)
        .with(TILE_VALUES, product.rows())
        .with(SHARES_NOISE, shares_noise)
        .with(LOADS_AHEAD, device.is_rdna);
    let score = product.kernel(MarkovScore, 1).with(SHARES_NOISE, shares_noise);
    let pair = [pick.on(Grid::Fixed(1)), score.on(Grid::Tiles(product.rows()))];
    let steps = (0..).flat_map(|round| pair.clone().map(|step| Step { round, ..step }));
    let candidates = 4 * (weights.rows as u32).div_ceil(product.rows());
    Plan {
        steps: steps.take(dispatches(most_steps)).collect(),
        scratch: Scratch { partials: weights.width as u32, candidates, ..Scratch::default() },
    }
}
