//! The engine level, with streams, pointers and graphs that the test makes as an engine would.

use std::ffi::c_void;
use std::ptr::null_mut;

use hip_sys::hiprt::*;
use wavepick::hip::{Buffer, Context, SamplerBuffers, Stream, TopKBuffers};
use wavepick::{
    ElementType, Error, Logits, NONE, Picker, Result, SamplerOptions, Sampling, Shape,
    SlotCapacity, TopK,
};

/// Calls HIP, which must succeed.
macro_rules! hip {
    ($call:expr) => {
        // SAFETY: Every handle and pointer here is live, and none is freed.
        assert_eq!(unsafe { $call }, hipError_t::hipSuccess)
    };
}

struct Engine {
    raw_stream: hipStream_t,
    stream: Stream,
    context: Context,
}

impl Engine {
    fn new() -> Self {
        let mut raw_stream = null_mut();
        hip!(hipStreamCreateWithFlags(&raw mut raw_stream, hipStreamNonBlocking));
        // SAFETY: The stream is never destroyed.
        let stream = unsafe { Stream::from_raw(raw_stream.cast()) };
        Self {
            raw_stream,
            stream,
            context: Context::new(0, stream).expect("the tests need a HIP device"),
        }
    }

    fn upload<T>(&self, values: &[T]) -> Buffer {
        let mut pointer = null_mut();
        hip!(hipMalloc(&raw mut pointer, size_of_val(values)));
        let buffer = wrap(pointer, size_of_val(values) as u64);
        self.write(&buffer, values);
        buffer
    }

    fn write<T>(&self, buffer: &Buffer, values: &[T]) {
        let from = values.as_ptr().cast_mut().cast();
        hip!(hipMemcpyHtoDAsync(buffer.as_ptr(), from, size_of_val(values), self.raw_stream));
        hip!(hipStreamSynchronize(self.raw_stream));
    }

    /// Captures the work, and returns what replays it.
    fn capture(&self, work: impl FnOnce()) -> Box<dyn Fn()> {
        let (stream, mut graph, mut executable) = (self.raw_stream, null_mut(), null_mut());
        hip!(hipStreamBeginCapture(stream, hipStreamCaptureMode::hipStreamCaptureModeThreadLocal));
        work();
        hip!(hipStreamEndCapture(stream, &raw mut graph));
        hip!(hipGraphInstantiate(&raw mut executable, graph, null_mut(), null_mut(), 0));
        Box::new(move || hip!(hipGraphLaunch(executable, stream)))
    }
}

fn wrap(pointer: *mut c_void, bytes: u64) -> Buffer {
    // SAFETY: The tests free no such memory, and run no work on a pointer that they made up.
    unsafe { Buffer::from_raw(pointer, bytes) }
}

