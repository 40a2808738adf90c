//! The Markov draft's dispatches. Its plans take the whole chain as one row, and the vocabulary as
//! columns.

use super::teams::Product;
use super::tuning::STREAM_THREADS;
use super::{Capabilities, Grid, Kernel, Plan, Scratch, Step};
use crate::WeightShape;

/// The dispatches of a chain, which are the first ones of any longer chain.
pub(crate) fn dispatches(steps: usize) -> usize {
    2 * steps + 1
}

pub(crate) fn plan(weights: &WeightShape, most_steps: usize, device: &Capabilities) -> Plan {
    let product = Product::for_markov(device);
    let pick = Kernel::new("markov_pick", STREAM_THREADS).with("TILE_VALUES", product.rows());
    let score = product.kernel("markov_score", 1).with("F32_KEYS", true);
    let pair = [pick.on(Grid::Fixed(1)), score.on(Grid::Tiles(product.rows()))];
    let steps = (0..).flat_map(|round| pair.clone().map(|step| Step { round, ..step }));
    let list = 4 * (weights.rows as u32).div_ceil(product.rows());
    Plan {
        steps: steps.take(dispatches(most_steps)).collect(),
        scratch: Scratch { records: weights.width as u32, list, ..Scratch::default() },
    }
}
