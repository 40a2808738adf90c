//! The sampler's stages: those that the options ask for, less those that a promise rules out.

use super::selection::Selection;
use super::tiling::Tiling;
use super::tuning::{RUN, SMALL_K};
use super::{Capabilities, Grid, Kernel, Plan, Step};
use crate::ops::sample::Promise;
use crate::ops::verify::MAX_DRAFT;
use crate::{SamplerOptions, Sampling, Shape};

pub(crate) fn plan(largest: &Shape, options: &SamplerOptions, device: &Capabilities) -> Plan {
    let mut plan = Plan::default();
    let tiling = Tiling::for_sampler(largest, options.bias_and_penalties);
    draw(&mut plan, largest, tiling, options, device);
    if let Some(most_best) = options.log_probs {
        report(&mut plan, largest, tiling, most_best as u32);
    }
    if options.bias_and_penalties {
        patch(&mut plan, largest, tiling, options);
    }
    if options.verify {
        let accept = Kernel::new("verify_accept", MAX_DRAFT as u32 + 1).with("READS_DRAFTS", true);
        plan.steps.push(Step { on_whole_batch: true, ..accept.on(Grid::Fixed(1)) });
    }
    for step in &mut plan.steps {
        let stages = [
            ("MAPPED", options.slot_map || options.verify),
            ("MASKED", options.masks && !step.on_whole_batch),
            ("PATCHED", options.bias_and_penalties),
            ("REPORTS", options.log_probs.is_some()),
        ];
        step.kernel.constants.extend(stages.map(|(name, is_on)| (name, is_on.into())));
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
    let has_shortlist = options.promise != Promise::NoFilters;
    let has_prefix = has_shortlist && most_kept > SMALL_K;
    let has_race = has_prefix || !has_shortlist;
    let stage =
        |kernel: Kernel| kernel.with("HAS_SHORTLIST", has_shortlist).with("HAS_PREFIX", has_prefix);

    let mut selection = Selection::for_sampler(largest, most_kept);
    if options.masks || options.bias_and_penalties {
        selection = selection.overlaid(device);
    }
    let prefix = Selection::for_prefix(largest);
    if !selection.runs {
        if has_prefix {
            let find = stage(prefix.kernel("sample_prefix")).with("LONG_ROWS", false);
            plan.steps.push(find.on(Grid::Fixed(1)));
            plan.scratch.records = 4;
        }
        let select = stage(selection.kernel("sample_select")).with("LONG_ROWS", false);
        let select = select.with("RACES_HERE", has_race).with("OCTETS", 1_u32);
        plan.steps.push(select.on(Grid::Fixed(1)));
        return;
    }

    let stage = |kernel: Kernel| stage(kernel).with("LONG_ROWS", true);
    let surveying = |name| stage(tiling.kernel(name)).with("BINS", prefix.threads);
    let one_workgroup = |selection: Selection, name| {
        stage(selection.kernel(name)).with("TILE_VALUES", tiling.values()).on(Grid::Fixed(1))
    };
    plan.scratch.records = 4 * (1 + tiling.count(largest));
    if has_shortlist {
        plan.steps.push(surveying("sample_maxima").on(tiling.grid()));
        plan.scratch.list = tiling.count(largest) * tiling.values() / RUN;
    }
    if has_prefix {
        plan.steps.push(surveying("sample_survey").on(tiling.grid()));
        plan.steps.push(one_workgroup(prefix, "sample_prefix"));
        plan.scratch.bins = 3 * prefix.threads;
        // The maxima, and the second best keys.
        plan.scratch.list = 2 * Tiling::LARGEST.count(largest) * Tiling::LARGEST.values() / RUN;
    }
    if has_race {
        plan.steps.push(stage(tiling.kernel("sample_race")).on(tiling.grid()));
    }
    plan.steps.push(match has_shortlist {
        true => one_workgroup(selection, "sample_select"),
        false => stage(tiling.finisher("sample_finish", largest, device)).on(Grid::Fixed(1)),
    });
}

/// Log-probabilities read the row again, after the draw.
fn report(plan: &mut Plan, largest: &Shape, tiling: Tiling, most_best: u32) {
    let select = Selection::for_report(largest, most_best).kernel("report_select");
    plan.steps.push(tiling.kernel("report_reduce").on(tiling.grid()));
    plan.steps.push(select.with("TILE_VALUES", tiling.values()).on(Grid::Fixed(1)));
    plan.scratch.records = 4 * (1 + tiling.count(largest));
    plan.scratch.list = plan.scratch.list.max(tiling.count(largest) * tiling.values() / RUN);
}

/// Bias and penalties come first. The first pass over a long row does them itself, unless they
/// need the drafts, for which it has no binding to spare.
fn patch(plan: &mut Plan, largest: &Shape, tiling: Tiling, options: &SamplerOptions) {
    let first = &mut plan.steps[0];
    if first.kernel.name == "sample_maxima" && !options.verify {
        first.kernel.constants.push(("PATCHES_HERE", 1));
    } else {
        let kernel = tiling.kernel("sample_patch").with("READS_DRAFTS", true);
        plan.steps.insert(0, kernel.with("PATCHES_HERE", true).on(tiling.grid()));
    }
    // Reads past a row's end take its first word of marks.
    plan.scratch.marks = (largest.columns as u32).div_ceil(RUN).max(1);
    plan.scratch.patches = (largest.columns as u32).next_multiple_of(8);
}

pub(crate) fn promised_top_k(options: &SamplerOptions) -> u32 {
    match options.promise {
        Promise::TopK(most) => u32::try_from(most).unwrap_or(u32::MAX),
        Promise::Nothing | Promise::NoFilters => u32::MAX,
    }
}

impl Sampling {
    /// Whether it needs the stage for bias and penalties.
    pub(crate) fn adjusts(&self) -> bool {
        self.has_penalties() || !self.bias.is_empty() || self.min_length() > 0
    }
}

impl SamplerOptions {
    /// The fewest stages that serve all of these requests.
    pub(crate) fn tightest_for(requests: &[Sampling]) -> Self {
        let random = || requests.iter().filter(|request| request.temperature > 0.0);
        let unfiltered =
            |request: &Sampling| request.top_k == 0 && request.top_p == 1.0 && request.min_p == 0.0;
        let promise = if random().all(unfiltered) {
            Promise::NoFilters
        } else if random().all(|request| request.top_k > 0) {
            Promise::TopK(random().map(|request| request.top_k).max().unwrap_or(1))
        } else {
            Promise::Nothing
        };
        Self { promise, ..Self::stages_for(requests) }
    }

    /// The optional stages that one step of these requests needs, with no promise and no chain.
    pub(crate) fn stages_for(requests: &[Sampling]) -> Self {
        let best = requests.iter().filter_map(|request| request.log_probs.map(|(_, best)| best));
        let bias_and_penalties = requests.iter().any(Sampling::adjusts);
        Self { bias_and_penalties, log_probs: best.max(), ..Self::new().chain(false) }
    }
}
