//! Requests as an engine keeps them, in place of slots.

use wavepick::{Array, SettingArrays};

use crate::buffers::wavepick_buffer;
use crate::enums::{self, wavepick_bool};
use crate::error::Result;
use crate::options::wavepick_shape;
use crate::pointers::{given, list};
use crate::request::{sampling, wavepick_request};

/// One setting of many requests. Row r of the logits uses row r of it, or else its only row.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_array {
    /// A wavepick_setting.
    pub setting: u32,
    /// A wavepick_number.
    pub number: u32,
    pub buffer: wavepick_buffer,
    /// It has one column, unless it holds rows of tokens or amounts.
    pub shape: wavepick_shape,
    /// A row of logits uses the row that the index map names for it.
    pub mapped: wavepick_bool,
}

/// A batch's requests with no slots.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_setting_arrays {
    pub struct_size: usize,
    /// Every setting that has no array. It has no history, bias, stop tokens, breakers or sequences.
    pub shared: *const wavepick_request,
    pub arrays: *const wavepick_array,
    pub array_count: usize,
    /// Rows that share a seed add their numbers to the shared stream, unless this is set.
    pub one_stream: wavepick_bool,
}

growable!(wavepick_setting_arrays: one_stream);

impl wavepick_setting_arrays {
    /// What `open` makes of each array's name and buffer.
    ///
    /// # Safety
    ///
    /// By the header's contract.
    pub unsafe fn open<T>(
        &self,
        open: impl Fn(&str, &wavepick_buffer) -> Result<T>,
    ) -> Result<Vec<T>> {
        // SAFETY: By this function's contract.
        let arrays = unsafe { list("arrays", self.arrays, self.array_count) }?.iter();
        arrays.map(|array| open(enums::setting(array.setting)?.name(), &array.buffer)).collect()
    }

    /// With a list for each array.
    ///
    /// # Safety
    ///
    /// By the header's contract.
    pub unsafe fn with<List>(
        &self,
        lists: impl IntoIterator<Item = List>,
    ) -> Result<SettingArrays<List>> {
        // SAFETY: By this function's contract.
        let (shared, arrays) =
            unsafe { (self.shared.as_ref(), list("arrays", self.arrays, self.array_count)?) };
        let all = SettingArrays::new(sampling(Some(given("shared", shared)?))?.clone())
            .one_stream(self.one_stream != 0);
        arrays.iter().zip(lists).try_fold(all, |all, (array, list)| {
            let own = Array::new(list, enums::number(array.number)?, array.shape.into());
            Ok(all.with(enums::setting(array.setting)?, own.mapped(array.mapped != 0)))
        })
    }
}
