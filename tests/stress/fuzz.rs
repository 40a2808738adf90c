//! Random shapes, ranges and settings, with garbage in every input. A call is refused by our own
//! validation, or stays in bounds.

use std::sync::LazyLock;

use wavepick::{Array, NumberType, Sampling, Setting, SettingArrays, Shape, TopK, WeightShape};
use wavepick::{
    AttentionShape, BlockFormat, ElementType, Order, PageTable, SamplerOptions, Scoring,
    SlotCapacity,
};

use crate::pool::{Pool, Use::*};
use crate::requests::{any_request, with_rules, with_samplers};
use crate::rig::Rig;
use crate::rig::gpu::{
    AttentionBuffers, HeadBuffers, MarkovBuffers, SamplerBuffers, ScoreBuffers, TopKBuffers,
};

pub static RIG: LazyLock<Rig> = LazyLock::new(Rig::new);

/// `WAVEPICK_FUZZ_CASES` asks for more.
pub fn fuzz(case: impl Fn(&mut Pool) -> bool) {
    let cases = std::env::var("WAVEPICK_FUZZ_CASES").map_or(60, |cases| cases.parse().unwrap());
    let accepted = (0..cases).filter(|&seed| {
        println!("seed {seed}");
        case(&mut Pool::new(seed))
    });
    let accepted = accepted.count() as u64;
    assert!(cases / 4 < accepted && accepted < cases, "{accepted} of {cases} were accepted");
}

fn fuzz_top_k(element: ElementType, largest: Shape, k: usize, has_extras: bool, by_index: bool) {
    let options = TopK::new(k).values(has_extras).smallest(has_extras).index_order(by_index);
    let options = options.any_order(has_extras && k > 256);
    let options = if has_extras { options.log_sum_exp(0.5) } else { options };
    fuzz_top_k_with(element, largest, k, options);
}

fn fuzz_top_k_with(element: ElementType, largest: Shape, k: usize, options: TopK) {
    let [has_extras, is_unordered, is_paged] = [TopK::values, TopK::any_order, TopK::paged]
        .map(|set| set(options.clone(), true) == options);
    let top_k = RIG.context.prepare_top_k(element, largest, &options).unwrap();
    fuzz(|pool| {
        pool.is_unordered = is_unordered;
        let (rows, columns) = (pool.size(largest.rows()), pool.size(largest.columns()));
        let (shape, extent) = pool.matrix(rows, columns);
        let (rows_each, compression) = (pool.size(3) as u32, pool.size(3) as u32);
        let (has_starts, has_lengths) = (pool.rng.bool(), pool.rng.bool());
        let (rows, unit) = (rows as u64, element.bytes() as u64);
        let slots = rows.saturating_mul(k as u64);
        let [is_wide, has_ends] = [(); 2].map(|()| pool.rng.bool());
        let words = |entries: u64| entries.saturating_mul(1 + u64::from(is_wide));
        let indices = pool.place(Output, words(slots), 4);
        let starts = pool.place(Input, words(rows), 4);
        let values = pool.place(Output, slots.saturating_mul(unit).div_ceil(4), 4);
        let lengths = pool.place(Input, words(rows.div_ceil(rows_each.max(1).into())), 4);
        let sums = pool.place(Output, rows.saturating_mul(2), 4);
        let scratch = pool.place(Scratch, top_k.scratch_bytes().div_ceil(16), 16);
        let pages = is_paged.then(|| {
            let (page_size, page_count) = (pool.size(64), pool.size(20_000));
            let map = pool.rng.bool().then(|| pool.place(Input, rows, 4));
            let sequences = if has_lengths { rows / u64::from(rows_each.max(1)) } else { rows };
            let table_rows = if map.is_some() { pool.size(4) } else { sequences as usize };
            let width = pool.size(largest.columns() / 16);
            let (shape, extent) = pool.matrix(table_rows, width);
            let [entries, status] = [pool.place(Input, extent, 4), pool.place(Output, rows, 4)];
            (entries, shape, page_size, page_count, map, status)
        });
        let logits = pool.place(Input, extent, unit);
        pool.try_call(&RIG, |at| {
            let mut buffers = TopKBuffers::new(at[logits], shape, at[indices])
                .scratch(at[scratch])
                .i64_indices(is_wide);
            if has_extras {
                buffers = buffers.values(at[values]).log_sum_exp(at[sums]);
            }
            if let Some((entries, shape, page_size, page_count, map, status)) = pages {
                let table = PageTable::new(at[entries], shape, page_size, page_count);
                let table = map.iter().fold(table, |table, &map| table.table_map(at[map]));
                buffers = buffers.page_table(table, at[status]);
            }
            if has_starts {
                buffers = if is_wide {
                    buffers.starts_i64(at[starts])
                } else {
                    buffers.starts(at[starts])
                };
            }
            if has_lengths {
                let list = at[lengths];
                buffers = match (rows_each, compression, has_ends, is_wide) {
                    (1, _, true, true) => buffers.ends_i64(list),
                    (1, _, true, false) => buffers.ends(list),
                    (1, 1, _, false) => buffers.lengths(list),
                    (.., false) => buffers.sequence_lengths(list, rows_each, compression),
                    _ => buffers.sequence_lengths_i64(list, rows_each, compression),
                };
            }
            top_k.bind(&buffers)
        })
    });
}

