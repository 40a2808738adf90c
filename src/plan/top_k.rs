//! Top-k's paths, and log-sum-exp.

use super::selection::{Selection, octets_in_quad, octets_in_wave};
use super::tiling::Tiling;
use super::tuning::{
    CHUNK, COUNT_BITS, MAX_OCTETS, SMALL_K, SORT_BLOCK, SPARE_NOMINEES, STREAM_THREADS,
};
use super::{Capabilities, Grid, Plan, Step};
use crate::kernel::{Constant::*, Kernel, KernelId, KernelId::*};
use crate::{ElementType, Shape, TopK};

pub(crate) fn plan(
    element: ElementType,
    largest: &Shape,
    options: &TopK,
    device: &Capabilities,
) -> Plan {
    let mut plan = Plan::default();
    let k = options.k as u32;
    if let Some(octets) = octets_in_quad(largest, options) {
        let kernel = Kernel::new(TopKQuad, STREAM_THREADS).with(OCTETS, octets);
        let grid = Grid::Stripes { stripes: 1, rows: STREAM_THREADS / 4 };
        plan.steps.push(kernel.with(BATCHES, octets / MAX_OCTETS).on(grid));
    } else if k == 1 {
        argmax(&mut plan, largest, device);
    } else if k > 1 {
        if let Some(octets) = octets_in_wave(largest, k, device) {
            let kernel = Kernel::new(TopKWave, STREAM_THREADS).with(OCTETS, octets);
            let kernel = kernel.with(RANK_BY_COUNTING, options.is_ranked());
            let grid = Grid::Stripes { stripes: 1, rows: STREAM_THREADS / device.max_lanes };
            plan.steps.push(kernel.on(grid));
        } else if let Some(selection) = Selection::for_top_k(largest, options, device) {
            workgroup_select(&mut plan, selection, largest, options);
        } else {
            // Native kernels make every key from an f32.
            let keys = if device.is_native { ElementType::F32 } else { element };
            device_select(&mut plan, keys, largest, options);
        }
    }
    if options.smallest {
        plan.steps.iter_mut().for_each(|step| step.kernel.set(SMALLEST, true));
    }
    if options.paged {
        // The last dispatch writes the entries. If it has several workgroups, the first clears the status.
        let last = plan.steps.len() - 1;
        for (at, Step { kernel, .. }) in plan.steps.iter_mut().enumerate() {
            kernel.set(PAGED, at == last || kernel.id == RadixClear);
        }
    }
    if options.log_sum_exp.is_some() {
        reduce(&mut plan, [LogSumExpReduce, LogSumExpFinish], largest, device);
    }
    plan
}

fn argmax(plan: &mut Plan, shape: &Shape, device: &Capabilities) {
    let tiling = Tiling::for_reduction(shape, device);
    let fits = (2..=1 << COUNT_BITS).contains(&tiling.count(shape))
        && shape.columns <= 1 << (32 - COUNT_BITS);
    if device.hands_over && fits {
        let kernel = tiling.kernel(ArgmaxReduce).with(HANDS_OVER, true);
        plan.steps.push(kernel.on(Grid::SharedTiles(tiling.values())));
    } else {
        reduce(plan, [ArgmaxReduce, ArgmaxFinish], shape, device);
    }
}

/// Two words for each tile, then one workgroup a row.
fn reduce(plan: &mut Plan, ids: [KernelId; 2], shape: &Shape, device: &Capabilities) {
    let tiling = Tiling::for_reduction(shape, device);
    let one_tile = tiling.count(shape) <= 1;
    let each_tile = tiling.kernel(ids[0]).with(ONE_TILE, one_tile);
    plan.steps.push(each_tile.on(Grid::SharedTiles(tiling.values())));
    if !one_tile {
        plan.steps.push(tiling.finisher(ids[1], shape, device).on(Grid::Fixed(1)));
        plan.scratch.partials = plan.scratch.partials.max(2 * tiling.count(shape));
    }
}

fn workgroup_select(plan: &mut Plan, selection: Selection, shape: &Shape, options: &TopK) {
    let mut select = selection.kernel(TopKSelect);
    if selection.chunks {
        let (id, tiling) = match selection.nominees {
            0 => (TopKChunkMax, Tiling::spread(shape)),
            _ => (TopKNominate, Tiling::LARGEST),
        };
        let mut maxima = tiling.kernel(id).with(DIRECT_VALUES, selection.direct_values());
        let tiles = tiling.count(shape);
        plan.scratch.candidates = tiles * tiling.values() / CHUNK;
        if selection.nominees > 0 {
            for kernel in [&mut maxima, &mut select] {
                kernel.set(NOMINEES, selection.nominees);
                kernel.set(TILE_VALUES, tiling.values());
            }
            // A tile's share and its room are both rounded up, however short the row.
            let most = 2 * (2 * (options.k as u32 + tiles) + SPARE_NOMINEES * tiles);
            (plan.scratch.partials, plan.scratch.bins) = (tiles, 2 * most.min(selection.nominees));
        }
        plan.steps.push(maxima.on(Grid::SharedTiles(tiling.values())));
    }
    // Counting is quicker than trimming to exactly k, so it serves any order too.
    let small = options.k.min(shape.columns) as u32 <= SMALL_K;
    let select = select
        .with(ANY_ORDER, !options.index_order)
        .with(RANK_BY_COUNTING, !options.index_order && small)
        .with(RANK_BY_SORTING, options.is_ranked() && !small);
    plan.steps.push(select.on(Grid::Fixed(1)));
}

/// Radix selection a byte at a time, a stable compaction, and a merge sort.
fn device_select(plan: &mut Plan, keys: ElementType, shape: &Shape, options: &TopK) {
    let tiling = Tiling::LARGEST;
    let tiles = Grid::SharedTiles(tiling.values());
    let kernel = |id| -> Kernel { tiling.kernel(id).with(CAPACITY, SORT_BLOCK) };
    let rounds = keys.bytes() as u32;
    let winners = options.k.min(shape.columns) as u32;
    let blocks = winners.div_ceil(SORT_BLOCK).max(1);
    let merges = if options.is_ranked() { blocks.next_power_of_two().ilog2() } else { 0 };
    // Each merge moves the winners, and the last must leave them in the output.
    let before_merge = |round: u32, step: Step| Step {
        round,
        winners_in_scratch: (merges - round) % 2 == 1,
        ..step
    };

    let steps = &mut plan.steps;
    steps.push(kernel(RadixClear).on(Grid::Fixed(1)));
    steps.extend((0..rounds).map(|round| Step { round, ..kernel(RadixHistogram).on(tiles) }));
    steps.push(kernel(RadixCount).on(tiles));
    steps.push(kernel(RadixScan).on(Grid::Fixed(1)));
    steps.push(before_merge(0, kernel(RadixScatter).on(tiles)));
    if options.is_ranked() {
        steps.push(before_merge(0, kernel(SortBlocks).on(Grid::Fixed(blocks))));
        let merge = kernel(SortMerge).on(Grid::Fixed(blocks));
        steps.extend((0..merges).map(|round| before_merge(round, merge.clone())));
    }
    steps.push(kernel(WriteValues).on(Grid::Fixed((options.k as u32).div_ceil(SORT_BLOCK))));

    plan.scratch.partials = 2 * tiling.count(shape);
    plan.scratch.bins = rounds * STREAM_THREADS;
    plan.scratch.candidates = if merges > 0 { winners } else { 0 };
}
