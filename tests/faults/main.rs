//! A Vulkan driver that fails: each of its calls in turn runs out of memory or loses the device.
//! This is a process of its own, as it replaces the loader. It runs on raw Vulkan with that feature,
//! and otherwise on wgpu.
#![cfg(all(has_wgsl, target_os = "linux"))]

use std::ffi::{CStr, CString, c_char};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Duration;

use libloading::Library;
use wavepick::{Backend, Error, Picker, Result};

const OUT_OF_DEVICE_MEMORY: i32 = -2;
const DEVICE_LOST: i32 = -4;

const IS_RAW: bool = cfg!(feature = "vulkan");

const FAULTS: [(&CStr, i32); 12] = [
    (c"vkAllocateCommandBuffers", OUT_OF_DEVICE_MEMORY),
    (c"vkAllocateDescriptorSets", OUT_OF_DEVICE_MEMORY),
    (c"vkAllocateMemory", OUT_OF_DEVICE_MEMORY),
    (c"vkCreateBuffer", OUT_OF_DEVICE_MEMORY),
    (c"vkCreateComputePipelines", OUT_OF_DEVICE_MEMORY),
    (c"vkCreateDevice", OUT_OF_DEVICE_MEMORY),
    (c"vkCreateShaderModule", OUT_OF_DEVICE_MEMORY),
    (c"vkQueueSubmit", OUT_OF_DEVICE_MEMORY),
    (c"vkCreateDevice", DEVICE_LOST),
    (if IS_RAW { c"vkGetFenceStatus" } else { c"vkGetSemaphoreCounterValue" }, DEVICE_LOST),
    (c"vkQueueSubmit", DEVICE_LOST),
    (if IS_RAW { c"vkWaitForFences" } else { c"vkWaitSemaphores" }, DEVICE_LOST),
];
/// A poll may be made any number of times.
const MOST_CALLS: i32 = 24;

type FailCall = unsafe extern "C" fn(*const c_char, i32, i32) -> i32;

/// Once it is loaded, its name is what wgpu finds.
fn load_failing_loader() -> FailCall {
    let built = concat!(env!("CARGO_TARGET_TMPDIR"), "/failing_loader.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/faults/failing_loader.c");
    let flags = ["-shared", "-fPIC", "-Wl,-soname,libvulkan.so.1", source, "-o", built, "-ldl"];
    assert!(Command::new("cc").args(flags).status().expect("this test needs cc").success());
    // SAFETY: Both libraries are sound to load, and the signatures are those of the C source.
    unsafe {
        let real = Library::new("libvulkan.so.1").expect("the tests need Vulkan");
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
        let path = maps.split_whitespace().find(|word| word.contains("/libvulkan.so")).unwrap();
        drop(real);
        let failing = Box::leak(Box::new(Library::new(built).unwrap()));
        let open = failing.get::<unsafe extern "C" fn(*const c_char)>(b"open_real_loader").unwrap();
        open(CString::new(path).unwrap().as_ptr());
        *failing.get::<FailCall>(b"fail_call").unwrap()
    }
}

/// Goes on after a failure, as a server would, and returns the first.
fn use_a_device() -> Result<()> {
    let picker = Picker::open(if IS_RAW { Backend::Vulkan } else { Backend::Wgpu })?;
    let (first, second) = ([1.0, 3.0, 2.0_f32], [1.0, 2.0, 3.0_f32]);
    let blocking = picker.argmax(&first).map(|best| assert_eq!(best, [Some(1)]));
    let yielding = pollster::block_on(picker.argmax_async(&second));
    blocking.and(yielding.map(|best| assert_eq!(best, [Some(2)])))
}

#[test]
fn every_failure_of_the_driver_is_an_error_and_no_panic_or_hang() {
    static PANICKED: AtomicBool = AtomicBool::new(false);
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        PANICKED.store(true, Relaxed);
        report(panic);
    }));
    let fail_call = load_failing_loader();
    // SAFETY: The names live for ever, and no Vulkan call is running.
    let fail =
        |name: &'static CStr, after, status| unsafe { fail_call(name.as_ptr(), after, status) };
    use_a_device().expect("the tests need a Vulkan device");

    for (call, status) in FAULTS {
        let mut errors = Vec::new();
        for after in 0..MOST_CALLS {
            println!("{call:?} fails with {status} after {after}");
            fail(call, after, status);
            let (sender, outcome) = mpsc::channel();
            std::thread::spawn(move || sender.send(use_a_device()));
            let outcome =
                outcome.recv_timeout(Duration::from_secs(120)).expect("a panic or a hang");
            if fail(c"", 0, 0) == 0 {
                outcome.unwrap();
                break;
            }
            errors.extend(outcome.err());
        }
        assert!(!errors.is_empty(), "{call:?} gave no error");
        for error in &errors {
            assert!(matches!(error, Error::Device { .. } | Error::OutOfMemory { .. }), "{error}");
        }
        // Here wgpu panics by itself, and the library can only catch that.
        let is_known =
            !IS_RAW && (call == c"vkAllocateCommandBuffers" || !cfg!(feature = "wgpu31"));
        assert!(!PANICKED.swap(false, Relaxed) || is_known, "{call:?} led to a panic");
        if call == c"vkCreateBuffer" {
            for &purpose in
                &["a device buffer", "a context", "a binding"][..if IS_RAW { 1 } else { 3 }]
            {
                let names_it = |error: &Error| matches!(error, Error::OutOfMemory { purpose: own, .. } if *own == purpose);
                assert!(errors.iter().any(names_it), "{purpose}: {errors:#?}");
            }
        }
    }
}