fn noise(count: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(4);
    (0..count).map(|_| 8.0 * rng.f32()).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, start: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn a_graph_replays_top_k_with_new_lengths() {
    let (engine, shape, options) = (Engine::new(), Shape::new(2, 40_000), TopK::new(20));
    let values = noise(80_000);
    let top_k = engine.context.prepare_top_k(ElementType::F32, shape, &options).unwrap();
    let (logits, lengths) = (engine.upload(&values), engine.upload(&[0, 0]));
    let indices = engine.upload(&[0_u32; 40]);
    let scratch = engine.upload(&vec![0xEE_u8; top_k.scratch_bytes() as usize]);
    let buffers = TopKBuffers::new(logits.slice(..), shape, indices.slice(..));
    let bound = top_k.bind(&buffers.lengths(lengths.slice(..)).scratch(scratch.slice(..))).unwrap();
    let replay = engine.capture(|| bound.record(engine.stream).unwrap());
    drop((bound, top_k));

    for now in [[40_000, 7], [0, 33_333], [2049, i32::MAX]] {
        engine.write(&lengths, &now);
        replay();
        let expected =
            Picker::cpu().top_k(Logits::new(&values, shape).lengths(&now), &options).unwrap();
        assert_eq!(engine.context.read::<u32>(indices.slice(..)).unwrap(), expected.indices);
    }
}

#[test]
fn one_call_serves_growing_rows_on_any_thread_and_in_a_graph() {
    let (engine, options) = (Engine::new(), TopK::new(20));
    let (values, logits) = (noise(90_000), engine.upload(&noise(90_000)));
    let launch = |columns: usize, indices: &Buffer, stream| {
        let buffers = TopKBuffers::new(logits.slice(..), Shape::new(1, columns), indices.slice(..));
        wavepick::hip::top_k(ElementType::F32, &options, buffers, stream).unwrap();
    };
    let lengths = [0, 9, 30_000, 30_001, 90_000, 40_000, 70_000];
    let outputs = lengths.map(|_| engine.upload(&[7_u32; 20]));
    let replay = engine.capture(|| launch(lengths[6], &outputs[6], engine.stream));
    std::thread::scope(|scope| {
        for (&columns, indices) in lengths.iter().zip(&outputs).take(6) {
            let (launch, stream) = (&launch, engine.stream);
            scope.spawn(move || launch(columns, indices, stream));
        }
    });
    replay();
    for (&columns, indices) in lengths.iter().zip(&outputs) {
        let expected = Picker::cpu().top_k(&values[..columns], &options).unwrap().indices;
        assert_eq!(engine.context.read::<u32>(indices.slice(..)).unwrap(), expected, "{columns}");
    }
    wavepick::hip::release_top_k();
    launch(90_000, &outputs[0], engine.stream);
    let [again, first] = [0, 4].map(|call| engine.context.read::<u32>(outputs[call].slice(..)));
    assert_eq!(again, first);
}

#[test]
fn a_capture_takes_edits() {
    let engine = Engine::new();
    let slots = engine.context.create_slots(2, SlotCapacity::new().history(8)).unwrap();
    slots.write(0, &Sampling::new().history(&[1])).unwrap();
    let replay = engine.capture(|| {
        slots.append(0, &[2, 3]).unwrap();
        slots.fork(0, 1, 1).unwrap();
        slots.truncate(1, 4).unwrap();
    });
    (0..2).for_each(|_| replay());
    let [own, forked] = [0, 1].map(|slot| slots.read(slot).unwrap().history);
    assert_eq!((own, forked), (vec![1, 2, 3, 2, 3], vec![1, 2, 3, 2]));
}

#[test]
fn a_graph_replays_a_chained_step_with_new_settings() {
    let (engine, values) = (Engine::new(), noise(20_000));
    let (context, shape) = (&engine.context, Shape::new(1, values.len()));
    let options = SamplerOptions::new().bias_and_penalties(true);
    let sampler = context.prepare_sampler(ElementType::F32, shape, &options).unwrap();
    let slots = context.create_slots(1, SlotCapacity::new().history(2000)).unwrap();
    let (logits, results) =
        (engine.upload(&values), context.create_buffer(sampler.result_bytes()).unwrap());
    let scratch = context.create_buffer(sampler.scratch_bytes()).unwrap();
    let buffers = SamplerBuffers::new(logits.slice(..), shape, &slots, results.slice(..));
    let bound = sampler.bind(&buffers.scratch(scratch.slice(..))).unwrap();
    let step = engine.capture(|| bound.record(engine.stream).unwrap());

    // The history takes several launches to write, and nothing waits until the last step.
    let mut request =
        Sampling::new().seed(3).history(&Vec::from_iter(0..1500)).presence_penalty(4.0);
    slots.write(0, &request).unwrap();
    for (temperature, top_k, top_p) in [(0.0, 0, 1.0), (0.7, 40, 0.9), (1.0, 0, 0.5), (1.3, 0, 1.0)]
    {
        request = request.temperature(temperature).top_k(top_k).top_p(top_p);
        slots.write_settings(0, &request).unwrap();
        step();
        let draws = Picker::cpu().sample(&values, std::slice::from_ref(&request)).unwrap();
        request.advance(&draws[0]);
    }
    assert_eq!(pollster::block_on(slots.read_async(0)).unwrap(), request.progress());
}

#[test]
fn a_capture_takes_slot_writes_and_survives_calls_that_would_wait() {
    let engine = Engine::new();
    let slots = engine.context.create_slots(1, SlotCapacity::new().history(100_000)).unwrap();
    let long = Sampling::new().history(&vec![1; 100_000]);
    let replay = engine.capture(|| {
        let refusal = "the context's stream is being captured";
        assert_refused(slots.read(0), refusal);
        assert_refused(slots.write(0, &long), refusal);
        assert_refused(engine.context.create_buffer(4), refusal);
        slots.write_position(0, 77).unwrap();
    });
    assert_eq!(slots.read(0).unwrap().position, 0);
    replay();
    let progress = slots.read(0).unwrap();
    assert_eq!(
        (progress.position, progress.history.len()),
        (77, 0),
        "a refused write leaves nothing"
    );
}

#[test]
fn a_capture_survives_allocations_reads_and_drops_beside_it() {
    let (captured, other) = (Engine::new(), Engine::new());
    let slots = captured.context.create_slots(1, SlotCapacity::new()).unwrap();
    let replay = captured.capture(|| {
        let buffer = other.context.create_buffer(4).unwrap();
        assert_eq!(other.context.read::<u32>(buffer.slice(..)).unwrap(), [0]);
        drop(buffer);
        slots.write_position(0, 5).unwrap();
    });
    replay();
    assert_eq!(slots.read(0).unwrap().position, 5);
}

#[test]
fn a_full_card_is_an_error_that_the_caller_does_not_find_again() {
    let (engine, mut properties) = (Engine::new(), hipDeviceProp_t::default());
    hip!(hipGetDeviceProperties(&raw mut properties, 0));
    let _some = engine.context.create_buffer(1 << 20).unwrap();
    let all = engine.context.create_buffer(properties.totalGlobalMem as u64);
    assert!(matches!(all, Err(Error::OutOfMemory { .. })), "{all:?}");
    hip!(hipGetLastError());
}

#[test]
fn pointers_are_checked_by_their_addresses() {
    let (engine, shape) = (Engine::new(), Shape::new(1, 8));
    let top_k = engine.context.prepare_top_k(ElementType::F32, shape, &TopK::new(2)).unwrap();
    let pool = engine.upload(&[1.0, 5.0, 2.0, 7.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0_f32]);
    let at = |offset, bytes| wrap(pool.as_ptr().wrapping_byte_add(offset), bytes);
    let bind = |logits: Buffer, indices: Buffer| {
        top_k.bind(&TopKBuffers::new(logits.slice(..), shape, indices.slice(..)))
    };
    assert!(matches!(bind(at(0, 32), at(28, 8)), Err(Error::Overlap { .. })));
    assert_refused(bind(at(0, 31), at(32, 8)), "logits holds 31 bytes, but 32 are needed");
    assert_refused(bind(at(0, 32), at(34, 8)), "indices is at byte");
    assert_refused(bind(wrap(null_mut(), 32), at(32, 8)), "logits is a null pointer");
    assert_refused(
        engine.context.read::<u32>(wrap(null_mut(), 4).slice(..)),
        "range is a null pointer",
    );

    bind(at(0, 32), at(32, 8)).unwrap().record(engine.stream).unwrap();
    assert_eq!(engine.context.read::<u32>(pool.slice(32..)).unwrap(), [3, 1, 0]);
    assert_eq!(
        [pool.slice(40..99).size(), pool.slice(99..).size(), pool.slice(..=u64::MAX).size()],
        [4, 0, 44]
    );
}

#[test]
fn bound_work_keeps_the_librarys_buffers_alive() {
    let (engine, shape) = (Engine::new(), Shape::new(1, 30_000));
    let top_k = engine.context.prepare_top_k(ElementType::Bf16, shape, &TopK::new(2)).unwrap();
    let indices = engine.upload(&[NONE; 2]);
    let bound = {
        let [zeros, scratch] = [60_000, top_k.scratch_bytes()]
            .map(|bytes| engine.context.create_buffer(bytes).unwrap());
        top_k.bind(
            &TopKBuffers::new(zeros.slice(..), shape, indices.slice(..)).scratch(scratch.slice(..)),
        )
    };
    bound.unwrap().record(engine.stream).unwrap();
    assert_eq!(engine.context.read::<u32>(indices.slice(..)).unwrap(), [0, 1]);
}

#[test]
fn a_context_keeps_to_its_card_and_leaves_the_current_one_alone() {
    let (mut cards, mut current) = (0, -1);
    hip!(hipGetDeviceCount(&raw mut cards));
    assert_refused(Context::new(cards as usize, Stream::DEFAULT), "device is");
    let last = Context::new(cards as usize - 1, Stream::DEFAULT).unwrap();
    let buffer = last.create_buffer(8).unwrap();
    assert_eq!(last.read::<u32>(buffer.slice(..)).unwrap(), [0, 0]);
    assert_refused(last.create_buffer(u64::MAX), "buffer size is");
    hip!(hipGetDevice(&raw mut current));
    assert_eq!(current, 0);

    let from_the_first = Engine::new().context.read::<u32>(buffer.slice(..));
    assert_eq!(
        from_the_first.is_err_and(|error| error.to_string().starts_with("range is on hip device")),
        cards > 1
    );
}

#[test]
fn threads_that_share_scratch_take_turns_on_the_null_stream() {
    let (engine, shape) = (Engine::new(), Shape::new(1, 9000));
    let context = Context::new(0, Stream::DEFAULT).unwrap();
    let options = [false, true].map(|smallest| TopK::new(4200).smallest(smallest));
    let prepare = |options| context.prepare_top_k(ElementType::F32, shape, options).unwrap();
    let scratch = context.create_buffer(prepare(&options[0]).scratch_bytes()).unwrap();
    let (values, start) = (noise(9000), std::sync::Barrier::new(2));
    let logits = engine.upload(&values);
    let work = |options| {
        let outputs = [(); 20].map(|()| context.create_buffer(4 * 4200).unwrap());
        let bind = |indices: &Buffer| {
            let buffers = TopKBuffers::new(logits.slice(..), shape, indices.slice(..));
            prepare(options).bind(&buffers.scratch(scratch.slice(..))).unwrap()
        };
        let steps = outputs.each_ref().map(bind);
        start.wait();
        steps.iter().for_each(|bound| bound.record(Stream::DEFAULT).unwrap());
        let expected = Picker::cpu().top_k(&values, options).unwrap().indices;
        assert!(
            outputs.iter().all(|found| context.read::<u32>(found.slice(..)).unwrap() == expected)
        );
    };
    std::thread::scope(|scope| {
        scope.spawn(|| work(&options[0]));
        work(&options[1]);
    });
}

#[test]
fn a_shards_record_has_the_bytes_that_the_manual_gives() {
    use wavepick::{Exchange::*, Shard};
    let (context, any) = (Engine::new().context, SamplerOptions::new);
    let (shard, shape) = (Shard::new(18_992, 151_936, 8), Shape::new(64, 18_992));
    for (options, exchange, bytes) in [
        (any(), Candidates, 2096),
        (any().promise_top_k(50).masks(true).bias_and_penalties(true), Candidates, 448),
        (any().promise_no_filters(), Candidates, 64),
        (any().bias_and_penalties(true).log_probs(120), Candidates, 4080),
        (any(), Masses, 3120),
        (any(), Logits, 48 + 4 * 18_992),
    ] {
        let sampler =
            context.prepare_sampler(ElementType::F32, shape, &options.shard(shard, exchange));
        assert_eq!(sampler.unwrap().record_bytes(64), 64 * bytes);
    }
    for (k, bytes) in [(1, 288), (50, 672)] {
        let top_k = context.prepare_shard_top_k(ElementType::F32, shape, &TopK::new(k), shard);
        assert_eq!(top_k.unwrap().record_bytes(1), bytes);
    }
}
