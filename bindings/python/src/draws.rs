//! One draw from each row, on the host or on a card: its logits and masks in, and its arrays out.

use pyo3::prelude::*;
use wavepick::ResultArray::{self, *};
use wavepick::hip::{BufferSlice, PreparedSampler, SamplerBuffers, Slots};
use wavepick::{Candidate, Draw, Logits, NONE, Picker, Sampling, SettingArrays};

use crate::card::Card;
use crate::error::Result;
use crate::kind::Kind;
use crate::tensor::{Layout, Tensor, Type, with_element};

/// The fields of Python's `Draws`.
pub type Draws = Vec<Option<Py<PyAny>>>;

const FIELDS: [ResultArray; 7] =
    [Tokens, Statuses, Kept, LogProbs, BestTokens, BestLogits, BestLogProbs];

/// The masks, and the map from rows to them.
pub type Masks<'py> = (Option<Bound<'py, PyAny>>, Option<Bound<'py, PyAny>>);

#[derive(Clone, Copy)]
pub enum Requests<'a> {
    /// With any map from rows to them.
    Slots(&'a Slots, Option<BufferSlice<'a>>),
    Arrays(&'a SettingArrays<BufferSlice<'a>>),
}

pub struct Call<'a, 'py> {
    kind: &'a Kind<'a, 'py>,
    pub logits: Tensor<'py>,
    pub masks: Option<Tensor<'py>>,
    mask_map: Option<Tensor<'py>>,
    counts_kept: bool,
    /// With log-probabilities, how many best tokens a row has.
    best: Option<usize>,
}

impl<'a, 'py> Call<'a, 'py> {
    pub fn new(
        kind: &'a Kind<'a, 'py>,
        logits: &Bound<'py, PyAny>,
        (masks, mask_map): Masks<'py>,
        counts_kept: bool,
        best: Option<usize>,
    ) -> Result<Self> {
        let logits = kind.open("logits", logits, Layout::Rows)?;
        logits.element()?;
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
            masks: masks.transpose()?,
            mask_map: mask_map.transpose()?,
            counts_kept,
            best,
        })
    }

    /// An array's sizes and type, if the call has it.
    fn form(&self, array: ResultArray) -> Option<(Vec<usize>, Type)> {
        let last = match array {
            Kept if !self.counts_kept => return None,
            Tokens | Statuses | Kept => None,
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
