//! The buffers of each operation, wherever they lie.

use std::ffi::c_void;

use wavepick::PageTable;

use crate::enums::wavepick_bool;
use crate::error::{Result, invalid};
use crate::options::{wavepick_attention_shape, wavepick_shape};
use crate::pointers;

/// `size` bytes from `offset`, in host memory, in HIP's, or in a VkBuffer. All 0 is for none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_buffer {
    /// A host or HIP pointer. An output is written through it.
    pub pointer: *const c_void,
    pub size: u64,
    pub offset: u64,
    /// On Vulkan, the VkBuffer. It belongs to the context's queue family, and no other VkBuffer of the
    /// call shares its memory. The range holds the whole of each 32-bit word that is used.
    pub vulkan_buffer: u64,
}

/// Top-k's buffers. Those after the indices are optional.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_top_k_buffers {
    pub struct_size: usize,
    pub logits: wavepick_buffer,
    pub shape: wavepick_shape,
    /// rows x k of int32_t, or with i64_indices of int64_t.
    pub indices: wavepick_buffer,
    /// rows x k in the logits' type.
    pub values: wavepick_buffer,
    /// Two floats a row.
    pub log_sum_exp: wavepick_buffer,
    /// On a device, wavepick_scratch_size() bytes from a multiple of 16.
    pub scratch: wavepick_buffer,
    /// An int32_t a row: its first column.
    pub starts: wavepick_buffer,
    /// An int32_t a row, or a sequence: its length.
    pub lengths: wavepick_buffer,
    /// Row j of a sequence of n has max(0, length - n + j + 1) / compression columns. 0 is for 1.
    pub rows_per_sequence: u32,
    pub compression: u32,
    /// In place of lengths, an int32_t a row: the column before which it ends.
    pub ends: wavepick_buffer,
    /// The starts are int64_t.
    pub i64_starts: wavepick_bool,
    /// The lengths or the ends are int64_t.
    pub i64_lengths: wavepick_bool,
    /// The indices are int64_t.
    pub i64_indices: wavepick_bool,
    /// For a paged top-k, int32_t: index i becomes entry[i / page_size] * page_size + i % page_size.
    pub page_table: wavepick_buffer,
    /// It has a row of entries for each sequence.
    pub table_shape: wavepick_shape,
    /// The cache has page_count pages of page_size tokens.
    pub page_size: usize,
    pub page_count: usize,
    /// Optional. An int32_t a row: its row of the page table.
    pub table_map: wavepick_buffer,
    /// For a paged top-k or a merge on a device, it gets a uint32_t of wavepick_status flags a row.
    pub status: wavepick_buffer,
    /// With this a shard offers: it writes its record, and none of the outputs.
    pub record: wavepick_buffer,
    /// With this instead it merges every shard's record, one after another, and reads no logits.
    pub gathered: wavepick_buffer,
}

/// The sampler's buffers. Host memory has no results, scratch, slot_map, drafts, parents or draft_probs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_sampler_buffers {
    pub struct_size: usize,
    pub logits: wavepick_buffer,
    pub shape: wavepick_shape,
    /// Optional. Token t is allowed when bit t % 32 of word t / 32 is 1.
    pub masks: wavepick_buffer,
    /// It has a row for each mask, and counts words.
    pub mask_shape: wavepick_shape,
    /// Optional. An int32_t a row: its mask, or -1.
    pub mask_map: wavepick_buffer,
    /// wavepick_results_size() bytes, which start with a token a row.
    pub results: wavepick_buffer,
    /// wavepick_scratch_size() bytes from a multiple of 16.
    pub scratch: wavepick_buffer,
    /// Optional. An int32_t a row: its slot, or -1 for padding.
    pub slot_map: wavepick_buffer,
    /// To verify, an int32_t a row: the token that its draw must match.
    pub drafts: wavepick_buffer,
    /// For guidance: the logits without the condition, of the same type and shape.
    pub unconditional: wavepick_buffer,
    /// Optional. An int32_t for each of batch_rows: its row of the logits. All else that has an entry a
    /// row then goes by those.
    pub row_map: wavepick_buffer,
    pub batch_rows: usize,
    /// Optional. An int32_t a column: the token that it stands for, in a vocabulary of so many.
    pub token_map: wavepick_buffer,
    pub vocabulary: usize,
    /// For trees, an int32_t beside each of the drafts: the earlier one of its sequence that it follows, or -1.
    pub parents: wavepick_buffer,
    /// For rejection sampling, a dense row of floats for each row: what its draft was drawn from.
    pub draft_probs: wavepick_buffer,
    /// With this a shard offers: it writes its record, and changes no request.
    pub record: wavepick_buffer,
    /// With this instead it merges every shard's record, one after another. With both, it weighs: for
    /// WAVEPICK_EXCHANGE_MASSES, it adds to the record that it offered, which is then gathered again.
    pub gathered: wavepick_buffer,
}

