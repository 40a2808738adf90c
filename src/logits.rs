//! Logits in host memory.

use crate::error::{Result, holds};
use crate::ops::maps::Maps;
use crate::ops::masks::Masks;
use crate::ops::ranges::{LENGTHS_ARE_ENDS, LENGTHS_ARE_WIDE, Ranges, STARTS_ARE_WIDE};
use crate::{Element, ElementType, PageTable, Shape};

/// A matrix of logits in host memory. A slice, array or `Vec` converts into one row.
///
/// ```
/// use wavepick::{Logits, Picker, Shape};
///
/// let values = [1.0, 2.0, 9.0, 6.0, 5.0, 4.0_f32];
/// let logits = Logits::new(&values, Shape::new(2, 3)).lengths(&[2, 0]);
/// assert_eq!(Picker::cpu().argmax(logits)?, [Some(1), None]);
/// # Ok::<(), wavepick::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Logits<'a, T> {
    pub(crate) values: &'a [T],
    pub(crate) unconditional: Option<&'a [T]>,
    pub(crate) shape: Shape,
    pub(crate) ranges: Ranges<&'a [i32]>,
    pub(crate) masks: Masks<&'a [u32]>,
    pub(crate) maps: Maps<&'a [u32]>,
    pub(crate) page_table: Option<PageTable<&'a [u32]>>,
}

/// The same as bytes, which is all that a GPU needs.
#[derive(Clone, Copy)]
#[cfg_attr(not(has_gpu), allow(dead_code))]
pub(crate) struct RawLogits<'a> {
    pub element: ElementType,
    pub bytes: &'a [u8],
    pub unconditional: Option<&'a [u8]>,
    pub shape: Shape,
    pub ranges: Ranges<&'a [i32]>,
    pub masks: Masks<&'a [u32]>,
    pub maps: Maps<&'a [u32]>,
}

impl<'a, T: Element> Logits<'a, T> {
    /// The matrix that `shape` describes within `values`.
    pub fn new(values: &'a [T], shape: Shape) -> Self {
        let (unconditional, ranges, masks, maps) = Default::default();
        Self { values, unconditional, shape, ranges, masks, maps, page_table: None }
    }

    /// For top-k and argmax: each row's first column. Indices count from it.
    #[must_use]
    pub fn starts(mut self, starts: &'a [i32]) -> Self {
        self.ranges.set_starts(starts, 0);
        self
    }

    /// For top-k and argmax: each row's length, clamped to the columns that the row has.
    #[must_use]
    pub fn lengths(self, lengths: &'a [i32]) -> Self {
        self.sequence_lengths(lengths, 1, 1)
    }

    /// For top-k and argmax: one length for each sequence of `n = rows_per_sequence` rows.
    ///
    /// Row `j` of a sequence has `max(0, length − n + j + 1) / compression` columns.
    #[must_use]
    pub fn sequence_lengths(
        mut self,
        lengths: &'a [i32],
        rows_per_sequence: u32,
        compression: u32,
    ) -> Self {
        self.ranges.set_lengths(lengths, 0, [rows_per_sequence, compression]);
        self
    }

    /// For top-k and argmax, in place of lengths: the column before which each row ends.
    #[must_use]
    pub fn ends(mut self, ends: &'a [i32]) -> Self {
        self.ranges.set_lengths(ends, LENGTHS_ARE_ENDS, [1, 1]);
        self
    }

    /// [`starts`](Self::starts) of 64 bits. Here and below, more than 2³¹ − 1 is taken as that.
    #[must_use]
    pub fn starts_i64(mut self, starts: &'a [i64]) -> Self {
        self.ranges.set_starts(bytemuck::cast_slice(starts), STARTS_ARE_WIDE);
        self
    }

    /// [`sequence_lengths`](Self::sequence_lengths) of 64 bits. For a length a row, pass 1 and 1.
    #[must_use]
    pub fn sequence_lengths_i64(
        mut self,
        lengths: &'a [i64],
        rows_per_sequence: u32,
        compression: u32,
    ) -> Self {
        let sequences = [rows_per_sequence, compression];
        self.ranges.set_lengths(bytemuck::cast_slice(lengths), LENGTHS_ARE_WIDE, sequences);
        self
    }

    /// [`ends`](Self::ends) of 64 bits.
    #[must_use]
    pub fn ends_i64(mut self, ends: &'a [i64]) -> Self {
        self.ranges.set_lengths(
            bytemuck::cast_slice(ends),
            LENGTHS_ARE_ENDS | LENGTHS_ARE_WIDE,
            [1, 1],
        );
        self
    }