#[test]
fn argmax() {
    fuzz_top_k(ElementType::Bf16, Shape::new(3, 20_000), 1, false, false);
}

#[test]
fn top_k_of_short_rows() {
    fuzz_top_k(ElementType::F16, Shape::new(9, 300), 7, true, false);
}

#[test]
fn top_k_of_many_short_rows() {
    fuzz_top_k(ElementType::Bf16, Shape::new(1600, 70), 2, true, false);
}

#[test]
fn top_k_of_long_rows() {
    fuzz_top_k(ElementType::F32, Shape::new(3, 20_000), 50, false, false);
}

#[test]
fn top_k_of_nominees_in_any_order() {
    fuzz_top_k(ElementType::F16, Shape::new(2, 30_000), 300, true, false);
}

#[test]
fn top_k_by_radix() {
    fuzz_top_k(ElementType::F32, Shape::new(2, 12_000), 5000, false, false);
}

#[test]
fn top_k_in_index_order() {
    fuzz_top_k(ElementType::F16, Shape::new(9, 300), 7, true, true);
    fuzz_top_k(ElementType::F32, Shape::new(3, 20_000), 50, false, true);
    fuzz_top_k(ElementType::F32, Shape::new(2, 12_000), 5000, false, true);
}

#[test]
fn top_k_through_a_page_table() {
    for (largest, k) in [(Shape::new(9, 300), 7), (Shape::new(3, 20_000), 1)] {
        fuzz_top_k_with(ElementType::F16, largest, k, TopK::new(k).paged(true));
    }
}

fn usual_stages() -> SamplerOptions {
    SamplerOptions::new().masks(true).bias_and_penalties(true).log_probs(3).count_kept(true)
}

fn has(options: &SamplerOptions, stage: fn(SamplerOptions, bool) -> SamplerOptions) -> bool {
    stage(options.clone(), true) == *options
}

