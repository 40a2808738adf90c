//! One draw from each row, on the host or on a card: its logits and masks in, and its arrays out.

use std::ops::Range;

use pyo3::prelude::*;
use wavepick::ResultArray::{self, *};
use wavepick::hip::{BufferSlice, PreparedSampler, SamplerBuffers, Slots};
use wavepick::{
    Candidate, Draft, Draw, Element, Exchange, Logits, NONE, Picker, SamplerOptions, Sampling,
    SettingArrays, Shape, ShardSampling, Status, Verified,
};

use crate::card::Card;
use crate::drafts::Drafts;
use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::output::Output;
use crate::settings::count;
use crate::shard::{self, Exchanged, OnHost, Split, Stepped, least_exchange};
use crate::tensor::{Layout, Tensor, Type, with_element};

/// The fields of Python's `Draws`, and after verification the rest of `Verified`'s. Until a shard merges, it is
/// the record alone.
pub type Draws = Vec<Option<Py<PyAny>>>;

const FIELDS: [ResultArray; 8] =
    [Tokens, Statuses, Kept, LogProbs, BestTokens, BestLogits, BestLogProbs, States];
const VERDICTS: [ResultArray; 3] = [Accepted, NextTokens, Paths];

/// What may come beside the logits: the masks, the map from rows to them, the unconditional logits, the
/// row map, the token map, and the size of its vocabulary.
pub type Beside<'py> = [Option<Bound<'py, PyAny>>; 6];

#[derive(Clone, Copy)]
pub enum Requests<'a> {
    /// With any map from rows to them.
    Slots(&'a Slots, Option<BufferSlice<'a>>),
    Arrays(&'a SettingArrays<BufferSlice<'a>>),
}

pub struct Call<'a, 'py> {
    pub kind: &'a Kind<'a, 'py>,
    pub logits: Tensor<'py>,
    pub unconditional: Option<Tensor<'py>>,
    masks: Option<Tensor<'py>>,
    mask_map: Option<Tensor<'py>>,
    row_map: Option<Tensor<'py>>,
    token_map: Option<Tensor<'py>>,
    /// The rows and the tokens that are sampled.
    pub batch: Shape,
    pub drafts: Option<Drafts<'py>>,
    split: Option<Split<'py>>,
    counts_kept: bool,
    pub gives_state: bool,
    /// With log-probabilities, how many best tokens a row has.
    best: Option<usize>,
}

/// One shape describes both, so they are copied if their rows are not spaced alike.
fn twin_of<'py>(
    kind: &Kind<'_, 'py>,
    logits: &mut Tensor<'py>,
    other: &Bound<'py, PyAny>,
) -> Result<Tensor<'py>> {
    let mut other = kind.open("unconditional", other, Layout::Rows)?;
    other.require_on(logits.place)?;
    let [own, wanted] =
        [&other, &*logits].map(|it| format!("{} of shape {:?}", it.of.name(), it.sizes));
    if own != wanted {
        return Err(wrong_value(other.name, own, format!("{wanted}, as the logits are")));
    }
    if other.shape != logits.shape {
        for each in [logits, &mut other] {
            *each = kind.open(each.name, &kind.dense(&each.array)?, Layout::Rows)?;
        }
    }
    Ok(other)
}

impl<'a, 'py> Call<'a, 'py> {
    pub fn new(
        kind: &'a Kind<'a, 'py>,
        logits: &Bound<'py, PyAny>,
        [masks, mask_map, unconditional, row_map, token_map, vocabulary]: Beside<'py>,
        counts_kept: bool,
        best: Option<usize>,
        split: Option<shard::Given<'py>>,
    ) -> Result<Self> {
        let mut logits = kind.open("logits", logits, Layout::Rows)?;
        logits.element()?;
        let unconditional =
            unconditional.map(|other| twin_of(kind, &mut logits, &other)).transpose()?;
        let words = |name, map| kind.open(name, &map, Layout::Dense)?.of_words();
        let row_map = row_map.map(|map| words("row_map", map)).transpose()?;
        let rows = row_map.as_ref().unwrap_or(&logits).shape.rows;
        let (token_map, columns) = match (token_map, vocabulary) {
            (None, None) => (None, logits.shape.columns),
            (Some(map), Some(size)) => {
                let map = words("token_map", map)?;
                if map.shape.rows != logits.shape.columns {
                    let wanted = format!("of {}, one for each column", logits.shape.columns);
                    return Err(wrong_value(
                        map.name,
                        format!("of {} entries", map.shape.rows),
                        wanted,
                    ));
                }
                (Some(map), count("vocabulary", &size)?)
            }
            (None, _) => return Err(wrong_value("token_map", "missing", "passed with vocabulary")),
            (_, None) => return Err(wrong_value("vocabulary", "missing", "passed with token_map")),
        };
        let mask_map = mask_map.map(|map| words("mask_map", map)?.with_rows(rows));
        let masks = masks.map(|masks| {
            let mut masks = kind.open("masks", &masks, Layout::Rows)?.of_words()?;
            if mask_map.is_some() {
                return Ok(masks);
            }
            if masks.shape.rows == 1 {
                (masks.shape.rows, masks.shape.stride) = (rows, 0);
            }
            masks.with_rows(rows)
        });
        Ok(Self {
            kind,
            split: split.map(|given| Split::open(kind, logits.place, &given)).transpose()?,
            logits,
            unconditional,
            masks: masks.transpose()?,
            mask_map: mask_map.transpose()?,
            row_map,
            token_map,
            batch: Shape::new(rows, columns),
            drafts: None,
            counts_kept,
            gives_state: false,
            best,
        })
    }

