//! The output head's dispatch. Its plans take the rows of the weights as rows, and the tokens as
//! columns.

use super::matvec::Product;
use super::{Capabilities, Grid, Plan};
use crate::BlockFormat;
use crate::kernel::KernelId::HeadMatvec;

/// The token tiles that serve every batch up to `most_tokens`, in order.
pub(crate) fn tiles(format: BlockFormat, most_tokens: usize, device: &Capabilities) -> Vec<u32> {
    let product = Product::for_head(format, device);
    let mut tiles: Vec<_> = (1..=most_tokens as u32).map(|tokens| product.tile(tokens)).collect();
    tiles.sort_unstable();
    tiles.dedup();
    tiles
}

pub(crate) fn plan(format: BlockFormat, tile: u32, device: &Capabilities) -> Plan {
    let product = Product::for_head(format, device);
    let grid = Grid::Blocks { columns: tile, rows: product.rows() };
    Plan { steps: vec![product.kernel(HeadMatvec, tile).on(grid)], ..Plan::default() }
}
