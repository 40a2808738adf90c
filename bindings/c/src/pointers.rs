//! Checking the caller's pointers, as far as that can be done.

use std::mem::MaybeUninit;
use std::{ptr, slice};

use crate::error::{Result, holds, invalid};

pub fn given<T>(name: &str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| invalid(name, "null", "a pointer"))
}

/// Gives the caller a new handle, or null on a failure.
pub fn create<T>(
    out: Option<&mut MaybeUninit<*mut T>>,
    make: impl FnOnce() -> Result<T>,
) -> Result<()> {
    let out = given("out", out)?.write(ptr::null_mut());
    make().map(|handle| *out = Box::into_raw(handle.into()))
}

fn check_list<T>(name: &str, first: *const T, count: usize) -> Result<()> {
    if first.is_null() {
        return Err(invalid(name, "null", format!("a pointer, as its size is {count}")));
    }
    if !first.is_aligned() {
        let requirement = format!("at a multiple of {} bytes", align_of::<T>());
        return Err(invalid(name, format!("at {first:?}"), requirement));
    }
    let bytes = count.saturating_mul(size_of::<T>());
    if bytes > isize::MAX as usize || first.addr().checked_add(bytes).is_none() {
        return Err(invalid(name, format!("of size {count}"), "of the size that it really has"));
    }
    Ok(())
}

/// # Safety
///
/// `first` is null, or to `count` values that nothing writes for `'a`.
pub unsafe fn list<'a, T>(name: &str, first: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    // SAFETY: By this function's contract, and the check.
    check_list(name, first, count).map(|()| unsafe { slice::from_raw_parts(first, count) })
}

/// # Safety
///
/// As for [`list`].
pub unsafe fn tokens<'a>(name: &str, first: *const i32, count: usize) -> Result<&'a [u32]> {
    // SAFETY: By this function's contract.
    unsafe { list(name, first.cast(), count) }
}

/// Checks that an output has room for `needed` values.
pub fn check_room<T>(name: &str, first: *mut T, room: usize, needed: usize) -> Result<()> {
    holds(name, room, needed, "values")?;
    if needed == 0 { Ok(()) } else { check_list(name, first, room) }
}

/// # Safety
///
/// `first` is null, or to room for `room` values, which no reference reaches.
pub unsafe fn copy_out<T: Copy>(
    name: &str,
    values: &[T],
    first: *mut T,
    room: usize,
) -> Result<()> {
    check_room(name, first, room, values.len())?;
    if !values.is_empty() {
        // SAFETY: By this function's contract, and the check.
        unsafe { first.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
    }
    Ok(())
}

/// A struct to which later versions add fields, each after the last one's padding.
///
/// # Safety
///
/// It starts with its size as a `usize`, and any bits are a valid value.
pub unsafe trait Growable: Copy {
    /// Its size when it was released.
    const FIRST_SIZE: usize;

    fn defaults() -> Self {
        // SAFETY: By the trait's contract.
        unsafe { std::mem::zeroed() }
    }
}

/// Reads a struct from an older or a newer header.
///
/// # Safety
///
/// The pointer is null, or to as many bytes as its first field says.
pub unsafe fn read<T: Growable>(name: &str, pointer: *const T) -> Result<T> {
    given(name, (!pointer.is_null()).then_some(()))?;
    // SAFETY: By this function's contract and the trait's.
    let size = unsafe { pointer.cast::<usize>().read_unaligned() };
    check_size::<T>(name, size)?;
    let (mut value, known) = (T::defaults(), size.min(size_of::<T>()));
    // SAFETY: Both hold the known bytes, and the caller's struct the rest.
    let unknown = unsafe {
        (&raw mut value).cast::<u8>().copy_from_nonoverlapping(pointer.cast(), known);
        slice::from_raw_parts(pointer.cast::<u8>().add(known), size - known)
    };
    if unknown.iter().any(|&byte| byte != 0) {
        let requirement = "this version's; it sets a field that only a newer wavepick has";
        return Err(invalid(name, format!("of {size} bytes"), requirement));
    }
    Ok(value)
}

/// Writes as much of a struct as the caller has room for, and zeroes any more. Its size stays.
///
/// # Safety
///
/// The pointer is to `size` bytes, which passed [`check_size`].
pub unsafe fn write<T: Growable>(pointer: *mut T, size: usize, value: &T) {
    // SAFETY: By this function's contract and the trait's.
    unsafe {
        let bytes = pointer.cast::<u8>();
        bytes.write_bytes(0, size);
        bytes.copy_from_nonoverlapping(ptr::from_ref(value).cast(), size.min(size_of::<T>()));
        pointer.cast::<usize>().write_unaligned(size);
    }
}

pub fn check_size<T: Growable>(name: &str, size: usize) -> Result<()> {
    const LARGEST: usize = 4096;
    if !(T::FIRST_SIZE..=LARGEST).contains(&size) || !size.is_multiple_of(align_of::<T>()) {
        let requirement = format!("the struct's sizeof, which here is {}", size_of::<T>());
        return Err(invalid(&format!("{name}->struct_size"), size, requirement));
    }
    Ok(())
}

pub const fn size_of_field<T, Field>(_: fn(&T) -> &Field) -> usize {
    size_of::<Field>()
}

/// Each struct comes with the field that was its last when it was released.
macro_rules! growable {
    ($($Struct:ty: $last:ident $({ $($defaults:tt)* })?),+) => {$(
        // SAFETY: It starts with its size, and holds only numbers and raw or optional pointers.
        unsafe impl $crate::pointers::Growable for $Struct {
            const FIRST_SIZE: usize = (std::mem::offset_of!(Self, $last)
                + $crate::pointers::size_of_field(|all: &Self| &all.$last))
            .next_multiple_of(align_of::<Self>());

            $(fn defaults() -> Self {
                // SAFETY: As above.
                Self { $($defaults)* ..unsafe { std::mem::zeroed() } }
            })?
        }
    )+};
}