/// Its slots chain, and have a map, if it has masks.
fn fuzz_sampler(element: ElementType, largest: Shape, verifies: bool, options: SamplerOptions) {
    let [has_stages, has_rules, has_samplers] =
        [SamplerOptions::masks, SamplerOptions::history_rules, SamplerOptions::extra_samplers]
            .map(|stage| has(&options, stage));
    let [has_row_map, has_token_map, has_trees, has_probs] = [
        SamplerOptions::row_map,
        SamplerOptions::token_map,
        SamplerOptions::trees,
        SamplerOptions::draft_probs,
    ]
    .map(|stage| has(&options, stage));
    let options = options.slot_map(has_stages);
    let options = options.verify(verifies).i64_tokens(verifies).chain(has_stages);
    let sampler = RIG.context.prepare_sampler(element, largest, &options).unwrap();
    let capacity = SlotCapacity::new().history(16).bias(8).stop_tokens(2).sequences(16);
    let slots = RIG.context.create_slots(largest.rows(), capacity).unwrap();
    fuzz(|pool| {
        let (rows, columns) = (pool.size(largest.rows()), pool.size(largest.columns()));
        let own_rows = if has_row_map { pool.size(3) } else { rows };
        let own_columns = if has_token_map { pool.size(columns.clamp(1, 4)) } else { columns };
        let (shape, extent) = pool.matrix(own_rows, own_columns);
        let requests = Vec::from_iter((0..slots.count()).map(|_| {
            let request = any_request(&mut pool.rng, columns, has_stages);
            let request = if has_rules { with_rules(request, &mut pool.rng) } else { request };
            if has_samplers { with_samplers(request, &mut pool.rng) } else { request }
        }));
        let edited = [slots.count(), slots.count(), 30].map(|most| pool.size(most));
        let appended = Vec::from_iter((0..pool.rng.usize(..40)).map(|_| pool.rng.u32(..400)));
        let [has_map, has_masks, has_mask_map] =
            [(); 3].map(|()| pool.rng.bool() && (has_stages || pool.rarely()));
        let mask_count = if has_mask_map { pool.size(4) } else { rows };
        let mask_width = pool.size(largest.columns() / 30);
        let (mask_shape, mask_extent) = pool.matrix(mask_count, mask_width);
        let slot_map = pool.place(Input, rows as u64, 4);
        let results = pool.place(Output, sampler.result_bytes() / 4, 4);
        let masks = pool.place(Input, mask_extent, 4);
        let mask_map = pool.place(Input, rows as u64, 4);
        let scratch = pool.place(Scratch, sampler.scratch_bytes().div_ceil(16), 16);
        let drafts = pool.place(Input, rows.saturating_sub(1) as u64, 4);
        let row_map = has_row_map.then(|| pool.place(Input, rows as u64, 4));
        let token_map = has_token_map.then(|| pool.place(Input, own_columns as u64, 4));
        let parents = has_trees.then(|| pool.place(Parents, rows.saturating_sub(1) as u64, 4));
        let probs = has_probs.then(|| pool.place(Input, rows.saturating_mul(columns) as u64, 4));
        let unconditional = has_rules.then(|| pool.place(Input, extent, element.bytes() as u64));
        let logits = pool.place(Input, extent, element.bytes() as u64);
        pool.try_call(&RIG, |at| {
            for (slot, request) in requests.iter().enumerate() {
                slots.write(slot, request).or_else(|_| slots.clear(slot))?;
            }
            // Any of these may be refused.
            let [from, to, length] = edited;
            let _ = (
                slots.append(from, &appended),
                slots.fork(from, to, 1),
                slots.truncate(to, length),
            );
            let mut buffers =
                SamplerBuffers::new(at[logits], shape, &slots, at[results]).scratch(at[scratch]);
            if has_map || verifies {
                buffers = buffers.slot_map(at[slot_map]);
            }
            if verifies {
                buffers = buffers.drafts(at[drafts]);
            }
            buffers = row_map.iter().fold(buffers, |all, &map| all.row_map(at[map], rows));
            buffers = token_map.iter().fold(buffers, |all, &map| all.token_map(at[map], columns));
            buffers = parents.iter().fold(buffers, |all, &list| all.parents(at[list]));
            buffers = probs.iter().fold(buffers, |all, &list| all.draft_probs(at[list]));
            if let Some(range) = unconditional {
                buffers = buffers.unconditional(at[range]);
            }
            if has_masks {
                buffers = buffers.masks(at[masks], mask_shape);
            }
            if has_masks && has_mask_map {
                buffers = buffers.mask_map(at[mask_map]);
            }
            sampler.bind(&buffers)
        })
    });
}

