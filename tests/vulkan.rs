//! Raw Vulkan, on handles that the test makes as an engine would. The C interface's tests run every
//! operation so, on a device with no features.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::sync::{LazyLock, OnceLock};

use wavepick::ElementType::F32;
use wavepick::vulkan::ash::{self, ext, khr, vk};
use wavepick::vulkan::{Buffer, Context, ContextOptions, Handles, TopKBuffers};
use wavepick::{Result, Sampling, Shape, SlotCapacity};

static INSTANCE: LazyLock<(ash::Entry, ash::Instance)> = LazyLock::new(|| {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    let wanted = vk::InstanceCreateInfo::default().application_info(&application);
    // SAFETY: The loader stays loaded, and the instance is never destroyed.
    unsafe {
        let entry = ash::Entry::load().expect("the tests need Vulkan");
        let instance = entry.create_instance(&wanted, None).unwrap();
        (entry, instance)
    }
});

static CREATE_PIPELINES: OnceLock<vk::PFN_vkCreateComputePipelines> = OnceLock::new();

thread_local! {
    /// Of each pipeline that this thread made: whether it asked for full subgroups, and for a size.
    static ASKED: RefCell<Vec<(bool, bool)>> = RefCell::default();
}

unsafe extern "system" fn watch_pipelines(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    wanted: *const vk::ComputePipelineCreateInfo<'_>,
    allocator: *const vk::AllocationCallbacks<'_>,
    made: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: These are the arguments of the call that it passes them to.
    unsafe {
        let stage = (*wanted).stage;
        let is_full = stage.flags == vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        ASKED.with_borrow_mut(|asked| asked.push((is_full, !stage.p_next.is_null())));
        CREATE_PIPELINES.get().unwrap()(device, cache, count, wanted, allocator, made)
    }
}

/// The first device, with the features that wavepick can use. It is never destroyed.
struct Engine {
    physical_device: vk::PhysicalDevice,
    device: ash::Device,
}

impl Engine {
    fn new() -> Self {
        let instance = &INSTANCE.1;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions =
            [ext::subgroup_size_control::NAME, khr::shader_atomic_int64::NAME].map(CStr::as_ptr);
        let features = vk::PhysicalDeviceFeatures::default().shader_int64(true);
        let control = vk::PhysicalDeviceSubgroupSizeControlFeatures::default();
        let mut control = control.subgroup_size_control(true).compute_full_subgroups(true);
        let mut atomics = vk::PhysicalDeviceShaderAtomicInt64Features::default()
            .shader_buffer_int64_atomics(true);
        let wanted =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
        let wanted = wanted
            .enabled_extension_names(&extensions)
            .push_next(&mut control)
            .push_next(&mut atomics);
        // SAFETY: The instance is live, and a device refuses what it lacks. Each function has its name's type.
        unsafe {
            let physical_device = instance.enumerate_physical_devices().unwrap()[0];
            let plain = instance.create_device(physical_device, &wanted, None).unwrap();
            CREATE_PIPELINES.get_or_init(|| plain.fp_v1_0().create_compute_pipelines);
            let find = |name: &CStr| match name == c"vkCreateComputePipelines" {
                true => watch_pipelines as *const c_void,
                false => instance
                    .get_device_proc_addr(plain.handle(), name.as_ptr())
                    .map_or(std::ptr::null(), |found| found as _),
            };
            Self { physical_device, device: ash::Device::load_with(find, plain.handle()) }
        }
    }

    fn context(&self, options: &ContextOptions) -> Context {
        let Self { physical_device, ref device } = *self;
        // SAFETY: The device has every feature, and each test uses its queue from one thread.
        unsafe {
            let queue = device.get_device_queue(0, 0);
            Context::new(
                &Handles {
                    instance: &INSTANCE.1,
                    api_version: vk::API_VERSION_1_1,
                    physical_device,
                    device,
                    queue,
                    queue_family: 0,
                },
                options,
            )
            .unwrap()
        }
    }

