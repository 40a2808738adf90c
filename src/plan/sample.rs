//! The sampler's stages, less those that the caller's promise rules out.

use super::tuning::{RUN, SMALL_K, Selection, Tiling};
use super::{Capabilities, Grid, Kernel, Plan};
use crate::ops::sample::Promise;
use crate::{SamplerOptions, Sampling, Shape};

pub(crate) fn plan(largest: &Shape, options: &SamplerOptions, device: &Capabilities) -> Plan {
    let most_kept = largest.columns.min(promised_top_k(options) as usize) as u32;
    let has_shortlist = options.promise != Promise::NoFilters;
    let has_prefix = has_shortlist && most_kept > SMALL_K;
    let has_race = has_prefix || !has_shortlist;
    let stage =
        |kernel: Kernel| kernel.with("HAS_SHORTLIST", has_shortlist).with("HAS_PREFIX", has_prefix);

    let mut plan = Plan::default();
    let selection = Selection::for_sampler(largest, most_kept, device);
    let select = stage(selection.kernel("sample_select"));
    if !selection.runs {
        let select = select.with("RACES_HERE", has_race).with("OCTETS", 1_u32);
        plan.steps.push(select.on(Grid::Fixed(1)));
        return plan;
    }

    let tiling = Tiling::spread(largest);
    let surveying = |name| stage(tiling.kernel(name)).with("BINS", selection.threads);
    plan.scratch.records = 4 * (1 + tiling.count(largest));
    if has_shortlist {
        plan.steps.push(surveying("run_maxima").with("SAMPLING", true).on(tiling.grid()));
        plan.scratch.list = tiling.count(largest) * tiling.values() / RUN;
        if has_prefix {
            plan.steps.push(surveying("sample_survey").on(tiling.grid()));
            plan.scratch.bins = 3 * selection.threads;
        }
        plan.steps.push(select.with("TILE_VALUES", tiling.values()).on(Grid::Fixed(1)));
    }
    if has_race {
        plan.steps.push(stage(tiling.kernel("sample_race")).on(tiling.grid()));
        plan.steps
            .push(stage(tiling.finisher("sample_finish", largest, device)).on(Grid::Fixed(1)));
    }
    plan
}

pub(crate) fn promised_top_k(options: &SamplerOptions) -> u32 {
    match options.promise {
        Promise::TopK(most) => u32::try_from(most).unwrap_or(u32::MAX),
        Promise::Nothing | Promise::NoFilters => u32::MAX,
    }
}

impl SamplerOptions {
    /// The strongest promise that all of these requests keep.
    pub(crate) fn tightest_for(requests: &[Sampling]) -> Self {
        let random = || requests.iter().filter(|request| request.temperature > 0.0);
        let unfiltered =
            |request: &Sampling| request.top_k == 0 && request.top_p == 1.0 && request.min_p == 0.0;
        if random().all(unfiltered) {
            Self::new().promise_no_filters()
        } else if random().all(|request| request.top_k > 0) {
            Self::new().promise_top_k(random().map(|request| request.top_k).max().unwrap_or(1))
        } else {
            Self::new()
        }
    }
}
