//! The output head's dispatch. Its plans take the rows of the weights as rows, and the tokens as
//! columns.

use super::matmul::MatrixProduct;
use super::matvec::Product;
use super::tuning::{MATRIX_TILES, TOKEN_TILES};
use super::{Capabilities, Grid, Plan};
use crate::kernel::KernelId::HeadMatvec;
use crate::{BlockFormat, HeadOptions, Products};

/// A head's kernels, one for each tile of tokens. They all give a token the same bits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tiles {
    Vectors(Product),
    Matrices(MatrixProduct),
}

impl Tiles {
    pub fn new(format: BlockFormat, options: &HeadOptions, device: &Capabilities) -> Self {
        match device.products(options.products) {
            Products::Vectors => Self::Vectors(Product::for_head(format, device)),
            _ => Self::Matrices(MatrixProduct::new(format, options, device)),
        }
    }

    /// The smallest tile that takes a batch in the fewest reads of the weights.
    pub fn for_batch(self, tokens: u32) -> u32 {
        let fitting: Vec<_> = match self {
            Self::Vectors(own) => TOKEN_TILES.into_iter().filter(|&tile| own.fits(tile)).collect(),
            Self::Matrices(own) => {
                MATRIX_TILES.into_iter().filter(|&tile| own.fits(tile)).collect()
            }
        };
        fitting.into_iter().min_by_key(|&tile| tokens.div_ceil(tile)).expect("a test plans each")
    }

    /// Those that serve every batch up to `most_tokens`, in order.
    pub fn up_to(self, most_tokens: u32) -> Vec<u32> {
        // Every tile serves some batch of up to its own size.
        let batches = 1..=most_tokens.min(MATRIX_TILES[MATRIX_TILES.len() - 1]);
        let mut tiles = Vec::from_iter(batches.map(|tokens| self.for_batch(tokens)));
        tiles.sort_unstable();
        tiles.dedup();
        tiles
    }

    pub fn plan(self, tile: u32) -> Plan {
        let (kernel, rows) = match self {
            Self::Vectors(own) => (own.kernel(HeadMatvec, tile), own.rows()),
            Self::Matrices(own) => (own.kernel(tile), own.rows(tile)),
        };
        Plan { steps: vec![kernel.on(Grid::Blocks { columns: tile, rows })], ..Plan::default() }
    }
}