    /// Submits what is recorded, and waits for it.
    fn submit(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let device = &self.device;
        // SAFETY: Each object is the device's, and one thread uses it.
        unsafe {
            let pool = device.create_command_pool(&Default::default(), None).unwrap();
            let one =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let (commands, queue) =
                (device.allocate_command_buffers(&one).unwrap(), device.get_device_queue(0, 0));
            device.begin_command_buffer(commands[0], &Default::default()).unwrap();
            record(commands[0]);
            device.end_command_buffer(commands[0]).unwrap();
            device
                .queue_submit(
                    queue,
                    &[vk::SubmitInfo::default().command_buffers(&commands)],
                    vk::Fence::null(),
                )
                .unwrap();
            device.queue_wait_idle(queue).unwrap();
        }
    }
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T>, start: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn with_its_features_argmax_is_one_pipeline_of_full_subgroups_and_outlives_its_context() {
    let (engine, shape) = (Engine::new(), Shape::new(1, 100_000));
    let options = ContextOptions::new().full_subgroups(true).wide_atomics(true);
    let (context, reader) = (engine.context(&options), engine.context(&ContextOptions::new()));
    let argmax = context.prepare_argmax(F32, shape).unwrap();
    assert_eq!(ASKED.take(), [(true, true)]);

    let logits =
        context.upload(&Vec::from_iter((0..100_000).map(|at| (at % 70_001) as f32))).unwrap();
    let (index, scratch) =
        (reader.create_buffer(4).unwrap(), context.create_buffer(argmax.scratch_bytes()).unwrap());
    let buffers = TopKBuffers::new(logits.slice(..), shape, index.slice(..));
    let bound = argmax.bind(&buffers.scratch(scratch.slice(..))).unwrap();
    drop((context, argmax, logits, scratch));
    // SAFETY: The command buffer is open, and `bound` outlives the wait.
    engine.submit(|commands| (0..3).for_each(|_| unsafe { bound.record(commands) }));
    assert_eq!(pollster::block_on(reader.read_async::<u32>(index.slice(..))).unwrap(), [70_000]);
}

#[test]
fn transfers_take_any_bytes() {
    let context = Engine::new().context(&ContextOptions::new());
    let mut bytes = Vec::from_iter((0..200_001).map(|at| (at % 251) as u8));
    let buffer = context.upload(&bytes).unwrap();
    for (start, length) in [(1, 2), (8, 4), (4, 1 << 16), (12, (1 << 16) + 4), (200_000, 1)] {
        bytes[start..][..length].fill(length as u8 + 1);
        context.write(buffer.slice(start as u64..), &bytes[start..][..length]).unwrap();
        assert_eq!(context.read::<u8>(buffer.slice(1..)).unwrap(), [&bytes[1..], &[0; 3]].concat());
    }
    assert_refused(context.create_buffer(u64::MAX), "buffer size is");
    assert_eq!(context.read::<u32>(context.create_buffer(0).unwrap().slice(..)).unwrap(), [0; 0]);
}

#[test]
fn a_long_write_and_its_edits_wait_for_the_callers_submit() {
    let engine = Engine::new();
    let capacity = SlotCapacity::new().history(50_000);
    let slots = engine.context(&ContextOptions::new()).create_slots(2, capacity).unwrap();
    let mut request = Sampling::new().seed(1).history(&Vec::from_iter(0..40_000));
    engine.submit(|commands| {
        // SAFETY: The command buffer is open, and the slots outlive the wait.
        let recorded = unsafe { slots.recorded_in(commands) };
        recorded.write(0, &request).unwrap();
        recorded.append(0, &[7; 5000]).unwrap();
        recorded.fork(0, 1, 0).unwrap();
        assert_eq!(slots.read(1).unwrap().position, 0);
    });
    request.append(&[7; 5000]).unwrap();
    assert_eq!(slots.read(1).unwrap(), request.fork(0).progress());
}

#[test]
fn another_devices_work_and_a_buffer_that_ends_within_a_word_are_refused() {
    let [own, other] = [(); 2].map(|()| Engine::new().context(&ContextOptions::new()));
    let (shape, foreign) = (Shape::new(1, 3), other.create_buffer(8).unwrap());
    let argmax = own.prepare_argmax(wavepick::ElementType::F16, shape).unwrap();
    let [logits, index] = [(); 2].map(|()| own.create_buffer(8).unwrap());
    let bind =
        |logits: &Buffer| argmax.bind(&TopKBuffers::new(logits.slice(..), shape, index.slice(..)));
    assert_refused(bind(&foreign), "logits is on another device");
    assert_refused(own.read::<u32>(foreign.slice(..)), "range is on another device");
    assert_refused(own.write(foreign.slice(..), &[0]), "range is on another device");
    assert_refused(other.run(&[bind(&logits).unwrap()]), "work is bound on another device");
    // SAFETY: The buffer has more bytes than that.
    let short = unsafe { Buffer::from_raw(logits.raw(), 6) };
    assert_refused(bind(&short), "logits holds 6 bytes, counting whole words");
}
