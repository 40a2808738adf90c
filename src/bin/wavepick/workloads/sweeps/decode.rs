//! vLLM's decode matrix: the top-k that picks a context's tokens for sparse attention.

use super::{Pattern, Point, Sweep};
use crate::conformance::settings::Sequences;
use crate::workloads::selection::{KEPT_BLOCKS, top_k_options};

const K: usize = 512;
const CONTEXTS: [usize; 3] = [10_000, 100_000, 1_000_000];
const COMPRESSIONS: [u32; 2] = [1, 2];
const SEQUENCES: [usize; 4] = [1, 4, 16, 64];
const TOKENS: [u32; 4] = [1, 2, 4, 6];

pub(super) fn sweeps() -> Vec<Sweep> {
    let mut sweeps = Vec::new();
    for context in CONTEXTS {
        for compression in COMPRESSIONS {
            sweeps.push(sweep(context, compression, "dense", Pattern::Random));
            sweeps.push(sweep(context, compression, "masked", Pattern::Masked(KEPT_BLOCKS)));
        }
    }
    sweeps
}

fn sweep(context: usize, compression: u32, density: &str, pattern: Pattern) -> Sweep {
    let mut points = Vec::new();
    for (sequences, tokens) in SEQUENCES.into_iter().flat_map(|count| TOKENS.map(|t| (count, t))) {
        let batch = format!("sequences={sequences}/tokens={tokens}");
        points.extend([("warm", false), ("flushed", true)].map(|(cache, is_flushed)| Point {
            name: format!("context={context}/compression={compression}/{batch}/{density}-{cache}"),
            rows: sequences * tokens as usize,
            k: K,
            options: top_k_options(K),
            length: Some((context as i32, Sequences { rows_each: tokens, compression })),
            is_flushed,
        }));
    }
    Sweep { pattern, columns: context / compression as usize, points }
}
