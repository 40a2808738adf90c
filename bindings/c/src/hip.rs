//! Top-k in one call on HIP, and the few other calls that a build without HIP must refuse.

#![cfg_attr(
    not(feature = "hip"),
    allow(unused_variables, unused_imports, reason = "it only refuses")
)]

use std::ffi::c_void;

use wavepick::dispatch::Context;
#[cfg(feature = "hip")]
use wavepick::hip::{self, Stream};

use crate::backend::{Hip, with_top_k_buffers};
use crate::bound::HipBound;
use crate::buffers::{wavepick_buffer, wavepick_top_k_buffers};
use crate::enums::{self, wavepick_element::WAVEPICK_F32};
use crate::error::{Result, call, wavepick_code};
use crate::options::{wavepick_shape, wavepick_top_k_options};
use crate::pointers::{Growable, read};

/// A function's body, which a build without HIP replaces by an error.
macro_rules! with_hip {
    ($body:expr) => {{
        #[cfg(feature = "hip")]
        // SAFETY: By the header's contract.
        return unsafe { $body };
        #[cfg(not(feature = "hip"))]
        return Err(crate::error::without_hip());
    }};
}

/// # Safety
///
/// By the header's contract.
pub unsafe fn context(device: usize, stream: *mut c_void) -> Result<Context<Hip>> {
    with_hip!(Ok(hip::Context::new(device, Stream::from_raw(stream))?))
}

/// # Safety
///
/// By the header's contract.
pub unsafe fn context_on_cuda(device: usize, stream: *mut c_void) -> Result<Context<Hip>> {
    with_hip!(Ok(hip::Context::on_cuda(device, Stream::from_raw(stream))?))
}

/// # Safety
///
/// By the header's contract.
pub unsafe fn record(bound: &HipBound, stream: *mut c_void) -> Result<()> {
    with_hip!(Ok(bound.record(Stream::from_raw(stream))?))
}

/// A drop-in for an engine's own top-k: the indices of each dense row's k largest floats, best first,
/// on the thread's current device and a hipStream_t. It caches what it prepared, never waits, and can
/// be captured in a graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_hip_top_k(
    logits: *const f32,
    rows: usize,
    columns: usize,
    k: usize,
    indices: *mut i32,
    stream: *mut c_void,
) -> wavepick_code {
    // No shape of so many bytes is valid, so the library names what is too large.
    let words = |pointer, width: usize| {
        let size = (rows as u64).saturating_mul(width as u64).min(1 << 58) * 4;
        wavepick_buffer { pointer, size, offset: 0, vulkan_buffer: 0 }
    };
    let options = wavepick_top_k_options {
        struct_size: size_of::<wavepick_top_k_options>(),
        k,
        ..Growable::defaults()
    };
    let buffers = wavepick_top_k_buffers {
        struct_size: size_of::<wavepick_top_k_buffers>(),
        logits: words(logits.cast(), columns),
        shape: wavepick_shape { rows, columns, stride: columns },
        indices: words(indices.cast_const().cast(), k),
        ..Growable::defaults()
    };
    // SAFETY: By the header's contract.
    unsafe { wavepick_hip_top_k_with(WAVEPICK_F32 as u32, &options, &buffers, stream) }
}

/// The same with any element type, options and buffers. It keeps scratch of its own unless you pass some.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_hip_top_k_with(
    element: u32,
    options: *const wavepick_top_k_options,
    buffers: *const wavepick_top_k_buffers,
    stream: *mut c_void,
) -> wavepick_code {
    call(|| {
        with_hip!({
            let (element, options) = (enums::element(element)?, read("options", options)?.into());
            with_top_k_buffers::<Hip, _>(&read("buffers", buffers)?, |buffers| {
                hip::top_k(element, &options, buffers, Stream::from_raw(stream))
            })
        })
    })
}

/// Frees what those two have cached. No graph that captured one may run again.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_hip_top_k_release() {
    #[cfg(feature = "hip")]
    call(|| {
        hip::release_top_k();
        Ok(())
    });
}
