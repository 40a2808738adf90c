//! Top-k's options, their validation, and its result.

use crate::error::{Error, Result, at_most, reserve};
use crate::{Element, Logits, NONE};

/// Keeps a sort of the winners within one dimension of a dispatch.
const MAX_K: u64 = 1 << 25;

/// What top-k returns for each row.
///
/// The default is the indices of the `k` largest values, best first. Equal values go to the
/// lower index, and NaN ranks last.
///
/// ```
/// use wavepick::{Picker, TopK};
///
/// let lowest = Picker::cpu().top_k(&[4.0, 1.0, 3.0_f32], &TopK::new(2).smallest(true))?;
/// assert_eq!(lowest.indices, [1, 2]);
/// # Ok::<(), wavepick::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TopK {
    pub(crate) k: usize,
    pub(crate) smallest: bool,
    pub(crate) index_order: bool,
    pub(crate) any_order: bool,
    pub(crate) values: bool,
    pub(crate) paged: bool,
    pub(crate) log_sum_exp: Option<f32>,
}

impl TopK {
    /// Asks for `k` entries a row, up to 2²⁵. A shorter row is filled up with [`NONE`].
    pub const fn new(k: usize) -> Self {
        Self {
            k,
            smallest: false,
            index_order: false,
            any_order: false,
            values: false,
            paged: false,
            log_sum_exp: None,
        }
    }

    setters! {
        /// Ranks the smallest value first.
        pub const fn smallest(smallest: bool);
        /// Returns the entries by ascending index instead of by rank, which saves a sort.
        pub const fn index_order(index_order: bool);
        /// Returns the same entries in whatever order is fastest, which may differ from call to call.
        /// Spare slots still come last. It gives way to [`index_order`](Self::index_order).
        pub const fn any_order(any_order: bool);
        /// Also returns each entry's value, bit for bit.
        pub const fn values(values: bool);
        /// Returns each index as its place in a cache, through a [`PageTable`](crate::PageTable). It
        /// needs a k of at least 1, and no [`values`](Self::values).
        pub const fn paged(paged: bool);
    }

    /// Also returns each row's [`LogSumExp`] at this temperature, which is finite and above 0.
    #[must_use]
    pub const fn log_sum_exp(self, temperature: f32) -> Self {
        Self { log_sum_exp: Some(temperature), ..self }
    }

    /// Whether the entries must come best first.
    pub(crate) fn is_ranked(&self) -> bool {
        !self.index_order && !self.any_order
    }

    pub(crate) fn validate(&self) -> Result<()> {
        at_most("k", self.k as u64, MAX_K, "the largest k")?;
        if self.paged && self.values {
            return Err(Error::invalid("values", "on", "off in a paged top-k"));
        }
        if self.paged && self.k == 0 {
            return Err(Error::invalid("k", 0, "at least 1 in a paged top-k"));
        }
        match self.log_sum_exp {
            Some(temperature) if !(temperature.is_finite() && temperature > 0.0) => {
                Err(Error::invalid("log_sum_exp temperature", temperature, "finite and above 0"))
            }
            _ => Ok(()),
        }
    }
}

/// A row's softmax normaliser. A value `x` has the log-probability `(x − max) / T − log_sum`.
///
/// NaN is ignored. Both fields are −inf for a row with nothing above −inf.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct LogSumExp {
    /// The row's largest value, also when top-k asks for the smallest.
    pub max: f32,
    /// ln Σ exp((x − max) / T), within 1e-4. If `max` is +inf, the log of the count of +inf.
    pub log_sum: f32,
}

/// The result of top-k, with `k` slots for each row, row after row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ranked<T> {
    /// The entries' indices. Spare slots come last in their row and hold [`NONE`].
    pub indices: Vec<u32>,
    /// The entries' values, or empty if not asked for. Spare slots hold the worst infinity.
    pub values: Vec<T>,
    /// One for each row, or empty if not asked for.
    pub log_sum_exp: Vec<LogSumExp>,
}

impl<T: Element> Ranked<T> {
    /// An empty result with room for the indices and sums of `rows` rows.
    pub(crate) fn with_room(rows: usize, options: &TopK) -> Result<Self> {
        Ok(Self {
            indices: reserve("indices", rows.saturating_mul(options.k))?,
            values: Vec::new(),
            log_sum_exp: reserve("log_sum_exp", options.log_sum_exp.map_or(0, |_| rows))?,
        })
    }

    /// The same entries with their values or at their places, if the options ask for that.
    pub(crate) fn completed<U: Element>(
        self,
        logits: &Logits<U>,
        options: &TopK,
    ) -> Result<Ranked<U>> {
        let Self { mut indices, log_sum_exp, .. } = self;
        if let Some(table) = &logits.page_table {
            for (row, indices) in indices.chunks_mut(options.k).enumerate() {
                table.locate(row, logits.ranges.sequences.rows_each, indices)?;
            }
        }
        let wanted = if options.values { &indices[..] } else { &[] };
        let mut values = reserve("values", wanted.len())?;
        let spare = U::from_word(U::TYPE.worst_bits(options.smallest));
        for (row, indices) in wanted.chunks(options.k.max(1)).enumerate() {
            let row = logits.row(row);
            values.extend(indices.iter().map(|&index| *row.get(index as usize).unwrap_or(&spare)));
        }
        Ok(Ranked { indices, values, log_sum_exp })
    }
}

pub(crate) fn unless_none(index: u32) -> Option<u32> {
    (index != NONE).then_some(index)
}
