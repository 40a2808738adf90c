//! How a case's vocabulary is split. Its right answer stays that of the whole rows.

use std::ops::Range;

use wavepick::{Exchange, Shape, Shard};

use super::script::Script;
use super::settings::Sampling;

#[derive(Clone, Debug)]
pub(super) struct Split {
    /// Each shard's tokens, in the order of the gather. Any past the vocabulary are padding.
    pub parts: Vec<Range<usize>>,
    pub exchange: Exchange,
    /// The last shard has these requests, and not the script's.
    pub dissent: Option<Vec<Sampling>>,
    /// The shards merge after their first gather, whatever the exchange.
    pub skips_weighing: bool,
}

impl Split {
    pub fn shard(&self, rank: usize, vocabulary: usize) -> Shard {
        let widest = self.parts.iter().map(Range::len).max().unwrap_or(0);
        Shard::new(self.parts[rank].start, vocabulary, self.parts.len()).widest(widest)
    }

    /// A shard's columns of the whole rows.
    pub fn columns(&self, rank: usize, whole: Shape) -> Shape {
        let own = &self.parts[rank];
        Shape { columns: own.len(), offset: whole.offset + own.start, ..whole }
    }

    pub fn weighs(&self) -> bool {
        self.exchange == Exchange::Masses && !self.skips_weighing
    }

    pub fn requests(&self, rank: usize, script: &Script) -> Vec<wavepick::Sampling> {
        let other = self.dissent.as_ref().filter(|_| rank + 1 == self.parts.len());
        other.unwrap_or(&script.requests).iter().map(Sampling::build).collect()
    }
}
