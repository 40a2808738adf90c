//! What a call costs the host through C, beside the same call in Rust. The work is the least that
//! takes each path, so that the difference shows.

use std::hint::black_box;
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::time::Instant;

use wavepick::ElementType::F32;
use wavepick::hip::{self, Stream, TopKBuffers};
use wavepick::{Picker, Sampling, Shape, TopK};

use crate::bound::*;
use crate::buffers::*;
use crate::context::wavepick_context_create_hip;
use crate::draws::{wavepick_draw, wavepick_draws};
use crate::error::wavepick_code::{self, WAVEPICK_OK};
use crate::hip::wavepick_hip_top_k;
use crate::options::{wavepick_shape, wavepick_top_k_options};
use crate::picker::*;
use crate::pointers::Growable;
use crate::prepared::wavepick_prepare_top_k;
use crate::request::wavepick_request_create;

/// Prints each one's nanoseconds, from the fastest of batches that take turns.
fn compare<T>(
    name: &str,
    mut in_rust: impl FnMut() -> wavepick::Result<T>,
    mut in_c: impl FnMut() -> wavepick_code,
) {
    fn batch(mut call: impl FnMut() -> bool) -> u128 {
        let start = Instant::now();
        (0..200).for_each(|_| assert!(call()));
        start.elapsed().as_nanos() / 200
    }
    let (mut rust, mut c) = (u128::MAX, u128::MAX);
    for _ in 0..100 {
        rust = rust.min(batch(|| black_box(in_rust()).is_ok()));
        c = c.min(batch(|| in_c() == WAVEPICK_OK));
    }
    println!("{name}: {rust} ns in Rust, {c} in C");
    assert!(c < rust + 1000);
}

fn sized<T: Growable>() -> T {
    let mut value = MaybeUninit::uninit();
    // SAFETY: That writes all of it.
    unsafe {
        crate::pointers::write(value.as_mut_ptr(), size_of::<T>(), &T::defaults());
        value.assume_init()
    }
}

fn made<T>(create: impl FnOnce(Option<&mut MaybeUninit<*mut T>>) -> wavepick_code) -> Box<T> {
    let mut out = MaybeUninit::uninit();
    assert_eq!(create(Some(&mut out)), WAVEPICK_OK);
    // SAFETY: A call that succeeds gives a box.
    unsafe { Box::from_raw(out.assume_init()) }
}

fn range<T>(first: *const T, size: u64) -> wavepick_buffer {
    wavepick_buffer { pointer: first.cast(), size, offset: 0, vulkan_buffer: 0 }
}

#[test]
#[ignore = "it needs a release build and a quiet host: scripts/check-all runs it"]
fn a_call_costs_under_a_microsecond_more_than_in_rust() {
    let (row, mut best) = ([0.5, 3.0, -1.0, 2.0_f32], [0_i32; 2]);
    let (top_2, shape) = (TopK::new(2), wavepick_shape { rows: 1, columns: 4, stride: 0 });
    let options = wavepick_top_k_options { k: 2, ..sized() };
    let (cpu, picker) = (Picker::cpu(), made(|out| wavepick_picker_open(1, out)));
    let context = hip::Context::new(0, Stream::DEFAULT).unwrap();
    let top_k = context.prepare_top_k(F32, shape.into(), &top_2).unwrap();
    let [input, output] = [16, 8].map(|bytes| context.create_buffer(bytes).unwrap());
    let on_device = |rows| TopKBuffers::new(input.slice(..), Shape::new(rows, 4), output.slice(..));

    // SAFETY: Each pointer is to a value above, which outlives the calls.
    unsafe {
        let (logits, indices) = (range(&row, 16), range(&raw mut best, 8));
        let buffers = wavepick_top_k_buffers { logits, shape, indices, ..sized() };
        compare(
            "top-k on the CPU",
            || cpu.top_k(&row, &top_2),
            || wavepick_picker_top_k(Some(&picker), 0, &options, &buffers),
        );

        let (mut request, mut draw) = (Sampling::new(), MaybeUninit::<wavepick_draw>::uninit());
        let handle = Box::into_raw(made(|out| wavepick_request_create(&sized(), out)));
        let buffers = wavepick_sampler_buffers { logits, shape, ..sized() };
        let mut out = wavepick_draws { draws: draw.as_mut_ptr(), capacity: 1, ..sized() };
        compare(
            "a step on the CPU",
            || cpu.step(&row, &mut request),
            || wavepick_picker_sample(Some(&picker), 0, &buffers, &handle, 1, 1, &mut out),
        );

        let context = made(|out| wavepick_context_create_hip(0, null_mut(), out));
        let prepared = made(|out| wavepick_prepare_top_k(Some(&context), 0, shape, &options, out));
        let (logits, indices) = (range(input.as_ptr(), 16), range(output.as_ptr(), 8));
        let mut buffers = wavepick_top_k_buffers { logits, shape, indices, ..sized() };
        let bind = |buffers: &_| made(|out| wavepick_bind_top_k(Some(&prepared), buffers, out));
        compare(
            "binding on HIP",
            || top_k.bind(&on_device(1)),
            || {
                wavepick_bound_free(Some(bind(&buffers)));
                WAVEPICK_OK
            },
        );

        // With no rows nothing is launched, which would cost both the same.
        buffers.shape.rows = 0;
        let (bound, handle) = (top_k.bind(&on_device(0)).unwrap(), bind(&buffers));
        compare(
            "recording",
            || bound.record(Stream::DEFAULT),
            || wavepick_record_hip(Some(&handle), null_mut()),
        );
        compare(
            "top-k in one call",
            || hip::top_k(F32, &top_2, on_device(0), Stream::DEFAULT),
            || {
                wavepick_hip_top_k(
                    input.as_ptr().cast(),
                    0,
                    4,
                    2,
                    output.as_ptr().cast(),
                    null_mut(),
                )
            },
        );
    }
}
