//! The steps of a split vocabulary. A shard's own reuse the sampler's stages, on its columns alone.

use super::sample::{
    self, add_adjustments, add_paths, add_verdict, copy_rows, missing_flags, set_stages,
    survey_and_draw,
};
use super::tiling::Tiling;
use super::tuning::{
    CHUNK, FEWEST_LISTED_CHUNKS, RECORD_QUADS, SAMPLER_THREADS, SMALL_K, STREAM_THREADS,
};
use super::{Capabilities, Grid, Plan, Step};
use crate::kernel::{Constant::*, Kernel, KernelId, KernelId::*};
use crate::ops::record::{LONGEST_FRONT, Layout};
use crate::ops::sample::Promise;
use crate::{Exchange, SamplerOptions, Shape, Shard, TopK};

/// What `lib/shard/probed` describes.
const PROBED_WORDS: u32 = 6 + 2 * LONGEST_FRONT as u32;

/// A shard's columns as the sampler's kernels see them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    /// The token of column 0. Noise comes by octets and masks by words, so it starts on one.
    pub base: usize,
    tokens: usize,
    /// With those of −inf around the shard's own. A row that is no longer than a small top-k would not be
    /// surveyed for a race.
    pub columns: usize,
}

impl Frame {
    pub fn new(layout: &Layout, columns: usize, options: &SamplerOptions) -> Self {
        let own = layout.shard.tokens(columns);
        let (alignment, shortest) = match layout.exchange {
            Exchange::Logits => (1, 0),
            _ => (if options.masks { CHUNK } else { 8 }, SMALL_K + 1),
        };
        let (lead, tokens) = (own.start % alignment as usize, own.len());
        Self { base: own.start - lead, tokens, columns: (lead + tokens).max(shortest as usize) }
    }

    /// Whether the logits must first be copied into it.
    fn has_gaps(&self) -> bool {
        self.columns != self.tokens
    }
}

/// A plan for each step: the offer, with `Exchange::Masses` the second round, and the merge.
pub(crate) fn plans(
    rows: usize,
    frame: &Frame,
    layout: &Layout,
    options: &SamplerOptions,
    device: &Capabilities,
) -> Vec<Plan> {
    let own = &Shape::new(rows, frame.columns);
    let whole = &Shape::new(rows, layout.shard.vocabulary);
    let mut plans = match layout.exchange {
        Exchange::Candidates => vec![offer(own, frame, options, device), merge(options)],
        Exchange::Masses => {
            vec![offer(own, frame, options, device), weigh(own, frame, options), merge(options)]
        }
        Exchange::Logits => vec![send(own, options), join(whole, options, device)],
    };
    for Step { kernel, .. } in plans.iter_mut().flat_map(|plan| &mut plan.steps) {
        if matches!(kernel.id, Offer | Probe | Weigh | Merge) {
            kernel.set(MOST_OFFERS, layout.most_offers as u32);
            kernel.set(WEIGHS, layout.exchange == Exchange::Masses);
        }
    }
    plans
}

/// The stages before a shard's first kernel, which has been planned.
fn with_stages(mut plan: Plan, own: &Shape, frame: &Frame, options: &SamplerOptions) -> Plan {
    let is_copied = options.copies_rows() || frame.has_gaps();
    set_stages(&mut plan, options, is_copied);
    plan.steps.iter_mut().for_each(|step| step.kernel.set(SHARDED, true));
    if is_copied {
        copy_rows(&mut plan, own, options, frame.has_gaps());
    }
    add_paths(&mut plan, options);
    plan
}

fn offer(own: &Shape, frame: &Frame, options: &SamplerOptions, device: &Capabilities) -> Plan {
    let (mut plan, tiling) = (Plan::default(), Tiling::for_sampler(own, options));
    survey_and_draw(&mut plan, own, tiling, &options.clone().count_kept(false), device);
    plan.steps[1].kernel.id = Offer;
    // A survey that counts the tokens leaves out the floats that would bound their mass.
    for Step { kernel, .. } in &mut plan.steps {
        kernel.set(HAS_FILTERS, true);
        kernel.set(COUNTS_KEPT, true);
    }
    add_adjustments(&mut plan, own, tiling, options);
    with_stages(plan, own, frame, options)
}

