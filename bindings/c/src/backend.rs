//! What lets one function serve Vulkan and HIP.

use wavepick::dispatch::{Gpu, TopKBuffers};
use wavepick::vulkan::ash::vk::{self, Handle};
use wavepick::vulkan::{self, Vulkan};

use crate::buffers::{wavepick_buffer, wavepick_top_k_buffers};
use crate::error::{Result, invalid};

#[cfg(feature = "hip")]
pub type Hip = wavepick::hip::Hip;
/// No context is ever made on it.
#[cfg(not(feature = "hip"))]
pub type Hip = Vulkan;

#[derive(Clone)]
pub enum On<V, H> {
    Vulkan(V),
    Hip(H),
}

/// Evaluates an expression for whichever backend's value it is.
macro_rules! on_either {
    ($either:expr, $value:pat => $body:expr) => {
        match $either {
            $crate::backend::On::Vulkan($value) => $body,
            $crate::backend::On::Hip($value) => $body,
        }
    };
}

/// The same, where the result belongs to that backend.
macro_rules! map_either {
    ($either:expr, $value:pat => $body:expr) => {
        match $either {
            $crate::backend::On::Vulkan($value) => $crate::backend::On::Vulkan($body),
            $crate::backend::On::Hip($value) => $crate::backend::On::Hip($body),
        }
    };
}

pub trait Backend: Gpu {
    /// # Safety
    ///
    /// The range is the device's, until the work that uses it has run.
    unsafe fn wrap(name: &str, given: &wavepick_buffer) -> Result<Wrapped<Self>>;
}

/// One of the caller's buffers. One that was not passed is empty.
pub struct Wrapped<G: Gpu> {
    buffer: G::Buffer,
    start: u64,
    is_passed: bool,
}

impl<G: Gpu> Wrapped<G> {
    pub fn slice(&self) -> G::Slice<'_> {
        G::slice(&self.buffer, self.start..)
    }

    /// Gives it to a call's buffers, if it was passed.
    pub fn add_to<'a, T>(&'a self, buffers: T, set: impl FnOnce(T, G::Slice<'a>) -> T) -> T {
        if self.is_passed { set(buffers, self.slice()) } else { buffers }
    }
}

impl Backend for Vulkan {
    unsafe fn wrap(name: &str, given: &wavepick_buffer) -> Result<Wrapped<Self>> {
        if !given.pointer.is_null() {
            return Err(invalid(name, "a pointer", "a vulkan_buffer on this backend"));
        }
        if given.size == vk::WHOLE_SIZE {
            return Err(invalid(
                name,
                "of VK_WHOLE_SIZE",
                "of its size in bytes, which is checked",
            ));
        }
        let handle = vk::Buffer::from_raw(given.vulkan_buffer);
        // SAFETY: By this function's contract.
        let buffer = unsafe { vulkan::Buffer::from_raw(handle, given.end(name, 0)?) };
        Ok(Wrapped { buffer, start: given.offset, is_passed: given.is_passed() })
    }
}

#[cfg(feature = "hip")]
impl Backend for Hip {
    unsafe fn wrap(name: &str, given: &wavepick_buffer) -> Result<Wrapped<Self>> {
        // SAFETY: By this function's contract.
        let buffer = unsafe { wavepick::hip::Buffer::from_raw(given.first(name)?, given.size) };
        Ok(Wrapped { buffer, start: 0, is_passed: given.is_passed() })
    }
}

/// Declares a `Wrapped` for each of these fields, under its name.
macro_rules! wrap {
    ($G:ty, $buffers:expr, $($field:ident)*) => {
        // SAFETY: By the contract of the function that this is in.
        $(let $field = unsafe { <$G>::wrap(stringify!($field), &$buffers.$field) }?;)*
    };
}

/// # Safety
///
/// As for `Backend::wrap`.
pub unsafe fn with_top_k_buffers<G: Backend, T>(
    given: &wavepick_top_k_buffers,
    use_them: impl FnOnce(TopKBuffers<G::Slice<'_>>) -> wavepick::Result<T>,
) -> Result<T> {
    wrap!(G, given, logits indices values log_sum_exp scratch starts lengths ends);
    wrap!(G, given, page_table table_map status record gathered);
    let mut buffers = TopKBuffers::new(logits.slice(), given.shape.into(), indices.slice())
        .i64_indices(given.i64_indices != 0);
    buffers = values.add_to(buffers, TopKBuffers::values);
    buffers = log_sum_exp.add_to(buffers, TopKBuffers::log_sum_exp);
    buffers = scratch.add_to(buffers, TopKBuffers::scratch);
    let (rows_each, compression) = given.sequences()?;
    buffers = match given.i64_starts {
        0 => starts.add_to(buffers, TopKBuffers::starts),
        _ => starts.add_to(buffers, TopKBuffers::starts_i64),
    };
    buffers = lengths.add_to(buffers, |all, own| match given.i64_lengths {
        0 => all.sequence_lengths(own, rows_each, compression),
        _ => all.sequence_lengths_i64(own, rows_each, compression),
    });
    buffers = match given.i64_lengths {
        0 => ends.add_to(buffers, TopKBuffers::ends),
        _ => ends.add_to(buffers, TopKBuffers::ends_i64),
    };
    match given.page_table([page_table.slice(), table_map.slice()]) {
        Some(table) => buffers = buffers.page_table(table, status.slice()),
        None if given.record.is_passed() || given.gathered.is_passed() => {}
        None => given.status.refuse("status", "there is no page table")?,
    }
    Ok(use_them(match given.merges()? {
        true => buffers.merge(gathered.slice(), status.slice()),
        false => record.add_to(buffers, TopKBuffers::offer),
    })?)
}
