//! A range of a buffer, for the backends whose driver has no such type.

use std::ops::{Bound, RangeBounds};

/// A range of a buffer.
#[derive(Debug)]
pub struct Slice<'a, Buffer> {
    pub(super) buffer: &'a Buffer,
    pub(super) offset: u64,
    bytes: u64,
}

impl<Buffer> Clone for Slice<'_, Buffer> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Buffer> Copy for Slice<'_, Buffer> {}

impl<'a, Buffer> Slice<'a, Buffer> {
    pub(super) fn whole(buffer: &'a Buffer, bytes: u64) -> Self {
        Self { buffer, offset: 0, bytes }
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.bytes
    }

    /// A range of its bytes, less any part that lies outside it.
    pub fn slice(&self, bytes: impl RangeBounds<u64>) -> Self {
        let end = match bytes.end_bound() {
            Bound::Included(last) => last.saturating_add(1).min(self.bytes),
            Bound::Excluded(&end) => end.min(self.bytes),
            Bound::Unbounded => self.bytes,
        };
        let start = match bytes.start_bound() {
            Bound::Included(&start) => start.min(end),
            Bound::Excluded(before) => before.saturating_add(1).min(end),
            Bound::Unbounded => 0,
        };
        Self { offset: self.offset + start, bytes: end - start, ..*self }
    }
}