#[test]
fn verifying_short_rows() {
    fuzz_sampler(ElementType::F16, Shape::new(6, 300), true, usual_stages());
}

#[test]
fn sampling_long_rows() {
    fuzz_sampler(ElementType::F32, Shape::new(3, 17_000), false, usual_stages());
}

#[test]
fn sampling_with_promises() {
    let options = SamplerOptions::new;
    for promise in [options().promise_top_k(40), options().promise_no_filters()] {
        fuzz_sampler(ElementType::F32, Shape::new(6, 300), false, promise.clone());
        fuzz_sampler(ElementType::Bf16, Shape::new(3, 17_000), false, promise);
    }
}

#[test]
fn verifying_with_transforms_and_rules() {
    let options = SamplerOptions::new().masks(true).transforms(true).guidance(true);
    let options = options.with_stages_for(&Sampling::new().no_repeat_ngram(2));
    fuzz_sampler(ElementType::F16, Shape::new(6, 300), true, options.promise_top_k(40));
}

#[test]
fn verifying_trees_of_mapped_rows() {
    let options = SamplerOptions::new().masks(true).bias_and_penalties(true).promise_top_k(40);
    fuzz_sampler(ElementType::F16, Shape::new(6, 300), true, options.trees(true).row_map(true));
}

#[test]
fn rejection_sampling_of_mapped_tokens() {
    let options = SamplerOptions::new().promise_top_k(40).draft_probs(true).token_map(true);
    fuzz_sampler(ElementType::F32, Shape::new(6, 300), true, options);
}

#[test]
#[cfg_attr(
    not(feature = "hip-tests"),
    ignore = "lavapipe takes minutes to compile it, so scripts/check-all runs it"
)]
fn sampling_with_every_stage() {
    let options = usual_stages().guidance(true).history_rules(true).extra_samplers(true);
    fuzz_sampler(ElementType::F16, Shape::new(3, 2500), false, options.clone());
    fuzz_arrays(options);
}

#[test]
fn sampling_from_arrays() {
    fuzz_arrays(usual_stages());
}

fn fuzz_arrays(options: SamplerOptions) {
    let (largest, widest) =
        (Shape::new(6, 300), SlotCapacity::new().history(30).bias(8).stop_tokens(8));
    let has_extras = has(&options, SamplerOptions::extra_samplers);
    let widest = widest.sequences(if has_extras { 20 } else { 0 });
    let sampler = RIG
        .context
        .prepare_sampler_for_arrays(ElementType::F16, largest, &options, widest)
        .unwrap();
    fuzz(|pool| {
        let (rows, columns) = (pool.size(6), pool.size(300));
        let (shape, extent) = pool.matrix(rows, columns);
        let shared =
            any_request(&mut pool.rng, columns, true).history(&[]).bias(&[]).stop_tokens(&[]);
        let [one_stream, has_map, has_bias] = [(); 3].map(|()| pool.rng.bool());
        let mut placed = Vec::new();
        for &setting in Setting::ALL {
            let is_passed = match setting {
                Setting::IndexMap => has_map,
                Setting::BiasTokens | Setting::BiasAmounts => has_bias,
                Setting::History => true,
                _ if setting > Setting::IndexMap => has_extras && pool.rng.u8(..8) == 0,
                _ => pool.rng.u8(..4) == 0,
            };
            let is_mapped = has_map
                && setting != Setting::IndexMap
                && (setting == Setting::History || pool.rng.bool());
            let width = match setting {
                Setting::History => pool.size(30),
                _ if setting.is_list() => 5,
                _ => 1,
            };
            let (shape, extent) = match setting {
                Setting::History => pool.matrix(rows, width),
                _ => (Shape::new(rows, width), rows.saturating_mul(width) as u64),
            };
            let number = match setting.is_float() {
                true => NumberType::F32,
                false => pool.rng.choice([NumberType::I32, NumberType::I64]).unwrap(),
            };
            if is_passed {
                let list = pool.place(Input, extent.saturating_mul(number.bytes() as u64 / 4), 4);
                placed.push((setting, list, number, shape, is_mapped));
            }
        }
        let results = pool.place(Output, sampler.result_bytes() / 4, 4);
        let scratch = pool.place(Scratch, sampler.scratch_bytes().div_ceil(16), 16);
        let logits = pool.place(Input, extent, 2);
        pool.try_call(&RIG, |at| {
            let shared = SettingArrays::new(shared.clone()).one_stream(one_stream);
            let arrays =
                placed.iter().fold(shared, |all, &(setting, list, number, shape, is_mapped)| {
                    all.with(setting, Array::new(at[list], number, shape).mapped(is_mapped))
                });
            let buffers = SamplerBuffers::without_slots(at[logits], shape, at[results]);
            let buffers = if has_extras { buffers.unconditional(at[logits]) } else { buffers };
            sampler.bind_arrays(&buffers.scratch(at[scratch]), &arrays)
        })
    });
}