    /// For argmax and a [paged](crate::TopK::paged) top-k: the table that turns indices into places.
    #[must_use]
    pub fn page_table(self, table: PageTable<&'a [u32]>) -> Self {
        Self { page_table: Some(table), ..self }
    }

    /// For sampling: grammar masks, as xgrammar and llguidance make them. Row `r` uses mask `r`.
    ///
    /// `shape` has a row for each mask, and counts words. Token `t` is allowed when bit `t % 32`
    /// of word `t / 32` is 1, and tokens past the mask's width are banned.
    #[must_use]
    pub fn masks(mut self, words: &'a [u32], shape: Shape) -> Self {
        self.masks.bits = Some((words, shape));
        self
    }

    /// For sampling: which of the [`masks`](Self::masks) each row uses, or [`NONE`](crate::NONE).
    #[must_use]
    pub fn mask_map(mut self, map: &'a [u32]) -> Self {
        self.masks.map = Some(map);
        self
    }

    /// For sampling with a [`guidance_scale`](crate::Sampling::guidance_scale): the logits that the model gives
    /// without its condition. The same shape describes them.
    #[must_use]
    pub fn unconditional(self, values: &'a [T]) -> Self {
        Self { unconditional: Some(values), ..self }
    }

    /// For sampling: the batch has a row for each entry, which names its row of the logits. So forks
    /// can share one. Requests, masks and drafts go by the batch's rows.
    #[must_use]
    pub fn row_map(mut self, map: &'a [u32]) -> Self {
        self.maps.rows = Some((map, map.len()));
        self
    }

    /// For sampling: column `c` stands for token `map[c]` of a vocabulary of so many, and no token has
    /// two columns. A draw is that from the whole vocabulary, with −inf for its other tokens.
    ///
    /// ```
    /// use wavepick::{Logits, Picker, Sampling};
    ///
    /// let (picker, request) = (Picker::cpu(), Sampling::new().seed(7));
    /// let short = Logits::from(&[0.5, 0.7_f32]).token_map(&[3, 1], 4);
    /// let full = [f32::NEG_INFINITY, 0.7, f32::NEG_INFINITY, 0.5];
    /// assert_eq!(picker.sample(short, &request)?, picker.sample(&full, &request)?);
    /// # Ok::<(), wavepick::Error>(())
    /// ```
    #[must_use]
    pub fn token_map(mut self, map: &'a [u32], vocabulary: usize) -> Self {
        self.maps.tokens = Some((map, vocabulary));
        self
    }

    /// The rows and the tokens that are sampled.
    pub(crate) fn batch(&self) -> Shape {
        self.maps.batch(&self.shape)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.shape.validate()?;
        holds("logits", self.values.len() as u64, self.shape.extent(), "values")?;
        if let Some(values) = self.unconditional {
            holds("unconditional", values.len() as u64, self.shape.extent(), "values")?;
        }
        self.ranges.validate(self.shape.rows, |list| list.len() as u64)?;
        self.maps.validate(&self.shape, |list| list.len() as u64)?;
        self.maps.validate_entries(&self.shape)?;
        self.masks.validate(self.batch().rows, |list| list.len() as u64)?;
        self.masks.validate_entries(self.batch().rows)
    }

    pub(crate) fn raw(&self) -> RawLogits<'a> {
        let Self { values, unconditional, shape, ranges, masks, maps, .. } = *self;
        let (bytes, unconditional) =
            (bytemuck::cast_slice(values), unconditional.map(bytemuck::cast_slice));
        RawLogits { element: T::TYPE, bytes, unconditional, shape, ranges, masks, maps }
    }

    /// The values of a validated matrix's row that count.
    pub(crate) fn row(&self, row: usize) -> &'a [T] {
        let range = self.ranges.of_row(row, self.shape.columns);
        if range.is_empty() {
            return &[];
        }
        &self.values[self.shape.row_start(row) as usize..][range]
    }
}

impl<'a, T: Element> From<&'a [T]> for Logits<'a, T> {
    fn from(row: &'a [T]) -> Self {
        Self::new(row, Shape::new(1, row.len()))
    }
}

impl<'a, T: Element, const N: usize> From<&'a [T; N]> for Logits<'a, T> {
    fn from(row: &'a [T; N]) -> Self {
        row.as_slice().into()
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for Logits<'a, T> {
    fn from(row: &'a Vec<T>) -> Self {
        row.as_slice().into()
    }
}
