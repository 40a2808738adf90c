//! The sampler's stages: those that the options ask for, less those that a promise rules out.

use super::tiling::Tiling;
use super::tuning::{
    CHUNK, FEWEST_LISTED_CHUNKS, LONGEST_DIRECT_ROW, MOST_LISTED_CHUNKS, RECORD_QUADS,
    SAMPLER_THREADS, SHORT_ROW, SMALL_K, STREAM_THREADS, TRANSFORM_TILE,
};
use super::{Capabilities, Grid, Plan, Step};
use crate::kernel::{Constant::*, Kernel, KernelId::*, slot::flag};
use crate::ops::sample::Promise;
use crate::ops::verify::MAX_DRAFT;
use crate::{SamplerOptions, Sampling, Shape};

/// One for each row of the longest sequence.
const SEQUENCE_THREADS: u32 = MAX_DRAFT as u32 + 1;
/// A row's notes, without the list that comes before them.
const NOTE_WORDS: u32 = 4;

pub(crate) fn plan(largest: &Shape, options: &SamplerOptions, device: &Capabilities) -> Plan {
    let mut plan = Plan::default();
    let tiling = Tiling::for_sampler(largest, options);
    // The extra samplers are much to compile, so they have no variant for short rows. Nor has rejection.
    if largest.columns as u32 > SHORT_ROW || options.extra_samplers || options.draft_probs {
        survey_and_draw(&mut plan, largest, tiling, options, device);
    } else {
        plan.steps.push(draw(1, SHORT_ROW / CHUNK));
    }
    for step in &mut plan.steps {
        step.kernel.set(HAS_FILTERS, options.promise != Promise::NoFilters);
        step.kernel.set(ONLY_SMALL_K, promised_top_k(options) <= SMALL_K);
        step.kernel.set(COUNTS_KEPT, needs_cutoffs(options));
        step.kernel.set(REJECTS, options.draft_probs && step.kernel.id == Draw);
        step.kernel.set(RANGED, options.extra_samplers);
    }
    add_adjustments(&mut plan, largest, tiling, options);
    add_verdict(&mut plan, options);
    set_stages(&mut plan, options, options.copies_rows());
    if options.copies_rows() {
        copy_rows(&mut plan, largest, options, options.token_map);
    }
    add_paths(&mut plan, options);
    if options.draft_probs {
        let kernel = Kernel::new(DraftProbs, STREAM_THREADS).with(MAPPED, true);
        plan.steps.insert(0, kernel.on(Grid::Tiles(4 * STREAM_THREADS)));
        plan.scratch.notes = NOTE_WORDS + largest.columns as u32;
    }
    plan
}

pub(super) fn add_adjustments(
    plan: &mut Plan,
    largest: &Shape,
    tiling: Tiling,
    options: &SamplerOptions,
) {
    if options.adjusts() {
        adjust(plan, largest, tiling, options);
    }
    if options.history_rules {
        plan.steps.insert(0, Kernel::new(Rules, STREAM_THREADS).on(Grid::Fixed(1)));
    }
}

pub(super) fn add_verdict(plan: &mut Plan, options: &SamplerOptions) {
    if options.verify {
        let accept = Kernel::new(if options.trees { VerifyTree } else { Verify }, SEQUENCE_THREADS);
        plan.steps.push(Step { on_whole_batch: true, ..accept.on(Grid::Fixed(1)) });
    }
}

/// Gives each step so far the options' stages. A row that `is_copied` lies in scratch.
pub(super) fn set_stages(plan: &mut Plan, options: &SamplerOptions, is_copied: bool) {
    for step in &mut plan.steps {
        let stages = [
            (MAPPED, options.slot_map || options.verify),
            (MASKED, options.masks && !step.on_whole_batch),
            (TRANSFORMED, is_copied && !step.on_whole_batch),
            (REMAPPED, options.remaps() && !step.on_whole_batch),
            (TREES, options.trees && !step.on_whole_batch),
            (ADJUSTED, options.adjusts()),
            (RULES, options.history_rules),
            (LOG_PROBS, options.log_probs.is_some()),
        ];
        stages.into_iter().for_each(|(stage, is_on)| step.kernel.set(stage, is_on));
        step.kernel.set(MISSING_FLAGS, missing_flags(options));
    }
}

pub(super) fn add_paths(plan: &mut Plan, options: &SamplerOptions) {
    if options.trees {
        let kernel = Kernel::new(Path, SEQUENCE_THREADS).with(MAPPED, true);
        plan.steps.insert(0, kernel.on(Grid::Fixed(1)));
        plan.scratch.notes = NOTE_WORDS + MAX_DRAFT as u32;
    }
}

/// Rejection sampling weighs the kept tokens, so it needs them exactly, as counting them does.
fn needs_cutoffs(options: &SamplerOptions) -> bool {
    options.count_kept || options.draft_probs
}

