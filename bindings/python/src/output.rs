//! A dense array that a call writes, on its logits' device.

use pyo3::prelude::*;
use wavepick::hip::Buffer;

use crate::error::{Result, wrong_value};
use crate::tensor::Tensor;

pub struct Output<'py> {
    /// It keeps the memory alive.
    pub array: Bound<'py, PyAny>,
    first: *mut u8,
    bytes: usize,
}

impl<'py> Output<'py> {
    /// From an array that a `Kind` made with these bytes, and its address. DLPack would take longer.
    pub fn made(array_and_address: &Bound<'py, PyAny>, bytes: usize) -> Result<Self> {
        let (array, address): (_, usize) = array_and_address.extract()?;
        Ok(Self { array, first: std::ptr::with_exposed_provenance_mut(address), bytes })
    }

    /// The caller's own array, which `opened` must be and not a copy.
    pub fn given(array: &Bound<'py, PyAny>, opened: Tensor<'py>, sizes: &[usize]) -> Result<Self> {
        if !opened.array.is(array) || opened.sizes != sizes || opened.is_read_only() {
            let wanted = format!("contiguous, writable and of shape {sizes:?}");
            return Err(wrong_value(opened.name, format!("of shape {:?}", opened.sizes), wanted));
        }
        Ok(Self { array: array.clone(), first: opened.first, bytes: opened.byte_count() })
    }

    /// For one on a card.
    pub fn buffer(&self) -> Buffer {
        // SAFETY: The array has these bytes, and its library frees them in stream order.
        unsafe { Buffer::from_raw(self.first.cast(), self.bytes as u64) }
    }

    /// Writes one on the host, and gives it up.
    pub fn fill<T: bytemuck::Pod>(self, values: &[T]) -> Py<PyAny> {
        assert_eq!(self.bytes, size_of_val(values));
        if !values.is_empty() {
            // SAFETY: It has exactly these bytes, and `values` is a result in memory of its own.
            unsafe { self.first.copy_from_nonoverlapping(values.as_ptr().cast(), self.bytes) };
        }
        self.array.unbind()
    }

    /// The same for indices or tokens as int64, where `NONE` is -1.
    pub fn fill_with_ids(self, ids: &[u32]) -> Py<PyAny> {
        self.fill(&Vec::from_iter(ids.iter().map(|&id| i64::from(id as i32))))
    }
}