#[test]
fn scoring() {
    let options =
        Scoring::new(3).temperature(0.5).logit_scale(2.0).soft_cap(9.0).order(Order::SGLANG);
    let scoring =
        RIG.context.prepare_scoring(ElementType::Bf16, Shape::new(3, 9000), &options).unwrap();
    fuzz(|pool| {
        let (rows, columns) = (pool.size(3), pool.size(9000));
        let (shape, extent) = pool.matrix(rows, columns);
        let [ids, log_probs, ranks] =
            [Input, Output, Output].map(|own| pool.place(own, (rows as u64).saturating_mul(3), 4));
        let scratch = pool.place(Scratch, scoring.scratch_bytes().div_ceil(16), 16);
        let logits = pool.place(Input, extent, 2);
        pool.try_call(&RIG, |at| {
            let buffers = ScoreBuffers::new(at[logits], shape, at[ids], at[log_probs], at[ranks]);
            scoring.bind(&buffers.scratch(at[scratch]))
        })
    });
}

#[test]
fn head() {
    use {BlockFormat::*, wavepick::Products::*};
    for (format, width, element, products) in [
        (Q4K, 3 * 256, ElementType::F32, Vectors),
        (Q6K, 3 * 256, ElementType::F32, Vectors),
        (Q8_0, 3 * 32, ElementType::F32, Matrices),
        (Q4_0, 3 * 32, ElementType::F16, Vectors),
        (Bf16, 3 * 32, ElementType::Bf16, RoundedMatrices),
    ] {
        let (all, unit) = (WeightShape::new(format, 70, width), format.alignment() as u64);
        let options = wavepick::HeadOptions::new().hidden(element).products(products);
        let head = RIG.context.prepare_head_with(all, 2, &options).unwrap();
        let state_quads = width * if element == ElementType::F32 { 4 } else { 2 } / 16;
        fuzz(|pool| {
            let (tokens, rows) = (pool.size(2), pool.size(70));
            let (shape, extent) = pool.matrix(tokens, rows);
            let (row_units, cut) = (all.row_bytes() as u64 / unit, pool.rng.usize(..=rows.min(70)));
            let first_rows = pool.place(Input, cut as u64 * row_units, unit);
            let output = pool.place(Output, extent, 4);
            let hidden = pool.place(Input, tokens.saturating_mul(state_quads) as u64, 16);
            let rest = pool.place(Input, ((rows - cut) as u64).saturating_mul(row_units), unit);
            pool.try_call(&RIG, |at| {
                head.bind(&HeadBuffers::new(
                    [at[first_rows], at[rest]],
                    at[hidden],
                    at[output],
                    shape,
                ))
            })
        });
    }
}