fn weigh(own: &Shape, frame: &Frame, options: &SamplerOptions) -> Plan {
    let (mut plan, tiling) = (Plan::default(), Tiling::SMALLEST);
    plan.steps.push(tiling.kernel(Weigh).on(tiling.grid()));
    add_adjustments(&mut plan, own, tiling, options);
    plan.scratch.bins = PROBED_WORDS;
    let mut plan = with_stages(plan, own, frame, options);
    let probe = on_records(Probe, options).steps.remove(0);
    plan.steps.insert(plan.steps.len() - 1, probe);
    plan
}

/// A kernel that opens each row's request, and reads no logits.
fn on_records(id: KernelId, options: &SamplerOptions) -> Plan {
    let mut step = sample::draw(RECORD_QUADS, FEWEST_LISTED_CHUNKS);
    step.kernel.id = id;
    step.kernel = step.kernel.with(LONG_ROWS, true).with(TILE_VALUES, Tiling::SMALLEST.values());
    step.kernel.set(HAS_FILTERS, options.promise != Promise::NoFilters);
    step.kernel.set(SHARDED, true);
    let mut plan = Plan { steps: vec![step], ..Plan::default() };
    add_verdict(&mut plan, options);
    set_stages(&mut plan, &options.clone().masks(false).row_map(false), false);
    plan
}

fn merge(options: &SamplerOptions) -> Plan {
    let mut plan = on_records(Merge, options);
    plan.steps[0].kernel.set(COUNTS_KEPT, options.count_kept);
    plan.steps[0].kernel.set(RANGED, options.extra_samplers);
    add_paths(&mut plan, options);
    plan
}

/// A kernel that copies logits. It needs each row's slot, but none of its stages.
fn copier(id: KernelId, options: &SamplerOptions) -> Step {
    let tile = Tiling::SMALLEST.values();
    let kernel = Kernel::new(id, STREAM_THREADS).with(TILE_VALUES, tile);
    let kernel = kernel.with(MAPPED, options.slot_map || options.verify).with(TREES, options.trees);
    kernel.with(TRANSFORMED, options.copies_rows()).on(Grid::Tiles(tile))
}

fn send(own: &Shape, options: &SamplerOptions) -> Plan {
    let mut plan = Plan { steps: vec![copier(Send, options)], ..Plan::default() };
    plan.steps[0].kernel.set(REMAPPED, options.row_map);
    plan.steps[0].kernel.set(MISSING_FLAGS, missing_flags(options));
    if options.copies_rows() {
        copy_rows(&mut plan, own, options, false);
    }
    add_paths(&mut plan, options);
    plan
}

/// The sampler as under a row map, with the join in place of the copy.
fn join(whole: &Shape, options: &SamplerOptions, device: &Capabilities) -> Plan {
    let mut plan = sample::plan(whole, &options.clone().row_map(true), device);
    for step in plan.steps.iter_mut().filter(|step| step.kernel.id == Transform) {
        *step = copier(Join, options);
    }
    plan
}

/// The header of top-k's record, and the merge.
pub(crate) fn for_top_k(shard: &Shard, options: &TopK) -> Vec<Plan> {
    let threads = (shard.shards * options.k.min(shard.vocabulary)).max(options.k) as u32;
    let merge = Kernel::new(MergeTopK, SAMPLER_THREADS).with(SMALLEST, options.smallest);
    let steps = [
        Kernel::new(Label, STREAM_THREADS).on(Grid::Fixed(1)),
        merge.on(Grid::Fixed(threads.div_ceil(SAMPLER_THREADS).max(1))),
    ];
    steps.map(|step| Plan { steps: vec![step], ..Plan::default() }).into()
}
