//! What binding accepts and refuses, and recording.

use std::sync::{Arc, Mutex};

use crate::gpu::wgpu::{self, Buffer, BufferUsages};
use crate::gpu::{Context, ContextOptions, TopKBuffers};
use wavepick::{ElementType::F16, ElementType::F32, Error, Shape, TopK};

use crate::fixture::{ENGINE, Engine, assert_refused, device_with};

#[test]
fn bindings_of_one_operation_keep_their_own_parameters() {
    let argmax = ENGINE.context.prepare_argmax(F32, Shape::new(2, 6)).unwrap();
    let logits = ENGINE.upload::<f32>(&[1.0, 2.0, 0.0, 7.0, 3.0, 9.0]);
    let outputs = [ENGINE.buffer(4), ENGINE.buffer(8)];
    let bind = |shape, output: &Buffer| {
        argmax.bind(&TopKBuffers::new(logits.slice(..), shape, output.slice(..))).unwrap()
    };
    ENGINE.run(&[
        &bind(Shape::new(1, 6), &outputs[0]),
        &bind(Shape::new(2, 2).with_offset(1), &outputs[1]),
    ]);
    assert_eq!(outputs.each_ref().map(|output| ENGINE.words(output)), [vec![5], vec![0, 0]]);
}

#[test]
fn another_devices_queue_is_refused() {
    let (_other, queue) = device_with(wgpu::Limits::default());
    assert_refused(Context::new(&ENGINE.device, &queue), "queue is another device's");
}

#[test]
fn a_later_operation_reads_an_earlier_ones_output() {
    let (logits, indices) = (ENGINE.upload::<f32>(&[4.0, 9.0, 1.0, 7.0]), ENGINE.buffer(12));
    let (values, lowest) = (ENGINE.buffer(12), ENGINE.buffer(4));
    let best =
        ENGINE.context.prepare_top_k(F32, Shape::new(1, 4), &TopK::new(3).values(true)).unwrap();
    let worst =
        ENGINE.context.prepare_top_k(F32, Shape::new(1, 3), &TopK::new(1).smallest(true)).unwrap();
    let first = TopKBuffers::new(logits.slice(..), Shape::new(1, 4), indices.slice(..))
        .values(values.slice(..));
    let second = TopKBuffers::new(values.slice(..), Shape::new(1, 3), lowest.slice(..));
    ENGINE.run(&[&best.bind(&first).unwrap(), &worst.bind(&second).unwrap()]);
    assert_eq!(ENGINE.words(&lowest), [2]);
}

#[test]
fn one_buffer_needs_the_pooled_option_and_ranges_that_do_not_overlap() {
    let pool = ENGINE.upload::<f32>(&[1.0, 5.0, 2.0, 3.0, 0.0]);
    let shape = Shape::new(1, 4);
    let bind = |context: &Context, output_at: u64| {
        let buffers = TopKBuffers::new(pool.slice(..), shape, pool.slice(output_at..));
        context.prepare_argmax(F32, shape)?.bind(&buffers)
    };
    assert_refused(bind(&ENGINE.context, 16), "logits is in the same buffer as indices");

    let options = ContextOptions::new().pooled(true).runtime_checks(true);
    let pooled = Context::with_options(&ENGINE.device, &ENGINE.queue, &options).unwrap();
    assert!(matches!(
        bind(&pooled, 12),
        Err(Error::Overlap { first: "logits", second: "indices", .. })
    ));
    ENGINE.run(&[&bind(&pooled, 16).unwrap()]);
    assert_eq!(ENGINE.words(&pool)[4], 1);
}

