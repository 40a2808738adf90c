//! The engine level on a device with default limits and no features: what binding accepts and
//! refuses, recording, and slots.

use std::sync::{Arc, LazyLock, Mutex};

use wavepick::wgpu31::wgpu::{self, Buffer, BufferUsages};
use wavepick::wgpu31::{Bound, Context, ContextOptions, SampleBuffers, TopKBuffers};
use wavepick::{ElementType::F16, ElementType::F32, Error, Picker, Result};
use wavepick::{SamplerOptions, Sampling, Shape, Status, TopK};

struct Engine {
    device: wgpu::Device,
    queue: wgpu::Queue,
    context: Context,
}

static ADAPTER: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    pollster::block_on(instance.request_adapter(&Default::default()))
        .expect("the tests need a Vulkan device")
});
static ENGINE: LazyLock<Engine> = LazyLock::new(Engine::new);

fn device_with(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    pollster::block_on(ADAPTER.request_device(&descriptor)).unwrap()
}

impl Engine {
    fn new() -> Self {
        let (device, queue) = device_with(wgpu::Limits::default());
        Self { context: Context::new(&device, &queue).unwrap(), device, queue }
    }

    fn buffer(&self, bytes: u64) -> Buffer {
        self.context.create_buffer(bytes).unwrap()
    }

    fn raw_buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    fn logits(&self, values: &[f32]) -> Buffer {
        let buffer = self.buffer(size_of_val(values) as u64);
        self.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(values));
        buffer
    }

    /// Records all of the work into one pass of one submit.
    fn run(&self, work: &[&Bound]) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        work.iter().for_each(|bound| bound.record_in(&mut pass));
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    fn words(&self, buffer: &Buffer) -> Vec<u32> {
        self.context.read(buffer.slice(..)).unwrap()
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, start: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn bindings_of_one_operation_keep_their_own_parameters() {
    let argmax = ENGINE.context.prepare_argmax(F32, Shape::new(2, 6)).unwrap();
    let logits = ENGINE.logits(&[1.0, 2.0, 0.0, 7.0, 3.0, 9.0]);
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
fn a_later_operation_reads_an_earlier_ones_output() {
    let (logits, indices) = (ENGINE.logits(&[4.0, 9.0, 1.0, 7.0]), ENGINE.buffer(12));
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
    let pool = ENGINE.logits(&[1.0, 5.0, 2.0, 3.0, 0.0]);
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
    assert_refused(argmax.bind(&good), "scratch holds 0 bytes");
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
fn a_device_below_the_default_limits_is_refused() {
    let (device, queue) = device_with(wgpu::Limits::downlevel_defaults());
    assert_refused(Context::new(&device, &queue), "max_compute_workgroup_storage_size is 16352");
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

#[test]
fn slots_change_under_one_binding() {
    let row = [0.0; 200];
    let shape = Shape::new(2, row.len()).with_stride(0);
    let sampler = ENGINE.context.prepare_sampler(F32, shape, &SamplerOptions::new()).unwrap();
    let (logits, results) = (ENGINE.logits(&row), ENGINE.buffer(sampler.result_bytes()));
    let slots = ENGINE.context.create_slots(2).unwrap();
    let bound = sampler
        .bind(&SampleBuffers::new(logits.slice(..), shape, &slots, results.slice(..)))
        .unwrap();
    let assert_draws_as = |request: Sampling| {
        ENGINE.run(&[&bound]);
        let token = Picker::cpu().sample(&row, &[request]).unwrap()[0].token;
        let words =
            [token.unwrap(), wavepick::NONE, Status::OK.bits(), Status::BAD_SETTINGS.bits()];
        assert_eq!(ENGINE.words(&results), words);
        let draws = pollster::block_on(sampler.read_draws_async(results.slice(..), 2)).unwrap();
        assert_eq!((draws[0].token, draws[0].kept, draws[1].token), (token, None, None));
    };

    let first = Sampling::new().seed(1).position(5);
    slots.write(0, &first).unwrap();
    assert_draws_as(first.clone());
    slots.write_position(0, 6).unwrap();
    assert_draws_as(first.position(6));
    let second = Sampling::new().seed(2).top_k(100);
    slots.write_settings(0, &second).unwrap();
    assert_draws_as(second.clone().position(6));

    assert_refused(slots.write(2, &second), "slot is 2");
    assert_refused(slots.write(0, &second.clone().min_p(2.0)), "min_p is 2");
    assert_refused(slots.write_settings(0, &second.clone().temperature(-1.0)), "temperature is -1");
    assert_draws_as(second.position(6));

    let one_slot = ENGINE.context.create_slots(1).unwrap();
    let buffers = SampleBuffers::new(logits.slice(..), shape, &one_slot, results.slice(..));
    assert_refused(sampler.bind(&buffers), "slots holds 1 slots, but 2");
    assert_refused(sampler.read_draws(results.slice(..), 3), "rows is 3, past the limit of 2");
    assert_refused(sampler.read_draws(results.slice(..8), 1), "results holds 8 bytes, but 16");
    assert_refused(ENGINE.context.create_slots(usize::MAX), "slot count");
}

#[test]
fn results_keep_their_places_as_the_batch_changes() {
    let options = SamplerOptions::new().count_kept(true);
    let sampler = ENGINE.context.prepare_sampler(F32, Shape::new(3, 2), &options).unwrap();
    let logits = ENGINE.logits(&[f32::NAN, 1.0, 0.0, 90.0]);
    let (results, slots) =
        (ENGINE.buffer(sampler.result_bytes()), ENGINE.context.create_slots(2).unwrap());
    (0..2).for_each(|slot| slots.write(slot, &Sampling::new()).unwrap());
    let buffers = SampleBuffers::new(logits.slice(..), Shape::new(2, 2), &slots, results.slice(..));
    ENGINE.run(&[&sampler.bind(&buffers).unwrap()]);
    assert_eq!(
        ENGINE.words(&results),
        [[1, 1, 0], [Status::HAD_NAN.bits(), 0, 0], [1, 2, 0]].concat()
    );
    let [first] = &sampler.read_draws(results.slice(..), 1).unwrap()[..] else {
        panic!("not one draw")
    };
    assert_eq!((first.token, first.status, first.kept), (Some(1), Status::HAD_NAN, Some(1)));
}