#[test]
fn markov() {
    let matrix = WeightShape::new(BlockFormat::Q8_0, 77, 96);
    let markov = RIG.context.prepare_markov(ElementType::F16, matrix, 4).unwrap();
    fuzz(|pool| {
        let (steps, columns) = (pool.size(4), if pool.rarely() { pool.size(77) } else { 77 });
        let (shape, extent) = pool.matrix(steps, columns);
        let embeddings = pool.place(Input, matrix.bytes() / 2, 2);
        let tokens = pool.place(Output, steps as u64, 4);
        let first_token = pool.place(Input, 1, 4);
        let status = pool.place(Output, 1, 4);
        let logits = pool.place(Input, extent, 2);
        let scratch = pool.place(Scratch, markov.scratch_bytes().div_ceil(16), 16);
        let weights = pool.place(Input, matrix.bytes() / 2, 2);
        pool.try_call(&RIG, |at| {
            let [embeddings, weights, logits, first_token, tokens, status, scratch] =
                [embeddings, weights, logits, first_token, tokens, status, scratch]
                    .map(|range| at[range]);
            markov.bind(&MarkovBuffers {
                embeddings,
                weights,
                logits,
                shape,
                first_token,
                tokens,
                status,
                scratch,
            })
        })
    });
}

#[test]
fn attention() {
    let attention = RIG.context.prepare_attention(AttentionShape::new(3, 3, 72, 40)).unwrap();
    fuzz(|pool| {
        let [tokens, heads, quads, capacity] = [3, 3, 18, 40].map(|most| pool.size(most));
        let width = quads.saturating_mul(if pool.rarely() { 3 } else { 4 });
        let shape = AttentionShape::new(tokens, heads, width, capacity);
        let query_quads = tokens.saturating_mul(heads).saturating_mul(quads) as u64;
        let queries = pool.place(Input, query_quads, 16);
        let output = pool.place(Output, query_quads, 16);
        let sinks = pool.place(Input, heads as u64, 4);
        let status = pool.place(Output, 1, 4);
        let ring = pool.place(Input, 2, 4);
        let scratch = pool.place(Scratch, attention.scratch_bytes().div_ceil(16), 16);
        let kv = pool.place(Input, capacity.saturating_mul(quads) as u64, 16);
        pool.try_call(&RIG, |at| {
            let [queries, kv, sinks, ring, output, status, scratch] =
                [queries, kv, sinks, ring, output, status, scratch].map(|range| at[range]);
            let buffers =
                AttentionBuffers { shape, queries, kv, sinks, ring, output, status, scratch };
            attention.bind(&buffers)
        })
    });
}

/// A builder method takes `self` and returns `Self`. Two types may share a name, and so a call.
#[test]
fn every_builder_method_is_called() {
    let types = [
        "TopK",
        "Sampling",
        "SamplerOptions",
        "Scoring",
        "Order",
        "SlotCapacity",
        "Buffers<Slice>",
        "Array<List>",
        "PageTable<List>",
        "Arrays<List>",
    ];
    let builders = include_str!("../../docs/public-api.txt").lines().filter_map(|line| {
        let (owner, name) =
            line.strip_suffix("-> Self")?.split_once("(self")?.0.rsplit_once("::")?;
        types.iter().any(|suffix| owner.ends_with(suffix)).then_some(name)
    });
    let source = concat!(
        include_str!("fuzz.rs"),
        include_str!("fuzz_shards.rs"),
        include_str!("requests.rs")
    );
    let (called, missing): (Vec<_>, Vec<_>) =
        builders.partition(|name| source.contains(&format!(".{name}(")));
    assert!(!called.is_empty() && missing.is_empty(), "the fuzzer never calls {missing:?}");
}