/// A row that `has_gaps` has tokens with no logit.
pub(super) fn copy_rows(
    plan: &mut Plan,
    largest: &Shape,
    options: &SamplerOptions,
    has_gaps: bool,
) {
    let is_mapped = options.slot_map || options.verify;
    let kernel = Kernel::new(Transform, STREAM_THREADS).with(TILE_VALUES, TRANSFORM_TILE);
    let kernel = kernel.with(ROW_MAP, options.row_map).with(TOKEN_MAP, options.token_map);
    plan.steps.insert(0, kernel.with(MAPPED, is_mapped).on(Grid::Tiles(TRANSFORM_TILE)));
    if has_gaps {
        plan.steps
            .insert(0, Kernel::new(Blank, STREAM_THREADS).on(Grid::Tiles(4 * STREAM_THREADS)));
    }
    plan.scratch.transformed = (largest.columns as u32).max(1);
    plan.scratch.notes = if options.remaps() || has_gaps { NOTE_WORDS } else { 0 };
}

pub(super) fn missing_flags(options: &SamplerOptions) -> u32 {
    let stages = [
        ("ADJUSTS", options.adjusts()),
        ("LOG_PROBS", options.log_probs.is_some()),
        ("TRANSFORMS", options.has_transforms()),
        ("GUIDED", options.guidance),
        ("RULES", options.history_rules),
        ("RANGED", options.extra_samplers),
    ];
    stages.iter().filter(|(_, is_on)| !is_on).map(|(name, _)| flag(name)).sum()
}

pub(super) fn draw(record_span: u32, listed_chunks: u32) -> Step {
    let kernel = Kernel::new(Draw, SAMPLER_THREADS).with(RECORD_SPAN, record_span);
    kernel.with(LISTED_CHUNKS, listed_chunks).on(Grid::Fixed(1))
}

pub(super) fn survey_and_draw(
    plan: &mut Plan,
    largest: &Shape,
    tiling: Tiling,
    options: &SamplerOptions,
    device: &Capabilities,
) {
    let has_filters = options.promise != Promise::NoFilters;
    let searches = needs_cutoffs(options) && has_filters && promised_top_k(options) > SMALL_K;
    let has_histogram = searches && largest.columns as u32 > LONGEST_DIRECT_ROW;
    let has_room = device.workgroup_bytes >= 32 << 10;
    plan.steps.push(tiling.kernel(Survey).on(tiling.grid()));
    if has_histogram {
        plan.steps.push(tiling.kernel(MassHistogram).on(tiling.grid()));
        plan.scratch.bins = 3 * SAMPLER_THREADS;
    }
    plan.steps
        .push(draw(RECORD_QUADS, if has_room { MOST_LISTED_CHUNKS } else { FEWEST_LISTED_CHUNKS }));
    for Step { kernel, .. } in &mut plan.steps {
        kernel.set(LONG_ROWS, true);
        kernel.set(TILE_VALUES, tiling.values());
        kernel.set(HAS_HISTOGRAM, has_histogram);
    }
    // Maxima, bounds and masses, and for log-probabilities the raw maxima.
    let records = 3 + u32::from(options.log_probs.is_some());
    let tiles = tiling.count(largest).max(1);
    plan.scratch.partials = 8 * tiles;
    plan.scratch.candidates = records * tiles * tiling.values() / CHUNK;
}

/// Bias and penalties come first. A long row's survey does them itself, unless they need a chain
/// of drafts, for which it has no binding to spare.
fn adjust(plan: &mut Plan, largest: &Shape, tiling: Tiling, options: &SamplerOptions) {
    let first = &mut plan.steps[0];
    if first.kernel.id == Survey && (options.trees || !options.verify) {
        first.kernel.set(ADJUSTS_HERE, true);
    } else {
        let kernel = tiling.kernel(Penalties);
        plan.steps.insert(0, kernel.with(ADJUSTS_HERE, true).on(tiling.grid()));
    }
    // Reads past a row's end take its first word of bits.
    plan.scratch.adjusted_bits = (largest.columns as u32).div_ceil(CHUNK).max(1);
    plan.scratch.adjusted_keys = (largest.columns as u32).next_multiple_of(8);
}

pub(crate) fn promised_top_k(options: &SamplerOptions) -> u32 {
    match options.promise {
        Promise::TopK(most) => u32::try_from(most).unwrap_or(u32::MAX),
        Promise::Nothing | Promise::NoFilters => u32::MAX,
    }
}

impl SamplerOptions {
    /// The fewest stages that serve one unchained step of all these requests.
    pub(crate) fn tightest_for(requests: &[Sampling]) -> Self {
        let random = || requests.iter().filter(|request| request.temperature > 0.0);
        let unfiltered =
            |request: &Sampling| request.top_k == 0 && !request.filters_by_probability();
        let stages = requests.iter().fold(Self::new().chain(false), Self::with_stages_for);
        let promise = if random().all(unfiltered) && !stages.extra_samplers {
            Promise::NoFilters
        } else if random().all(|request| request.top_k > 0) {
            Promise::TopK(random().map(|request| request.top_k).max().unwrap_or(1))
        } else {
            Promise::Nothing
        };
        Self { promise, ..stages }
    }
}
