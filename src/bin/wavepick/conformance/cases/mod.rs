//! The list itself. Cases are made as they are needed, so few inputs are in memory at once.

mod adaptive;
mod adjustments;
mod all_extras;
mod arrays;
mod attention;
mod chains;
mod distribution;
mod drafts;
mod edits;
mod extras_kit;
mod filters;
mod head;
mod lengths;
mod log_probs;
mod long_histories;
mod maps;
mod markov;
mod orders;
mod pages;
mod races;
mod random;
mod real;
mod rejection;
mod rules;
mod sample_faults;
mod sample_kit;
mod sample_paths;
mod scoring;
mod serving;
mod shard_faults;
mod shards;
mod sizes;
mod top_k_faults;
mod top_k_paths;
mod transforms;
mod trees;

use fastrand::Rng;
use wavepick::{ElementType, LogProbs, NONE, Order, Shape, Status};

use super::answer::Answer;
use super::case::{Case, Operation, Spelling};
use super::matrix::{Matrix, worst_bits};
use super::rows::{self, PATTERNS, Pattern, gaussian};
use super::settings::{Promise, SamplerOptions, Sampling, Sequences, SlotCapacity, TopK};
use super::{Tier, oracle, real_logits, real_weights, script::Script};
use extras_kit::*;
use sample_kit::*;

type Sink<'a> = &'a mut dyn FnMut(Case);

const ELEMENTS: [ElementType; 3] = [ElementType::F32, ElementType::F16, ElementType::Bf16];
const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

/// A width that takes the paths for long rows. Cases prepare for it to share their kernels, as
/// compiling is most of what the list costs on a software driver.
const LONG: usize = 60_000;
/// The same, for short rows.
const SHORT: usize = 8192;

pub(super) fn each(tier: Tier, sink: Sink) {
    top_k_faults::each(tier, sink);
    top_k_paths::each(tier, sink);
    pages::each(tier, sink);
    sample_faults::each(tier, sink);
    sample_paths::each(tier, sink);
    races::each(tier, sink);
    sizes::each(tier, sink);
    adjustments::each(tier, sink);
    orders::each(tier, sink);
    log_probs::each(tier, sink);
    chains::each(tier, sink);
    drafts::each(tier, sink);
    trees::each(tier, sink);
    maps::each(tier, sink);
    rejection::each(tier, sink);
    edits::each(tier, sink);
    long_histories::each(tier, sink);
    lengths::each(tier, sink);
    serving::each(tier, sink);
    arrays::each(tier, sink);
    transforms::each(sink);
    rules::each(tier, sink);
    filters::each(tier, sink);
    adaptive::each(sink);
    all_extras::each(tier, sink);
    scoring::each(tier, sink);
    distribution::each(tier, sink);
    real::each(tier, sink);
    random::each(tier, sink);
    shards::each(tier, sink);
    head::each(tier, sink);
    markov::each(tier, sink);
    attention::each(tier, sink);
}

/// Each boundary, and one to either side.
fn around(boundaries: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut sizes: Vec<_> = boundaries.into_iter().flat_map(|at| [at - 1, at, at + 1]).collect();
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}