    /// Its batch, with the tokens of every shard.
    pub fn whole_batch(&self) -> Shape {
        let columns = self.split.as_ref().map_or(self.batch.columns, |split| split.vocabulary);
        Shape::new(self.batch.rows, columns)
    }

    /// Gives a shard that names no exchange the least for its requests, which `least` has from the vocabulary and
    /// from whether kept tokens are counted.
    pub fn settle_exchange(&mut self, least: impl FnOnce(usize, bool) -> Exchange) {
        let rejects = self.drafts.as_ref().is_some_and(|own| own.probs.is_some());
        if let Some(Split { exchange: own @ None, vocabulary, .. }) = &mut self.split {
            *own =
                Some(if rejects { Exchange::Logits } else { least(*vocabulary, self.counts_kept) });
        }
    }

    pub fn settle_exchange_for<'r>(&mut self, requests: impl IntoIterator<Item = &'r Sampling>) {
        self.settle_exchange(|size, counts_kept| least_exchange(requests, size, counts_kept));
    }

    /// With the options that its arrays need.
    pub fn options(&self, others: SamplerOptions) -> SamplerOptions {
        let drafts = self.drafts.as_ref();
        self.split
            .iter()
            .fold(others, |all, split| all.shard(split.shard, split.exchange()))
            .masks(self.masks.is_some())
            .row_map(self.row_map.is_some())
            .token_map(self.token_map.is_some())
            .count_kept(self.counts_kept)
            .verify(drafts.is_some())
            .trees(drafts.is_some_and(|own| own.parents.is_some()))
            .draft_probs(drafts.is_some_and(|own| own.probs.is_some()))
    }

    /// An array's sizes and type, if the call has it.
    fn form(&self, array: ResultArray) -> Option<(Vec<usize>, Type)> {
        let last = match array {
            Kept if !self.counts_kept => return None,
            States if !self.gives_state => return None,
            Paths => self.drafts.as_ref()?.parents.as_ref().map(|_| None)?,
            Tokens | Statuses | Kept | States | Accepted | NextTokens => None,
            LogProbs => self.best.map(|_| None)?,
            _ => Some(self.best?),
        };
        let of = match array {
            Tokens | BestTokens | NextTokens => Type::I64,
            Statuses | Kept | Accepted | Paths => Type::I32,
            _ => Type::F32,
        };
        let sizes = match &self.row_map {
            Some(map) => [&map.sizes, last.as_slice()].concat(),
            None => self.logits.leading_and(last.as_slice()),
        };
        Some((sizes, of))
    }

    /// The row map. On a card, padding may have any entry there.
    fn sources(&self, slot_map: &[u32]) -> Result<Option<Vec<u32>>> {
        let Some(map) = &self.row_map else { return Ok(None) };
        let mut sources = map.values()?.to_vec();
        let padding = sources.iter_mut().zip(slot_map).filter(|(_, slot)| **slot == NONE);
        padding.for_each(|(source, _)| *source = 0);
        Ok(Some(sources))
    }

    fn on_host<'b, T: Element>(&'b self, sources: Option<&'b [u32]>) -> Result<Logits<'b, T>> {
        let mut logits = Logits::new(self.logits.values()?, self.logits.shape);
        if let Some(other) = &self.unconditional {
            logits = logits.unconditional(other.values()?);
        }
        if let Some(masks) = &self.masks {
            logits = logits.masks(masks.values()?, masks.shape);
        }
        if let Some(map) = &self.mask_map {
            logits = logits.mask_map(map.values()?);
        }
        if let Some(map) = sources {
            logits = logits.row_map(map);
        }
        if let Some(map) = &self.token_map {
            logits = logits.token_map(map.values()?, self.batch.columns);
        }
        Ok(logits)
    }

    /// The library's CPU would leave out a count that the exchange cannot give.
    fn split_on_host(&self, requests: &[Sampling]) -> Result<Option<OnHost<'_>>> {
        let Some(split) = &self.split else { return Ok(None) };
        let least = least_exchange(requests, split.vocabulary, self.counts_kept);
        if self.counts_kept && split.exchange() < least {
            return Err(wrong_value(
                "exchange",
                split.exchange(),
                format!("{least} for this call"),
            ));
        }
        split.on_host().map(Some)
    }

    /// The CPU's draws, without the GIL.
    pub fn draw_on_host(
        &self,
        requests: &[Sampling],
        slot_map: &[u32],
    ) -> Result<Stepped<Vec<Draw>>> {
        let sources = self.sources(slot_map)?;
        let split = self.split_on_host(requests)?;
        with_element!(self.logits.element()?, T => {
            let logits = self.on_host::<T>(sources.as_deref())?;
            Ok(self.kind.0.py().detach(|| match split {
                None => Picker::cpu().sample(logits, requests).map(Stepped::Merged),
                Some(own) => own.step(own.shard.sampling(logits, requests, own.exchange)?, ShardSampling::merge),
            })?)
        })
    }

    pub fn verify_on_host(
        &self,
        requests: &[Sampling],
        drafts: &[Draft],
        slot_map: &[u32],
    ) -> Result<Stepped<Vec<Verified>>> {
        let sources = self.sources(slot_map)?;
        let split = self.split_on_host(requests)?;
        with_element!(self.logits.element()?, T => {
            let logits = self.on_host::<T>(sources.as_deref())?;
            Ok(self.kind.0.py().detach(|| match split {
                None => Picker::cpu().verify_drafts(logits, requests, drafts).map(Stepped::Merged),
                Some(own) => {
                    let steps = own.shard.verifying(logits, requests, drafts, own.exchange)?;
                    own.step(steps, ShardSampling::merge_drafts)
                }
            })?)
        })
    }

    /// The array with these words, if the call has it.
    fn filled(
        &self,
        array: ResultArray,
        words: impl FnOnce() -> Vec<Option<u32>>,
    ) -> Result<Option<Py<PyAny>>> {
        let Some((sizes, of)) = self.form(array) else { return Ok(None) };
        let words = Vec::from_iter(words().into_iter().map(|word| word.unwrap_or(NONE)));
        let output = self.kind.empty(&sizes, of)?;
        Ok(Some(if of == Type::I64 { output.fill_with_ids(&words) } else { output.fill(&words) }))
    }

    /// As a device would have written them. A row with no draw was skipped.
    pub fn arrays_of(&self, draws: &[Option<&Draw>]) -> Result<Draws> {
        let each = |word: fn(&Draw) -> Option<u32>, skipped| {
            Vec::from_iter(draws.iter().map(|draw| draw.map_or(skipped, word)))
        };
        let best = |word: fn(&Candidate) -> u32| {
            let places = 0..self.best.unwrap_or(0);
            let row = |&draw: &Option<&Draw>| {
                Vec::from_iter(places.clone().map(|at| draw?.best.get(at).map(word)))
            };
            Vec::from_iter(draws.iter().flat_map(row))
        };
        let words = |array| match array {
            Tokens => each(|draw| draw.token, None),
            Statuses => each(|draw| Some(draw.status.bits()), Some(Status::SKIPPED.bits())),
            Kept => each(|draw| draw.kept, Some(0)),
            LogProbs => each(|draw| draw.log_prob.map(f32::to_bits), None),
            States => each(|draw| draw.state.map(f32::to_bits), None),
            BestTokens => best(|own| own.token),
            BestLogits => best(|own| own.logit.to_bits()),
            _ => best(|own| own.log_prob.to_bits()),
        };
        FIELDS.into_iter().map(|array| self.filled(array, || words(array))).collect()
    }

    /// The same for sequences in these rows.
    pub fn arrays_of_sequences<'v>(
        &self,
        sequences: impl Iterator<Item = (&'v Range<usize>, &'v Verified)>,
    ) -> Result<Draws> {
        let mut draws = vec![None; self.batch.rows];
        let [mut accepted, mut next, mut paths] = [(); 3].map(|()| vec![None; self.batch.rows]);
        for (&Range { start, .. }, own) in sequences {
            let rows = [0].into_iter().chain(own.path.iter().map(|&node| node as usize + 1));
            rows.zip(&own.draws).for_each(|(row, draw)| draws[start + row] = Some(draw));
            paths[start..].iter_mut().zip(&own.path).for_each(|(place, &node)| *place = Some(node));
            (accepted[start], next[start]) =
                (Some(own.accepted as u32), own.draws[own.accepted].token);
        }
        let verdicts = VERDICTS.into_iter().zip([accepted, next, paths]);
        let verdicts = verdicts.map(|(array, words)| self.filled(array, || words));
        self.arrays_of(&draws)?.into_iter().map(Ok).chain(verdicts).collect()
    }

    pub fn draw_on_card(
        &self,
        card: &mut Card,
        sampler: &PreparedSampler,
        requests: Requests,
    ) -> Result<Draws> {
        let results = self.kind.empty(&[sampler.result_bytes() as usize / 4], Type::I32)?;
        let masks =
            self.masks.as_ref().map(|all| Result::Ok((card.input(all)?, all.shape))).transpose()?;
        let drafts = self.drafts.as_ref();
        let mut input = |list: Option<&Tensor>| list.map(|list| card.input(list)).transpose();
        let (row_map, token_map) = (input(self.row_map.as_ref())?, input(self.token_map.as_ref())?);
        let lists = [
            input(self.mask_map.as_ref())?,
            input(drafts.map(|own| &own.tokens))?,
            input(drafts.and_then(|own| own.parents.as_ref()))?,
            input(drafts.and_then(|own| own.probs.as_ref()))?,
        ];
        let other = self.unconditional.as_ref().map(|other| card.buffer(other)).transpose()?;
        let (scratch, stream) = (card.scratch(sampler.scratch_bytes())?, card.stream);
        let (logits, written) = (card.buffer(&self.logits)?, results.buffer());
        let exchanged = |split: &Split<'py>| {
            split.on_card(self.kind, card, sampler.record_bytes(self.batch.rows))
        };
        let Exchanged { record, gathered } =
            self.split.as_ref().map(exchanged).transpose()?.unwrap_or_default();
        let sent = record.as_ref().map(Output::buffer);
        let (logits, shape, written) = (logits.slice(..), self.logits.shape, written.slice(..));
        let mut buffers = match requests {
            Requests::Slots(slots, map) => map
                .into_iter()
                .fold(SamplerBuffers::new(logits, shape, slots, written), SamplerBuffers::slot_map),
            Requests::Arrays(_) => SamplerBuffers::without_slots(logits, shape, written),
        }
        .scratch(scratch.slice(..));
        if let Some((words, shape)) = &masks {
            buffers = buffers.masks(words.slice(..), *shape);
        }
        if let Some(map) = &row_map {
            buffers = buffers.row_map(map.slice(..), self.batch.rows);
        }
        if let Some(map) = &token_map {
            buffers = buffers.token_map(map.slice(..), self.batch.columns);
        }
        let setters = [
            SamplerBuffers::mask_map,
            SamplerBuffers::drafts,
            SamplerBuffers::parents,
            SamplerBuffers::draft_probs,
        ];
        for (list, set) in lists.iter().zip(setters) {
            buffers = list.iter().map(|list| list.slice(..)).fold(buffers, set);
        }
        buffers =
            other.iter().map(|all| all.slice(..)).fold(buffers, SamplerBuffers::unconditional);
        buffers = match [&sent, &gathered].map(|own| own.as_ref().map(|all| all.slice(..))) {
            [Some(own), None] => buffers.offer(own),
            [Some(own), Some(all)] => buffers.weigh(own, all),
            [None, Some(all)] => buffers.merge(all),
            [None, None] => buffers,
        };
        let bound = match requests {
            Requests::Slots(..) => sampler.bind(&buffers),
            Requests::Arrays(arrays) => sampler.bind_arrays(&buffers, arrays),
        };
        bound?.record(stream)?;
        if let Some(record) = record {
            return Ok(vec![Some(record.array.unbind())]);
        }
        let part = |array| {
            let found = self.form(array).zip(sampler.result_range(array));
            found
                .map(|((sizes, of), bytes)| self.kind.part(&results, bytes.start / 4, &sizes, of))
                .transpose()
        };
        let verdicts = VERDICTS.into_iter().filter(|_| drafts.is_some());
        FIELDS.into_iter().chain(verdicts).map(part).collect()
    }
}
