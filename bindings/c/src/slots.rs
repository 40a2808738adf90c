//! Requests on a device.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use wavepick::dispatch::Slots;
use wavepick::vulkan::Vulkan;

use crate::backend::{Hip, On};
use crate::context::{handle, wavepick_context};
use crate::error::{call, free, invalid, wavepick_code};
use crate::options::wavepick_slot_capacity;
use crate::pointers::{self, create, given, read};
use crate::request::{sampling, wavepick_progress, wavepick_request, write_progress};

/// Device memory for each request's settings, position and history. Writes and edits take their turn
/// on the context's queue or stream, and need no new binding. Make no such call while another thread
/// makes one, or records on HIP or submits work that uses the slots.
pub struct wavepick_slots(pub On<Slots<Vulkan>, Slots<Hip>>);

/// The body of a function that makes one call on slots.
macro_rules! on_slots {
    ($slots:ident, $body:expr) => {
        call(|| Ok(on_either!(&given("slots", $slots)?.0, $slots => $body)?))
    };
}

/// Allocates `count` empty slots, and waits for the context's queue or stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_slots_create(
    context: Option<&wavepick_context>,
    count: usize,
    capacity: *const wavepick_slot_capacity,
    out: Option<&mut MaybeUninit<*mut wavepick_slots>>,
) -> wavepick_code {
    let make = || {
        // SAFETY: By the header's contract.
        let capacity = unsafe { read("capacity", capacity) }?.into();
        Ok(wavepick_slots(
            map_either!(&given("context", context)?.0, any => any.create_slots(count, capacity)?),
        ))
    };
    call(|| create(out, make))
}

/// Another handle to the same slots, whose writes and edits go into your open VkCommandBuffer with
/// their barriers, on the terms of wavepick_record_vulkan. Submit that once, before any later write or
/// edit that is not in it, and keep the slots until it has run.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_slots_recorded_in(
    slots: Option<&wavepick_slots>,
    commands: *mut c_void,
    out: Option<&mut MaybeUninit<*mut wavepick_slots>>,
) -> wavepick_code {
    let make = || match &given("slots", slots)?.0 {
        // SAFETY: By the header's contract.
        On::Vulkan(slots) => Ok(unsafe { slots.recorded_in(handle("commands", commands)?) }),
        On::Hip(_) => Err(invalid("slots", "on HIP", "on Vulkan")),
    };
    call(|| create(out, || Ok(wavepick_slots(On::Vulkan(make()?)))))
}

/// Gives a slot to a request, replacing all that it held.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_slots_write(
    slots: Option<&wavepick_slots>,
    slot: usize,
    request: Option<&wavepick_request>,
) -> wavepick_code {
    on_slots!(slots, slots.write(slot, sampling(request)?))
}

/// As wavepick_request_write_settings.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_slots_write_settings(
    slots: Option<&wavepick_slots>,
    slot: usize,
    request: Option<&wavepick_request>,
) -> wavepick_code {
    on_slots!(slots, slots.write_settings(slot, sampling(request)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn wavepick_slots_write_position(
    slots: Option<&wavepick_slots>,
    slot: usize,
    position: u32,
) -> wavepick_code {
    on_slots!(slots, slots.write_position(slot, position))
}

/// As wavepick_request_append. Like the next two, it never waits, and costs what it changes. The
/// first edit compiles a small kernel, even if it appends no token.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_slots_append(
    slots: Option<&wavepick_slots>,
    slot: usize,
    tokens: *const i32,
    count: usize,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let tokens = || unsafe { pointers::tokens("tokens", tokens, count) };
    on_slots!(slots, slots.append(slot, tokens()?))
}

/// As wavepick_request_truncate.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_slots_truncate(
    slots: Option<&wavepick_slots>,
    slot: usize,
    length: usize,
) -> wavepick_code {
    on_slots!(slots, slots.truncate(slot, length))
}

/// Replaces slot `to` by a copy of slot `from`, on this stream.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_slots_fork(
    slots: Option<&wavepick_slots>,
    from: usize,
    to: usize,
    stream: u32,
) -> wavepick_code {
    on_slots!(slots, slots.fork(from, to, stream))
}

/// Empties a slot whose request has left.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_slots_clear(
    slots: Option<&wavepick_slots>,
    slot: usize,
) -> wavepick_code {
    on_slots!(slots, slots.clear(slot))
}

/// Waits for the context's queue or stream, and reads back how far a slot's request has come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_slots_read(
    slots: Option<&wavepick_slots>,
    slot: usize,
    out: *mut wavepick_progress,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        write_progress(out, &on_either!(&given("slots", slots)?.0, any => any.read(slot))?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn wavepick_slots_free(slots: Option<Box<wavepick_slots>>) {
    free(slots);
}