/// The output head's buffers on a device.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_head_buffers {
    pub struct_size: usize,
    /// One range, or several that each hold the next whole rows.
    pub weights: *const wavepick_buffer,
    pub weight_count: usize,
    /// A dense row for each token, of floats or of the options' element, from a multiple of 16 bytes.
    pub hidden: wavepick_buffer,
    /// Gets the logits, as floats.
    pub output: wavepick_buffer,
    pub shape: wavepick_shape,
}

/// A Markov draft's buffers on a device.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_markov_buffers {
    pub struct_size: usize,
    pub embeddings: wavepick_buffer,
    pub weights: wavepick_buffer,
    pub logits: wavepick_buffer,
    /// It has a row for each step.
    pub shape: wavepick_shape,
    /// Gets an int32_t a step.
    pub tokens: wavepick_buffer,
    /// Gets a uint32_t of wavepick_status flags.
    pub status: wavepick_buffer,
    pub scratch: wavepick_buffer,
    /// The int32_t token before the draft. Without this buffer it is first_token, fixed when it is bound.
    pub first_token_buffer: wavepick_buffer,
    pub first_token: i32,
}

/// Ring attention's buffers, which hold floats. Host memory has no status, scratch or ring_buffer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_attention_buffers {
    pub struct_size: usize,
    pub shape: wavepick_attention_shape,
    pub queries: wavepick_buffer,
    pub kv: wavepick_buffer,
    pub sinks: wavepick_buffer,
    pub output: wavepick_buffer,
    /// Gets a uint32_t of wavepick_status flags.
    pub status: wavepick_buffer,
    pub scratch: wavepick_buffer,
    /// Two uint32_t: the ring's start and count. Without this buffer they are the two below, fixed when
    /// they are bound.
    pub ring_buffer: wavepick_buffer,
    pub ring_start: u32,
    pub ring_count: u32,
}

growable! {
    wavepick_top_k_buffers: i64_lengths,
    wavepick_sampler_buffers: drafts,
    wavepick_head_buffers: shape,
    wavepick_markov_buffers: first_token,
    wavepick_attention_buffers: ring_count
}

impl wavepick_buffer {
    pub fn is_passed(&self) -> bool {
        !self.pointer.is_null() || self.vulkan_buffer != 0 || self.size != 0
    }

    /// Its first byte, where it is a pointer's.
    pub fn first(&self, name: &str) -> Result<*mut c_void> {
        if self.vulkan_buffer != 0 {
            return Err(invalid(name, "a VkBuffer", "a pointer on this backend"));
        }
        if self.pointer.is_null() && self.size != 0 {
            return Err(invalid(name, "null", format!("a pointer, as its size is {}", self.size)));
        }
        self.end(name, self.pointer.addr() as u64)?;
        Ok(self.pointer.wrapping_byte_add(self.offset as usize).cast_mut())
    }