#[test]
fn binding_names_what_is_wrong() {
    let shape = Shape::new(2, 20_000);
    let argmax = ENGINE.context.prepare_argmax(F32, shape).unwrap();
    let (logits, indices) = (ENGINE.buffer(160_004), ENGINE.buffer(16));
    let scratch = ENGINE.buffer(argmax.scratch_bytes() + 16);
    let bind = |logits, shape, indices| {
        argmax.bind(&TopKBuffers::new(logits, shape, indices).scratch(scratch.slice(..)))
    };
    let good = TopKBuffers::new(logits.slice(..), shape, indices.slice(..));

    assert!(bind(logits.slice(4..), shape, indices.slice(8..)).is_ok());
    assert_refused(
        bind(logits.slice(..), Shape::new(3, 1), indices.slice(..)),
        "rows is 3, past the limit of 2",
    );
    assert_refused(
        bind(logits.slice(..), Shape::new(1, 20_001), indices.slice(..)),
        "columns is 20001, past the limit of 20000",
    );
    assert_refused(
        bind(logits.slice(8..), shape, indices.slice(..)),
        "logits holds 159996 bytes, but 160000",
    );
    assert_refused(bind(logits.slice(2..), shape, indices.slice(..)), "logits is at byte 2");
    assert_refused(
        bind(logits.slice(..), shape, indices.slice(..4)),
        "indices holds 4 bytes, but 8",
    );
    assert_refused(bind(logits.slice(..), shape, scratch.slice(..)), "scratch and indices overlap");
    assert_refused(argmax.bind(&good), "scratch is missing, but must be passed");
    assert_refused(argmax.bind(&good.clone().scratch(scratch.slice(4..))), "scratch is at byte 4");
    assert_refused(argmax.bind(&good.clone().values(indices.slice(8..))), "values is passed");

    let unusable = ENGINE.raw_buffer(16, BufferUsages::COPY_DST);
    assert_refused(bind(logits.slice(..), shape, unusable.slice(..)), "indices is a buffer with");
    assert_refused(ENGINE.context.read::<u32>(unusable.slice(..)), "range is in a buffer with");
    assert_refused(ENGINE.context.read::<u8>(indices.slice(1..)), "range is bytes 1 to 16");

    let with_sums = ENGINE
        .context
        .prepare_top_k(F16, Shape::new(1, 3), &TopK::new(0).log_sum_exp(1.0))
        .unwrap();
    let half_a_word_short = ENGINE.raw_buffer(6, BufferUsages::STORAGE);
    let buffers =
        TopKBuffers::new(half_a_word_short.slice(..), Shape::new(1, 3), indices.slice(..));
    assert_refused(with_sums.bind(&buffers), "log_sum_exp is missing");
    assert_refused(with_sums.bind(&buffers.log_sum_exp(indices.slice(..))), "logits holds 6 bytes");
}

#[test]
fn a_row_must_fit_one_binding() {
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 4096, ..Default::default() };
    let (device, queue) = device_with(limits);
    let context = Context::new(&device, &queue).unwrap();
    let (logits, indices) =
        (context.create_buffer(9000).unwrap(), context.create_buffer(8).unwrap());
    let argmax = context.prepare_argmax(F32, Shape::new(2, 2000)).unwrap();
    let bind = |shape| argmax.bind(&TopKBuffers::new(logits.slice(..), shape, indices.slice(..)));
    assert!(bind(Shape::new(2, 1024)).is_ok());
    assert!(matches!(
        bind(Shape::new(1, 1025)),
        Err(Error::TooLarge { argument: "logits", limit: 4096, .. })
    ));
}

#[test]
fn a_device_below_the_downlevel_limits_is_refused() {
    let least = wgpu::Limits::downlevel_defaults();
    let (device, queue) =
        device_with(wgpu::Limits { max_compute_workgroup_storage_size: 16_348, ..least });
    assert_refused(Context::new(&device, &queue), "max_compute_workgroup_storage_size is 16348");
}

/// With four bindings the indices and the log-sum-exp are copies, whose bindings start within the values.
#[test]
fn downlevel_limits_serve_outputs_that_touch_each_other() {
    let (device, queue) = device_with(wgpu::Limits::downlevel_defaults());
    let (context, shape) = (Context::new(&device, &queue).unwrap(), Shape::new(1, 4));
    let top_k =
        context.prepare_top_k(F32, shape, &TopK::new(2).values(true).log_sum_exp(1.0)).unwrap();
    let logits = context.upload(&[0.5, 300.0, -1.0, 2.0_f32]).unwrap();
    let (all, scratch) = (
        context.upload(&[9_u32; 7]).unwrap(),
        context.create_buffer(top_k.scratch_bytes()).unwrap(),
    );
    let buffers =
        TopKBuffers::new(logits.slice(..), shape, all.slice(8..16)).scratch(scratch.slice(..));
    let buffers = buffers.values(all.slice(..8)).log_sum_exp(all.slice(16..24));
    context.run(&[top_k.bind(&buffers).unwrap()]).unwrap();
    let [best, second] = [300.0, 2.0].map(f32::to_bits);
    assert_eq!(context.read::<u32>(all.slice(..)).unwrap(), [best, second, 1, 3, best, 0, 9]);
}

#[test]
fn wgpu_errors_come_back_typed_and_the_callers_handler_stays() {
    let engine = Engine::new();
    let heard = Arc::new(Mutex::new(0));
    let counter = heard.clone();
    engine.device.on_uncaptured_error(Arc::new(move |_| *counter.lock().unwrap() += 1));

    let argmax = engine.context.prepare_argmax(F32, Shape::new(1, 1)).unwrap();
    let (foreign, indices) = (ENGINE.buffer(4), engine.buffer(4));
    let bound =
        argmax.bind(&TopKBuffers::new(foreign.slice(..), Shape::new(1, 1), indices.slice(..)));
    assert!(matches!(bound, Err(Error::Device { .. })));
    assert_eq!(*heard.lock().unwrap(), 0);

    engine.raw_buffer(4, BufferUsages::empty());
    assert_eq!(*heard.lock().unwrap(), 1);
}
