//! One step of a vocabulary that is split over devices.

use pyo3::prelude::*;
use wavepick::hip::Buffer;
use wavepick::{Element, Exchange, Sampling, Shard, ShardSampling};

use crate::card::Card;
use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::output::Output;
use crate::settings::{count, named};
use crate::tensor::{Layout, Place, Tensor, Type};

type Optional<'py> = Option<Bound<'py, PyAny>>;

/// The first token, the vocabulary, the shards and the widest; any exchange; how many gathers are done; and after
/// one, the shard's own record and all of them.
pub type Given<'py> =
    ([Bound<'py, PyAny>; 3], Optional<'py>, Optional<'py>, usize, Option<[Bound<'py, PyAny>; 2]>);

pub struct Split<'py> {
    pub shard: Shard,
    pub vocabulary: usize,
    pub exchange: Option<Exchange>,
    gathers: usize,
    sent: Option<[Tensor<'py>; 2]>,
}

/// What a step on the host gives.
pub enum Stepped<T> {
    Record(Vec<u32>),
    Merged(T),
}

/// A step's memory on a card. The two that it has say which step it is.
#[derive(Default)]
pub struct Exchanged<'py> {
    pub record: Option<Output<'py>>,
    pub gathered: Option<Buffer>,
}

/// A step on the host, which needs no GIL.
#[derive(Clone, Copy)]
pub struct OnHost<'a> {
    pub shard: Shard,
    pub exchange: Exchange,
    pub gathered: Option<&'a [u32]>,
    merges: bool,
}

pub fn least_exchange<'a>(
    requests: impl IntoIterator<Item = &'a Sampling>,
    vocabulary: usize,
    counts_kept: bool,
) -> Exchange {
    let each = requests.into_iter().map(|own| Exchange::least_for(own, vocabulary, counts_kept));
    each.fold(Exchange::Candidates, Exchange::max)
}

impl<'py> Split<'py> {
    pub fn open(kind: &Kind<'_, 'py>, place: Place, given: &Given<'py>) -> Result<Self> {
        let ([first, vocabulary, shards], widest, exchange, gathers, sent) = given;
        let (vocabulary, shards) = (count("vocabulary", vocabulary)?, count("shards", shards)?);
        let shard = Shard::new(count("first_token", first)?, vocabulary, shards);
        let widest = widest.as_ref().map(|widest| count("widest", widest)).transpose()?;
        let open = |[record, gathered]: &[Bound<'py, PyAny>; 2]| {
            let record = kind.open("record", record, Layout::Dense)?;
            let gathered = kind.open("gathered", gathered, Layout::Aligned(16))?.of_words()?;
            gathered.require_on(place)?;
            if Some(gathered.shape.rows) != record.shape.rows.checked_mul(shards) {
                let wanted = format!("{shards} records of {}", record.shape.rows);
                return Err(wrong_value(
                    "gathered",
                    format!("of {} words", gathered.shape.rows),
                    wanted,
                ));
            }
            Ok([record, gathered])
        };
        Ok(Self {
            shard: widest.into_iter().fold(shard, Shard::widest),
            vocabulary,
            exchange: exchange.as_ref().map(|name| named("exchange", name)).transpose()?,
            gathers: *gathers,
            sent: sent.as_ref().map(open).transpose()?,
        })
    }

    /// Top-k has none, and one gather.
    pub fn exchange(&self) -> Exchange {
        self.exchange.unwrap_or(Exchange::Candidates)
    }

    fn merges(&self) -> bool {
        self.gathers >= self.exchange().gathers()
    }

    pub fn on_host(&self) -> Result<OnHost<'_>> {
        let gathered = self.sent.as_ref().map(|[_, all]| all.values()).transpose()?;
        Ok(OnHost { shard: self.shard, exchange: self.exchange(), gathered, merges: self.merges() })
    }

    /// For a record of so many bytes.
    pub fn on_card(&self, kind: &Kind<'_, 'py>, card: &Card, bytes: u64) -> Result<Exchanged<'py>> {
        let Some([own, all]) = &self.sent else {
            let record = kind.empty(&[bytes as usize / 4], Type::I32)?;
            return Ok(Exchanged { record: Some(record), gathered: None });
        };
        let again = || {
            Output::given(&own.array, kind.open("record", &own.array, Layout::Dense)?, &own.sizes)
        };
        own.require_on(all.place)?;
        let record = (!self.merges()).then(again).transpose()?;
        Ok(Exchanged { record, gathered: Some(card.buffer(all)?) })
    }
}

impl OnHost<'_> {
    pub fn step<'a, T: Element, Merged>(
        self,
        steps: ShardSampling<'a, T>,
        merge: impl FnOnce(&ShardSampling<'a, T>, &[u32]) -> wavepick::Result<Merged>,
    ) -> wavepick::Result<Stepped<Merged>> {
        match self.gathered {
            None => steps.offer().map(Stepped::Record),
            Some(all) if self.merges => merge(&steps, all).map(Stepped::Merged),
            Some(all) => steps.weigh(all).map(Stepped::Record),
        }
    }
}

impl<T> Stepped<T> {
    /// The call's arrays, which before a merge are the record alone.
    pub fn arrays(
        self,
        kind: &Kind,
        of_merged: impl FnOnce(T) -> Result<Vec<Option<Py<PyAny>>>>,
    ) -> Result<Vec<Option<Py<PyAny>>>> {
        match self {
            Self::Record(words) => {
                Ok(vec![Some(kind.empty(&[words.len()], Type::I32)?.fill(&words))])
            }
            Self::Merged(merged) => of_merged(merged),
        }
    }
}
