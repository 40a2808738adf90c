//! One draw from each row, on the host or on a card: its logits and masks in, and its arrays out.

use pyo3::prelude::*;
use wavepick::ResultArray::{self, *};
use wavepick::hip::{BufferSlice, PreparedSampler, SamplerBuffers, Slots};
use wavepick::{Candidate, Draw, Logits, NONE, Picker, Sampling, SettingArrays};

use crate::card::Card;
use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::tensor::{Layout, Tensor, Type, with_element};

/// The fields of Python's `Draws`.
pub type Draws = Vec<Option<Py<PyAny>>>;

const FIELDS: [ResultArray; 8] =
    [Tokens, Statuses, Kept, LogProbs, BestTokens, BestLogits, BestLogProbs, States];

/// What may come beside the logits: the masks, the map from rows to them, and the unconditional logits.
pub type Beside<'py> = [Option<Bound<'py, PyAny>>; 3];

#[derive(Clone, Copy)]
pub enum Requests<'a> {
    /// With any map from rows to them.
    Slots(&'a Slots, Option<BufferSlice<'a>>),
    Arrays(&'a SettingArrays<BufferSlice<'a>>),
}

pub struct Call<'a, 'py> {
    kind: &'a Kind<'a, 'py>,
    pub logits: Tensor<'py>,
    pub unconditional: Option<Tensor<'py>>,
    pub masks: Option<Tensor<'py>>,
    mask_map: Option<Tensor<'py>>,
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
        [masks, mask_map, unconditional]: Beside<'py>,
        counts_kept: bool,
        best: Option<usize>,
    ) -> Result<Self> {
        let mut logits = kind.open("logits", logits, Layout::Rows)?;
        logits.element()?;
        let unconditional =
            unconditional.map(|other| twin_of(kind, &mut logits, &other)).transpose()?;
        let rows = logits.shape.rows;
        let mask_map = mask_map
            .map(|map| kind.open("mask_map", &map, Layout::Dense)?.of_words()?.with_rows(rows));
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
            logits,
            unconditional,
            masks: masks.transpose()?,
            mask_map: mask_map.transpose()?,
            counts_kept,
            gives_state: false,
            best,
        })
    }

    /// An array's sizes and type, if the call has it.
    fn form(&self, array: ResultArray) -> Option<(Vec<usize>, Type)> {
        let last = match array {
            Kept if !self.counts_kept => return None,
            States if !self.gives_state => return None,
            Tokens | Statuses | Kept | States => None,
            LogProbs => self.best.map(|_| None)?,
            _ => Some(self.best?),
        };
        let of = match array {
            Tokens | BestTokens => Type::I64,
            Statuses | Kept => Type::I32,
            _ => Type::F32,
        };
        Some((self.logits.leading_and(last.as_slice()), of))
    }

    /// The CPU's draws, without the GIL.
    pub fn draw_on_host(&self, requests: &[Sampling]) -> Result<Vec<Draw>> {
        with_element!(self.logits.element()?, T => {
            let mut logits = Logits::<T>::new(self.logits.values()?, self.logits.shape);
            if let Some(other) = &self.unconditional {
                logits = logits.unconditional(other.values()?);
            }
            if let Some(masks) = &self.masks {
                logits = logits.masks(masks.values()?, masks.shape);
            }
            if let Some(map) = &self.mask_map {
                logits = logits.mask_map(map.values()?);
            }
            Ok(self.kind.0.py().detach(|| Picker::cpu().sample(logits, requests))?)
        })
    }

    /// As a device would have written them.
    pub fn arrays_of(&self, draws: &[Draw]) -> Result<Draws> {
        let each = |word: fn(&Draw) -> Option<u32>| Vec::from_iter(draws.iter().map(word));
        let best = |word: fn(&Candidate) -> u32| {
            let places = 0..self.best.unwrap_or(0);
            let row =
                |draw: &Draw| Vec::from_iter(places.clone().map(|at| draw.best.get(at).map(word)));
            Vec::from_iter(draws.iter().flat_map(row))
        };
        let make = |array| {
            let Some((sizes, of)) = self.form(array) else { return Ok(None) };
            let words = match array {
                Tokens => each(|draw| draw.token),
                Statuses => each(|draw| Some(draw.status.bits())),
                Kept => each(|draw| draw.kept),
                LogProbs => each(|draw| draw.log_prob.map(f32::to_bits)),
                States => each(|draw| draw.state.map(f32::to_bits)),
                BestTokens => best(|own| own.token),
                BestLogits => best(|own| own.logit.to_bits()),
                _ => best(|own| own.log_prob.to_bits()),
            };
            let words = Vec::from_iter(words.into_iter().map(|word| word.unwrap_or(NONE)));
            let output = self.kind.empty(&sizes, of)?;
            Ok(Some(if of == Type::I64 {
                output.fill_with_ids(&words)
            } else {
                output.fill(&words)
            }))
        };
        FIELDS.into_iter().map(make).collect()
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
        let mask_map = self.mask_map.as_ref().map(|map| card.input(map)).transpose()?;
        let other = self.unconditional.as_ref().map(|other| card.buffer(other)).transpose()?;
        let (scratch, stream) = (card.scratch(sampler.scratch_bytes())?, card.stream);
        let (logits, written) = (card.buffer(&self.logits)?, results.buffer());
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
        buffers = mask_map.iter().map(|map| map.slice(..)).fold(buffers, SamplerBuffers::mask_map);
        buffers =
            other.iter().map(|all| all.slice(..)).fold(buffers, SamplerBuffers::unconditional);
        let bound = match requests {
            Requests::Slots(..) => sampler.bind(&buffers),
            Requests::Arrays(arrays) => sampler.bind_arrays(&buffers, arrays),
        };
        bound?.record(stream)?;
        let part = |array| {
            let found = self.form(array).zip(sampler.result_range(array));
            found
                .map(|((sizes, of), bytes)| self.kind.part(&results, bytes.start / 4, &sizes, of))
                .transpose()
        };
        FIELDS.into_iter().map(part).collect()
    }
}
