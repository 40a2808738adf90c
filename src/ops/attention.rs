//! Ring attention's shape and validation.

use super::weights::MAX_WIDTH;
use crate::error::{Error, Result, at_most, holds};

/// The most rows of the ring that one call attends to.
pub(crate) const MAX_RING_COUNT: u32 = 8192;
const MAX_QUERIES: u64 = 1 << 24;
const MAX_CAPACITY: u64 = 1 << 24;

/// The sizes of ring attention, all in f32.
///
/// The queries and the output are `tokens × heads × width`. The ring is `capacity × width`, and
/// each of its rows is both key and value for every head. Each head has one sink.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AttentionShape {
    /// The tokens that attend.
    pub tokens: usize,
    /// The queries of each token.
    pub heads: usize,
    /// The floats in a query, and in a row of the ring.
    pub width: usize,
    /// The rows of the ring.
    pub capacity: usize,
}

impl AttentionShape {
    /// The width must be a multiple of 4.
    pub const fn new(tokens: usize, heads: usize, width: usize, capacity: usize) -> Self {
        Self { tokens, heads, width, capacity }
    }

    pub(crate) const fn queries(&self) -> usize {
        self.tokens.saturating_mul(self.heads)
    }

    pub(crate) fn most_count(&self) -> usize {
        self.capacity.min(MAX_RING_COUNT as usize)
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.width == 0 || !self.width.is_multiple_of(4) {
            return Err(Error::invalid("width", self.width, "a positive multiple of 4"));
        }
        for (argument, value) in [("heads", self.heads), ("capacity", self.capacity)] {
            if value == 0 {
                return Err(Error::invalid(argument, value, "at least 1"));
            }
        }
        at_most("width", self.width as u64, MAX_WIDTH, "the widest head")?;
        at_most("capacity", self.capacity as u64, MAX_CAPACITY, "the largest ring")?;
        at_most("heads", self.heads as u64, MAX_QUERIES, "the most queries")?;
        at_most("tokens × heads", self.queries() as u64, MAX_QUERIES, "the most queries")
    }

    pub(crate) fn validate_ring(&self, start: usize, count: usize) -> Result<()> {
        if start >= self.capacity {
            let requirement = format!("below the capacity of {}", self.capacity);
            return Err(Error::invalid("start", start, requirement));
        }
        if !(1..=self.most_count()).contains(&count) {
            return Err(Error::invalid("count", count, format!("from 1 to {}", self.most_count())));
        }
        Ok(())
    }
}

/// The inputs of ring attention, in host memory.
#[derive(Clone, Copy, Debug)]
pub struct AttentionInputs<'a> {
    pub(crate) shape: AttentionShape,
    pub(crate) queries: &'a [f32],
    pub(crate) kv: &'a [f32],
    pub(crate) sinks: &'a [f32],
    pub(crate) start: usize,
    pub(crate) count: usize,
}

impl<'a> AttentionInputs<'a> {
    /// Attends to the whole ring, until [`ring`](Self::ring) says otherwise. At most 8,192 rows
    /// can count, so a larger ring needs that call.
    pub fn new(shape: AttentionShape, queries: &'a [f32], kv: &'a [f32], sinks: &'a [f32]) -> Self {
        Self { shape, queries, kv, sinks, start: 0, count: shape.capacity }
    }

    /// Attends to `count` rows from row `start`, wrapping at the ring's end.
    #[must_use]
    pub fn ring(self, start: usize, count: usize) -> Self {
        Self { start, count, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let Self { shape, start, count, .. } = *self;
        shape.validate()?;
        let rows = |rows: usize| rows as u64 * shape.width as u64;
        holds("queries", self.queries.len() as u64, rows(shape.queries()), "values")?;
        holds("kv", self.kv.len() as u64, rows(shape.capacity), "values")?;
        holds("sinks", self.sinks.len() as u64, shape.heads as u64, "values")?;
        shape.validate_ring(start, count)
    }

    /// The rows that it attends to, in order.
    pub(crate) fn rows(&self) -> impl Iterator<Item = &'a [f32]> + Clone + use<'a> {
        let Self { shape, kv, start, count, .. } = *self;
        let places = (start..start + count).map(move |row| row % shape.capacity);
        places.map(move |place| &kv[place * shape.width..][..shape.width])
    }
}
