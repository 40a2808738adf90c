//! The sampler's stages: those that the options ask for, less those that a promise rules out.

use super::selection::Selection;
use super::tiling::Tiling;
use super::tuning::{CHUNK, SMALL_K};
use super::{Capabilities, Grid, Plan, Step};
use crate::kernel::{Constant::*, Kernel, KernelId::*};
use crate::ops::sample::Promise;
use crate::ops::verify::MAX_DRAFT;
use crate::{SamplerOptions, Sampling, Shape};

pub(crate) fn plan(largest: &Shape, options: &SamplerOptions, device: &Capabilities) -> Plan {
    let mut plan = Plan::default();
    let tiling = Tiling::for_sampler(largest, options.bias_and_penalties);
    draw(&mut plan, largest, tiling, options, device);
    if let Some(most_best) = options.log_probs {
        log_probs(&mut plan, largest, tiling, most_best as u32);
    }
    if options.bias_and_penalties {
        adjust(&mut plan, largest, tiling, options);
    }
    if options.verify {
        let accept = Kernel::new(Verify, MAX_DRAFT as u32 + 1);
        plan.steps.push(Step { on_whole_batch: true, ..accept.on(Grid::Fixed(1)) });
    }
    for step in &mut plan.steps {
        let stages = [
            (MAPPED, options.slot_map || options.verify),
            (MASKED, options.masks && !step.on_whole_batch),
            (ADJUSTED, options.bias_and_penalties),
            (LOG_PROBS, options.log_probs.is_some()),
        ];
        stages.into_iter().for_each(|(stage, is_on)| step.kernel.set(stage, is_on));
    }
    plan
}

fn draw(
    plan: &mut Plan,
    largest: &Shape,
    tiling: Tiling,
    options: &SamplerOptions,
    device: &Capabilities,
) {
    let most_kept = largest.columns.min(promised_top_k(options) as usize) as u32;
    let has_filters = options.promise != Promise::NoFilters;
    let has_cutoff = has_filters && most_kept > SMALL_K;
    let has_gumbel_max = has_cutoff || !has_filters;
    let stage = |kernel: Kernel| kernel.with(HAS_FILTERS, has_filters).with(HAS_CUTOFF, has_cutoff);

    let mut selection = Selection::for_sampler(largest, most_kept);
    if options.masks || options.bias_and_penalties {
        selection = selection.adjusted(device);
    }
    let cutoff = Selection::for_cutoff(largest);
    if !selection.chunks {
        if has_cutoff {
            let find = stage(cutoff.kernel(Cutoff)).with(LONG_ROWS, false);
            plan.steps.push(find.on(Grid::Fixed(1)));
            plan.scratch.partials = 4;
        }
        let select = stage(selection.kernel(SampleSelect)).with(LONG_ROWS, false);
        let select = select.with(GUMBEL_MAX_HERE, has_gumbel_max).with(OCTETS, 1_u32);
        plan.steps.push(select.on(Grid::Fixed(1)));
        return;
    }

    let stage = |kernel: Kernel| stage(kernel).with(LONG_ROWS, true);
    let each_tile = |id| stage(tiling.kernel(id)).on(tiling.grid());
    let one_workgroup = |selection: Selection, id| {
        stage(selection.kernel(id)).with(TILE_VALUES, tiling.values()).on(Grid::Fixed(1))
    };
    plan.scratch.partials = 4 * (1 + tiling.count(largest));
    if has_filters {
        plan.steps.push(each_tile(SampleChunkMax));
        plan.scratch.candidates = tiling.count(largest) * tiling.values() / CHUNK;
    }
    if has_cutoff {
        plan.steps.push(each_tile(MassHistogram));
        plan.steps.push(one_workgroup(cutoff, Cutoff));
        plan.scratch.bins = 3 * cutoff.threads;
        // The maxima, and the second best keys.
        plan.scratch.candidates =
            2 * Tiling::LARGEST.count(largest) * Tiling::LARGEST.values() / CHUNK;
    }
    if has_gumbel_max {
        plan.steps.push(each_tile(GumbelMax));
    }
    plan.steps.push(match has_filters {
        true => one_workgroup(selection, SampleSelect),
        false => stage(tiling.finisher(Finalize, largest, device)).on(Grid::Fixed(1)),
    });
}

/// Log-probabilities read the row again, after the draw.
fn log_probs(plan: &mut Plan, largest: &Shape, tiling: Tiling, most_best: u32) {
    let select = Selection::for_log_probs(largest, most_best).kernel(LogProbsSelect);
    plan.steps.push(tiling.kernel(LogProbsReduce).on(tiling.grid()));
    plan.steps.push(select.with(TILE_VALUES, tiling.values()).on(Grid::Fixed(1)));
    plan.scratch.partials = 4 * (1 + tiling.count(largest));
    plan.scratch.candidates =
        plan.scratch.candidates.max(tiling.count(largest) * tiling.values() / CHUNK);
}

/// Bias and penalties come first. The first pass over a long row does them itself, unless they
/// need the drafts, for which it has no binding to spare.
fn adjust(plan: &mut Plan, largest: &Shape, tiling: Tiling, options: &SamplerOptions) {
    let first = &mut plan.steps[0];
    if first.kernel.id == SampleChunkMax && !options.verify {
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
        let promise = if random().all(unfiltered) {
            Promise::NoFilters
        } else if random().all(|request| request.top_k > 0) {
            Promise::TopK(random().map(|request| request.top_k).max().unwrap_or(1))
        } else {
            Promise::Nothing
        };
        let best = requests.iter().filter_map(|request| request.log_probs.map(|(_, best)| best));
        let bias_and_penalties = requests.iter().any(Sampling::adjusts);
        Self { promise, bias_and_penalties, log_probs: best.max(), ..Self::new().chain(false) }
    }
}
