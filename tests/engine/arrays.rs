//! What the host refuses of an engine's arrays. The conformance list has what the device does.

use wavepick::NumberType::{F32, I32, I64};
use wavepick::Setting::*;
use wavepick::{Array, ElementType, SamplerOptions, Sampling, SettingArrays, Shape, SlotCapacity};

use crate::fixture::{ENGINE, assert_refused};
use crate::gpu::{SamplerBuffers, wgpu::BufferSlice};

#[test]
fn a_refused_binding_names_its_cause() {
    let (context, shape) = (&ENGINE.context, Shape::new(2, 8));
    let (options, widest) =
        (SamplerOptions::new().promise_no_filters(), SlotCapacity::new().history(3));
    let prepare = |options: &SamplerOptions, widest| {
        context.prepare_sampler_for_arrays(ElementType::F32, shape, options, widest)
    };
    assert_refused(prepare(&options.clone().verify(true), widest), "verify is on");
    assert_refused(prepare(&options, widest.bias(1025)), "bias is 1025, past the limit of 1024");
    let sampler = prepare(&options, widest).unwrap();
    let [input, results, scratch] =
        [64, 16, sampler.scratch_bytes()].map(|bytes| ENGINE.buffer(bytes));
    let (input, results) = (input.slice(..), results.slice(..));
    let buffers = SamplerBuffers::without_slots(input, shape, results).scratch(scratch.slice(..));
    let seeded = || SettingArrays::<BufferSlice>::new(Sampling::new().seed(1));
    let array = |number, rows, width| Array::new(input, number, Shape::new(rows, width));
    let with = |setting, array| seeded().with(setting, array);

    let empty = Array::new(input, I64, Shape::new(2, 0).with_offset(usize::MAX));
    sampler.bind_arrays(&buffers, &with(History, empty)).unwrap();
    for (arrays, start) in [
        (SettingArrays::new(Sampling::new()), "seed is missing"),
        (SettingArrays::new(Sampling::new().history(&[1])), "history is among the shared"),
        (with(TopP, array(I32, 2, 1)), "top_p is I32"),
        (with(TopK, array(I32, 2, 2)), "top_k is 2 wide"),
        (with(TopK, array(I32, 0, 1)), "top_k holds 0 rows"),
        (with(Seed, array(I64, 9, 1)), "seed holds 8 numbers, but 9"),
        (with(History, array(I32, 2, 4)), "history is 4, past the limit of 3"),
        (with(BiasTokens, array(I32, 2, 1)), "bias_amounts is missing"),
        (
            with(BiasTokens, array(I32, 2, 1)).with(BiasAmounts, array(F32, 2, 2)),
            "bias_amounts is 2 wide",
        ),
        (with(Seed, array(I64, 2, 1).mapped(true)), "index_map is missing"),
        (with(IndexMap, array(I32, 2, 1)), "index_map is passed"),
        (with(TopK, Array::new(input.slice(2..), I32, Shape::new(2, 1))), "top_k is at byte 2"),
        (with(TopK, Array::new(results, I32, Shape::new(2, 1))), "array_0 and results overlap"),
    ] {
        assert_refused(sampler.bind_arrays(&buffers, &arrays), start);
    }
    let short = buffers.clone().scratch(scratch.slice(16..));
    assert_refused(sampler.bind_arrays(&short, &seeded()), "scratch holds");
    assert_refused(sampler.bind(&buffers), "slots is missing");
    let on_slots = context.prepare_sampler(ElementType::F32, shape, &options).unwrap();
    assert_refused(on_slots.bind_arrays(&buffers, &seeded()), "arrays is passed");
}

#[test]
fn the_host_names_the_row_of_a_bad_number() {
    let requests = |setting, numbers: &[i64]| {
        let history = Array::new(bytemuck::cast_slice(&[1, 2]), I32, Shape::new(1, 2));
        let arrays = SettingArrays::new(Sampling::new().max_tokens(4));
        let history = history.mapped(setting == IndexMap);
        arrays.with(History, history).with(setting, numbers.into()).requests(2)
    };
    assert_refused(requests(HistoryLength, &[2, 3]), "history_length is 3 for row 1");
    assert_refused(requests(HistoryLength, &[-1, 0]), "history_length is -1 for row 0");
    assert_refused(requests(IndexMap, &[0, 1 << 32]), "index_map is 4294967296 for row 1");
    assert_refused(requests(MinTokens, &[4, 5]), "min_tokens is 5 for row 1");
}
