//! Checks on plans, for any device.

mod hip;
#[cfg(has_wgpu)]
mod other_apis;
mod wgsl;

use super::{
    Capabilities, Plan, attention, edit, gather, head::Tiles, markov, sample, score, shard, top_k,
};
use crate::BlockFormat::{self, *};
use crate::Exchange::{Candidates, Logits, Masses};
use crate::Products::*;
use crate::kernel::Constant::WORDS;
use crate::ops::record::Layout;
use crate::{
    AttentionShape, ElementType, HeadOptions, SamplerOptions, Scoring, Shape, Shard, TopK,
    WeightShape,
};

const fn portable(max_threads: u32, workgroup_bytes: u32, max_lanes: u32) -> Capabilities {
    Capabilities {
        max_threads,
        workgroup_bytes,
        max_lanes,
        is_native: false,
        hands_over: max_threads > 256,
        is_rdna: max_lanes == 64,
        has_matrices: max_threads > 256,
        regroups_floats: false,
    }
}

const PORTABLE_DEVICES: [Capabilities; 3] =
    [portable(256, 16_352, 128), portable(1024, 32 << 10, 64), portable(1024, 48 << 10, 32)];

fn native_devices() -> [Capabilities; 2] {
    [Capabilities::native(32, true), Capabilities::native(64, false)]
}

fn all_devices() -> impl Iterator<Item = Capabilities> {
    PORTABLE_DEVICES.into_iter().chain(native_devices())
}

/// Every mix of the sampler's stages, under each kind of promise.
fn sampler_options() -> impl Iterator<Item = SamplerOptions> {
    let any = SamplerOptions::new();
    let promises = [any.clone().promise_top_k(256), any.clone().promise_no_filters(), any];
    promises.into_iter().flat_map(|promise| {
        (0..64).map(move |stages| {
            let has = |stage: u32| stages >> stage & 1 == 1;
            let mut options = promise.clone().masks(has(0)).bias_and_penalties(has(1));
            options.log_probs = has(2).then_some(5);
            options.slot_map(has(3)).verify(has(4)).count_kept(has(5))
        })
    })
}

/// Each of the extras' stages alone, and all of them, beside a few mixes of the others.
fn options_with_extras() -> impl Iterator<Item = SamplerOptions> {
    let any = SamplerOptions::new();
    let staged = any.clone().masks(true).bias_and_penalties(true).slot_map(true).count_kept(true);
    let mixes = [any.clone().promise_top_k(50), any.clone().log_probs(5), any, staged.clone()];
    mixes
        .into_iter()
        .chain([staged.clone().log_probs(5), staged.log_probs(5).verify(true)])
        .flat_map(|mix| {
            [1, 2, 4, 7].map(|stages: u32| {
                let has = |stage: u32| stages >> stage & 1 == 1;
                mix.clone().guidance(has(0)).history_rules(has(1)).extra_samplers(has(2))
            })
        })
}

fn head_options() -> impl Iterator<Item = HeadOptions> {
    [Vectors, Matrices, RoundedMatrices].into_iter().flat_map(|products| {
        [ElementType::F32, ElementType::Bf16]
            .map(|hidden| HeadOptions::new().hidden(hidden).products(products))
    })
}

/// Each way to map the logits and to verify, alone and beside every stage.
fn options_for_drafts() -> impl Iterator<Item = SamplerOptions> {
    let any = SamplerOptions::new();
    let staged = any.clone().masks(true).guidance(true).history_rules(true).log_probs(5);
    let ranged = staged.clone().extra_samplers(true);
    [any.clone().promise_no_filters(), any, staged, ranged].into_iter().flat_map(|mix| {
        let (mapped, verified) = (mix.clone().row_map(true), mix.clone().verify(true));
        let [trees, rejecting] = [verified.clone().trees(true), verified.draft_probs(true)];
        [mix.token_map(true), mapped.clone().token_map(true), mapped, trees, rejecting]
    })
}

/// The steps of each exchange, alone and beside every stage, on shards that are aligned and that are not.
fn shard_plans(device: &Capabilities) -> Vec<Plan> {
    let any = SamplerOptions::new();
    let staged = any.clone().masks(true).bias_and_penalties(true).slot_map(true).log_probs(5);
    let all =
        staged.clone().guidance(true).history_rules(true).extra_samplers(true).count_kept(true);
    let mixes =
        [any.clone().promise_no_filters(), any, staged.clone(), staged.verify(true).row_map(true)];
    let mut plans = Vec::new();
    for options in mixes.into_iter().chain([all.clone(), all.verify(true).trees(true)]) {
        for (first, exchange) in [(0, Candidates), (3, Masses), (0, Logits)] {
            let shard = Shard::new(first, 151_936, 2);
            let layout =
                Layout::new((shard, exchange), ElementType::F32, 75_968, &options).unwrap();
            let frame = shard::Frame::new(&layout, 75_968, &options);
            plans.extend(shard::plans(64, &frame, &layout, &options, device));
        }
    }
    let for_top_k =
        |smallest| shard::for_top_k(&Shard::new(0, 9, 2), &TopK::new(3).smallest(smallest));
    plans.into_iter().chain([false, true].into_iter().flat_map(for_top_k)).collect()
}