    /// Where it ends, if its offset counts from `base`.
    pub fn end(&self, name: &str, base: u64) -> Result<u64> {
        let end = base.checked_add(self.offset).and_then(|start| start.checked_add(self.size));
        let value = || format!("{} bytes from {}", self.size, self.offset);
        end.ok_or_else(|| invalid(name, value(), "of the size that it really has"))
    }

    /// The whole values that it holds in host memory.
    ///
    /// # Safety
    ///
    /// As for `pointers::list`.
    pub unsafe fn values<'a, T>(&self, name: &str) -> Result<&'a [T]> {
        // SAFETY: By this function's contract.
        unsafe { pointers::list(name, self.first(name)?.cast(), self.count::<T>()) }
    }

    /// The same, if it was passed.
    ///
    /// # Safety
    ///
    /// As for `pointers::list`.
    pub unsafe fn optional<'a, T>(&self, name: &str) -> Result<Option<&'a [T]>> {
        // SAFETY: By this function's contract.
        self.is_passed().then(|| unsafe { self.values(name) }).transpose()
    }

    pub fn check_room<T>(&self, name: &str, needed: usize) -> Result<()> {
        pointers::check_room(name, self.first(name)?.cast::<T>(), self.count::<T>(), needed)
    }

    /// # Safety
    ///
    /// As for `pointers::copy_out`.
    pub unsafe fn fill<T: Copy>(&self, name: &str, values: &[T]) -> Result<()> {
        // SAFETY: By this function's contract.
        unsafe { pointers::copy_out(name, values, self.first(name)?.cast(), self.count::<T>()) }
    }

    /// Refuses one that the call has no use for.
    pub fn refuse(&self, name: &str, reason: &str) -> Result<()> {
        match self.is_passed() {
            true => Err(invalid(name, "passed", format!("left out, as {reason}"))),
            false => Ok(()),
        }
    }

    fn count<T>(&self) -> usize {
        usize::try_from(self.size).unwrap_or(usize::MAX) / size_of::<T>()
    }
}

impl wavepick_top_k_buffers {
    /// The rows of a sequence, and the compression.
    pub fn sequences(&self) -> Result<(u32, u32)> {
        let sequences = (self.rows_per_sequence.max(1), self.compression.max(1));
        if self.lengths.is_passed() || sequences != (1, 1) {
            self.ends.refuse("ends", "the rows have lengths or sequences")?;
        }
        Ok(sequences)
    }

    /// Whether it is a shard's merge, which has no record.
    pub fn merges(&self) -> Result<bool> {
        if self.gathered.is_passed() {
            self.record.refuse("record", "top-k merges what was gathered")?;
        }
        Ok(self.gathered.is_passed())
    }

    /// The page table, if any of it is passed. The lists are its entries and its map.
    pub fn page_table<List>(&self, [entries, map]: [List; 2]) -> Option<PageTable<List>> {
        let Self { page_table, table_map, page_size, page_count, .. } = *self;
        let is_passed = page_table.is_passed() || table_map.is_passed() || page_size != 0;
        let table = PageTable::new(entries, self.table_shape.into(), page_size, page_count);
        is_passed.then(|| if table_map.is_passed() { table.table_map(map) } else { table })
    }
}

impl wavepick_sampler_buffers {
    /// Masks with a shape and no buffer are an error, and never go unused.
    pub fn has_masks(&self) -> bool {
        self.masks.is_passed() || self.mask_shape.rows != 0
    }

    /// Likewise a row map with a size. One without would leave the last step's results in place.
    pub fn has_row_map(&self) -> Result<bool> {
        if self.row_map.size != 0 && self.batch_rows == 0 {
            return Err(invalid("batch_rows", 0, "the count of row_map's entries to use"));
        }
        Ok(self.row_map.is_passed() || self.batch_rows != 0)
    }

    pub fn has_token_map(&self) -> bool {
        self.token_map.is_passed() || self.vocabulary != 0
    }
}