/// Plans that have every kernel that a device can get.
fn plans(device: &Capabilities) -> Vec<Plan> {
    let selections = selection_plans(device).into_iter();
    let mut plans: Vec<_> = selections.map(|(.., plan)| plan).collect();
    for tiles in head_options()
        .flat_map(|own| BlockFormat::ALL.map(|format| Tiles::new(format, &own, device)))
    {
        plans.extend(tiles.up_to(u32::MAX).into_iter().map(|tile| tiles.plan(tile)));
    }
    plans.extend(
        [false, true]
            .map(|noise| markov::plan(&WeightShape::new(Q8_0, 1000, 256), 1, noise, device)),
    );
    plans.push(attention::plan(&AttentionShape::new(1, 1, 4, 1000)));
    plans.extend(shard_plans(device));
    plans.push(edit::plan(20_000, 10_000));
    plans.extend([gather::plan(10_000), gather::for_extras()]);
    for (shape, cap) in [(Shape::new(1, 100), 0.0), (Shape::new(64, 151_936), 30.0)] {
        plans.push(score::plan(&shape, &Scoring::new(3).soft_cap(cap)));
        plans.extend(options_with_extras().map(|options| sample::plan(&shape, &options, device)));
        plans.extend(options_for_drafts().map(|options| sample::plan(&shape, &options, device)));
    }
    plans
}

/// Those, and plans for the sizes between the boundaries.
#[cfg(has_wgpu)]
pub(crate) fn dense_plans(device: &Capabilities) -> impl Iterator<Item = Plan> {
    let sizes = |most: u32| (0..=8 * most).map(|step| (f64::from(step) / 8.0).exp2() as usize);
    let shapes = move |most| {
        [1, 16, 64, 256, 100_000]
            .into_iter()
            .flat_map(move |rows| sizes(most).map(move |columns| Shape::new(rows, columns)))
    };
    let selections = shapes(24).flat_map(move |shape| {
        sizes(13).flat_map(|k| (0..6).map(move |mode| (k, mode))).map(move |(k, mode)| {
            let options = TopK::new(k).index_order(mode % 3 == 1).any_order(mode % 3 == 2);
            let options = options.smallest(mode >= 3);
            top_k::plan(ElementType::F32, &shape, &options, device)
        })
    });
    let samplers = sampler_options().flat_map(move |options| {
        shapes(20).map(move |shape| sample::plan(&shape, &options, device))
    });
    plans(device).into_iter().chain(selections).chain(samplers)
}

/// Plans for shapes on both sides of every boundary, each with its shape and its k.
fn selection_plans(device: &Capabilities) -> Vec<(Shape, usize, Plan)> {
    let around_powers = |most: u32| (0..=most).flat_map(|power| [1 << power, (1 << power) + 1]);
    let mut plans = Vec::new();
    for rows in [1, 64, 100_000] {
        for shape in around_powers(24).map(|columns| Shape::new(rows, columns)) {
            for (k, order) in around_powers(13).flat_map(|k| [(k, 0), (k, 1), (k, 2)]) {
                let options =
                    TopK::new(k).index_order(order == 1).any_order(order == 2).log_sum_exp(1.0);
                let plan = top_k::plan(ElementType::F32, &shape, &options, device);
                plans.push((shape, k, plan));
                // A page table changes no choice, so these reach each kernel that may have one.
                if order == 0 && [1, 2, 65, 257, 8193].contains(&k) && rows != 64 {
                    let paged = top_k::plan(ElementType::F32, &shape, &options.paged(true), device);
                    plans.push((shape, k, paged));
                }
            }
            for options in sampler_options().filter(|_| shape.columns <= 1 << 20) {
                plans.push((shape, 0, sample::plan(&shape, &options, device)));
            }
        }
    }
    plans
}

#[test]
fn scratch_is_at_most_a_byte_a_value_beyond_adjusted_keys_and_what_grows_with_k() {
    for (shape, k, plan) in all_devices().flat_map(|device| selection_plans(&device)) {
        let grows_with_k = if k > 512 { 12 * k } else { 0 };
        let adjusted_keys = if plan.scratch.adjusted_keys > 0 { 4 * shape.columns } else { 0 };
        let for_short_rows = if adjusted_keys > 0 { 336 } else { 0 };
        let bytes = 4 * plan.scratch.words() as usize - adjusted_keys;
        let most = shape.columns + grows_with_k + for_short_rows;
        assert!(bytes <= most, "{shape:?}, k = {k}: {bytes} bytes a row");
    }
}

#[test]
fn maps_trees_and_probabilities_take_the_scratch_that_the_manual_says() {
    let any = SamplerOptions::new().bias_and_penalties(true).log_probs(5);
    let (mapped, verified) = (any.clone().row_map(true).token_map(true), any.verify(true));
    let [trees, rejecting] = [verified.clone().trees(true), verified.draft_probs(true)];
    for (options, each, more) in [(mapped, 9, 0), (trees, 5, 2048), (rejecting, 9, 2048)] {
        for (device, columns) in all_devices().zip([1, 33, 2049, 8193, 151_936]) {
            let bytes =
                4 * sample::plan(&Shape::new(1, columns), &options, &device).scratch.words();
            assert!(
                bytes as usize <= each * columns + 352 + more,
                "{columns}, {options:?}: {bytes}"
            );
        }
    }
}

#[test]
fn the_sampler_takes_at_most_two_dispatches_unless_it_counts_or_verifies() {
    for (device, columns) in all_devices().zip([1, 8192, 8193, 151_936, 1 << 20]) {
        let any = SamplerOptions::new();
        let staged = any.clone().slot_map(true).masks(true).bias_and_penalties(true).log_probs(20);
        for (rows, options) in [(1, any), (64, staged)] {
            let plan = sample::plan(&Shape::new(rows, columns), &options, &device);
            assert!(plan.steps.len() <= 2, "{columns}, {options:?}");
        }
    }
}

#[test]
fn a_page_table_takes_no_dispatch_and_no_scratch() {
    for device in all_devices() {
        for (columns, k) in [(100, 1), (151_936, 1), (4096, 50), (100_000, 512), (131_072, 9000)] {
            let [plain, paged] = [false, true].map(|paged| {
                let options = TopK::new(k).paged(paged);
                let plan =
                    top_k::plan(ElementType::F32, &Shape::new(4, columns), &options, &device);
                (Vec::from_iter(plan.steps.iter().map(|step| step.kernel.id)), plan.scratch.words())
            });
            assert_eq!(plain, paged, "{columns}, {k}");
        }
    }
}

#[test]
fn argmax_takes_one_dispatch_where_the_device_and_the_tallies_allow() {
    let dispatches = |columns, device| {
        top_k::plan(ElementType::F32, &Shape::new(1, columns), &TopK::new(1), device).steps.len()
    };
    let [plain, capable, _] = &PORTABLE_DEVICES;
    let lengths = [8192, 8193, (1 << 22) - 1, 1 << 22, (1 << 22) + 1];
    assert_eq!(lengths.map(|columns| dispatches(columns, plain)), [1, 2, 2, 2, 2]);
    assert_eq!(lengths.map(|columns| dispatches(columns, capable)), [1, 1, 1, 1, 2]);
}

#[test]
fn an_optional_stage_takes_no_scratch_from_the_draw() {
    for (device, columns) in all_devices().zip([300, 20_000, 60_000, 151_936, 1 << 20]) {
        let parts = |options: &SamplerOptions| {
            let scratch = sample::plan(&Shape::new(1, columns), options, &device).scratch;
            [scratch.partials, scratch.bins, scratch.candidates]
        };
        let plain = SamplerOptions::new();
        let staged = parts(&plain.clone().log_probs(5).bias_and_penalties(true).verify(true));
        assert!(parts(&plain).iter().zip(staged).all(|(&own, with)| own <= with), "{columns}");
    }
}

#[test]
fn a_small_batch_reads_the_weights_once_with_a_tile_that_fits() {
    for (device, format) in
        all_devices().flat_map(|device| BlockFormat::ALL.map(|format| (device, format)))
    {
        let tiles = Tiles::new(format, &HeadOptions::new(), &device);
        assert_eq!([1, 2, 3, 4, 5, 6].map(|tokens| tiles.for_batch(tokens)), [1, 2, 4, 4, 6, 6]);
        assert_eq!(tiles.for_batch(12), 6, "{device:?}");
    }
}

#[test]
fn every_batch_has_a_prepared_tile_even_in_the_least_memory_for_matrices() {
    for device in all_devices().chain([portable(1024, super::tuning::LEAST_MATRIX_BYTES, 32)]) {
        for (options, format) in
            head_options().flat_map(|own| BlockFormat::ALL.map(|format| (own, format)))
        {
            let tiles = Tiles::new(format, &options, &device);
            let prepared = tiles.up_to(1 << 20);
            assert!(
                (1..300).chain([1 << 20]).all(|tokens| prepared.contains(&tiles.for_batch(tokens)))
            );
        }
    }
}

#[test]
fn rdna_takes_its_published_words_on_both_backends() {
    for device in [PORTABLE_DEVICES[1], native_devices()[0]] {
        let words = |format| {
            Tiles::new(format, &HeadOptions::new(), &device).plan(1).steps[0].kernel.value(WORDS)
        };
        assert_eq!([Q4K, Q5K, Q6K, Q8_0].map(words), [4, 4, 2, 4]);
    }
}

#[test]
fn the_largest_shapes_fit_the_grid() {
    for (columns, k) in
        [(1 << 28, 1), (1 << 28, 50), (1 << 28, 1 << 25), (1 << 23, 2), (1, 1 << 25)]
    {
        let shape = Shape::new(1, columns);
        let plan = top_k::plan(ElementType::F16, &shape, &TopK::new(k), &PORTABLE_DEVICES[0]);
        assert!(
            plan.steps.iter().all(|step| step.groups(&shape, 1)[0] <= 65_535),
            "{columns}, {k}"
        );
    }
}
