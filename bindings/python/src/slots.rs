//! Requests that keep their own state: in a card's slots, or on the host.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::PyDict;
use wavepick::hip::{self, PreparedSampler};
use wavepick::{ElementType, NONE, SamplerOptions, Sampling, SlotCapacity, Status};

use crate::card::{Cache, Card};
use crate::drafts::{self, Drafts};
use crate::draws::{self, Beside, Call, Draws};
use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::settings::{count, request, tokens, word};
use crate::shard::{self, Stepped};
use crate::tensor::{Layout, Place, Tensor, Type};

type Requests = HashMap<usize, Sampling>;

/// The fields of Python's `Progress`.
type Progress = (u32, Vec<u32>, usize, usize, Option<u32>, Option<u32>, u64, Option<f32>);

#[pyclass(frozen)]
pub struct Slots {
    kind: Py<PyAny>,
    pub place: Place,
    count: usize,
    /// With the stages of every request that it has had.
    options: Mutex<SamplerOptions>,
    best: Option<usize>,
    pub on_card: Option<hip::Slots>,
    /// For slots on a card, only the settings, which tell what a shard has to send.
    on_host: Mutex<Requests>,
}

fn filled(requests: &mut Requests, slot: usize) -> Result<&mut Sampling> {
    let empty = || wrong_value("slot", format!("{slot}, which is empty"), "written first");
    requests.get_mut(&slot).ok_or_else(empty)
}

impl Slots {
    pub fn slot(&self, name: &str, given: &Bound<'_, PyAny>) -> Result<usize> {
        let slot = count(name, given)?;
        match slot < self.count {
            true => Ok(slot),
            false => Err(wrong_value(name, slot, format!("below the count of {}", self.count))),
        }
    }

    fn request(&self, settings: &Bound<'_, PyDict>) -> Result<Sampling> {
        let (request, best) = request(settings)?;
        if let Some(best) = best.filter(|_| best > self.best) {
            return Err(wrong_value("log_probs", best, "within the sampler's own log_probs"));
        }
        request.validate()?;
        let mut options = self.options();
        *options = options.clone().with_stages_for(&request);
        Ok(request)
    }

    fn options(&self) -> MutexGuard<'_, SamplerOptions> {
        self.options.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn requests(&self, py: Python) -> MutexGuard<'_, Requests> {
        self.on_host.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes the settings that a slot on a card now has.
    fn note(&self, py: Python, slot: usize, request: Option<&Sampling>) {
        match request {
            Some(own) => self.requests(py).insert(slot, own.clone().history(&[])),
            None => self.requests(py).remove(&slot),
        };
    }

    /// Lends the request of a slot on the host.
    pub fn with_request<T>(
        &self,
        py: Python,
        slot: usize,
        work: impl FnOnce(&Sampling) -> Result<T>,
    ) -> Result<T> {
        work(filled(&mut self.requests(py), slot)?)
    }

    /// Does one of these, on the current stream or on the host.
    fn either<T>(
        &self,
        py: Python,
        on_card: impl FnOnce(hip::Slots) -> wavepick::Result<T>,
        on_host: impl FnOnce(&mut Requests) -> Result<T>,
    ) -> Result<T> {
        match &self.on_card {
            Some(slots) => Ok(on_card(slots.on_stream(Kind(self.kind.bind(py)).stream()?))?),
            None => on_host(&mut self.requests(py)),
        }
    }

    fn step_on_host(&self, py: Python, call: &Call, map: Option<&Tensor>) -> Result<Draws> {
        let slots: Vec<u32> = match map {
            Some(map) => map.values()?.to_vec(),
            None => (0..call.batch.rows.min(self.count + 1) as u32).collect(),
        };
        let stepped = self.with_requests(py, &slots, map, |requests| {
            let stepped = call.draw_on_host(requests, &slots)?;
            if let Stepped::Merged(draws) = &stepped {
                requests.iter_mut().zip(draws).for_each(|(request, draw)| request.advance(draw));
            }
            Ok(stepped)
        })?;
        stepped.arrays(call.kind, |draws| {
            let by_row = draws.iter().zip(slots).map(|(draw, slot)| (slot != NONE).then_some(draw));
            call.arrays_of(&Vec::from_iter(by_row))
        })
    }

    fn verify_on_host(
        &self,
        py: Python,
        call: &Call,
        drafts: &Drafts,
        map: &Tensor,
    ) -> Result<Draws> {
        let by_row = map.values()?;
        let sequences = drafts::sequences(by_row);
        let slots = Vec::from_iter(sequences.iter().map(|rows| by_row[rows.start]));
        let drafts =
            sequences.iter().map(|rows| drafts.on_host(rows)).collect::<Result<Vec<_>>>()?;
        let stepped = self.with_requests(py, &slots, Some(map), |requests| {
            let stepped = call.verify_on_host(requests, &drafts, by_row)?;
            if let Stepped::Merged(verified) = &stepped {
                for (request, sequence) in requests.iter_mut().zip(verified) {
                    sequence.draws.iter().for_each(|draw| request.advance(draw));
                }
            }
            Ok(stepped)
        })?;
        stepped.arrays(call.kind, |verified| {
            let all = sequences.iter().zip(&verified);
            call.arrays_of_sequences(all.filter(|(rows, _)| by_row[rows.start] != NONE))
        })
    }

    /// Lends the host's requests in these slots, which came from the map if there is one.
    fn with_requests<T>(
        &self,
        py: Python,
        slots: &[u32],
        map: Option<&Tensor>,
        work: impl FnOnce(&mut [Sampling]) -> Result<T>,
    ) -> Result<T> {
        let mut all = self.requests(py);
        let mut seen = std::collections::HashSet::new();
        for &slot in slots.iter().filter(|&&slot| slot != NONE) {
            if slot as usize >= self.count {
                return Err(match map {
                    Some(_) => wrong_value(
                        "slot_map",
                        slot as i32,
                        format!("-1, or below the count of {}", self.count),
                    ),
                    None => wrong_value(
                        "logits",
                        "of more rows than there are slots",
                        "passed with a slot_map",
                    ),
                });
            }
            filled(&mut all, slot as usize)?;
            if !seen.insert(slot) {
                return Err(wrong_value(
                    "slot_map",
                    format!("{slot} twice"),
                    "each slot once, or to verify in one run of rows",
                ));
            }
        }
        // They move, as a clone would lose a random seed. Padding draws nothing.
        let take = |&slot: &u32| {
            all.remove(&(slot as usize)).unwrap_or_else(|| Sampling::new().max_tokens(0))
        };
        let mut requests = Vec::from_iter(slots.iter().map(take));
        let result = work(&mut requests);
        let lent = slots.iter().zip(requests).filter(|&(&slot, _)| slot != NONE);
        all.extend(lent.map(|(&slot, request)| (slot as usize, request)));
        result
    }
}

#[pymethods]
impl Slots {
    /// `capacity` is the history's, the bias's, the stop tokens' and the sequences'.
    #[new]
    fn new<'py>(
        kind: &Bound<'py, PyAny>,
        slots: &Bound<'py, PyAny>,
        capacity: [Bound<'py, PyAny>; 4],
        log_probs: Option<Bound<'py, PyAny>>,
    ) -> Result<Self> {
        let [history, bias, stops, sequences] = &capacity;
        let sizes =
            [count("history", history)?, count("bias", bias)?, count("stop_tokens", stops)?];
        let capacity = SlotCapacity::new().history(sizes[0]).bias(sizes[1]).stop_tokens(sizes[2]);
        let capacity = capacity.sequences(count("sequences", sequences)?);
        let best = log_probs.map(|best| count("log_probs", &best)).transpose()?;
        Sampling::new().log_probs(wavepick::LogProbs::Raw, best.unwrap_or(0)).validate()?;
        let options = SamplerOptions::new().bias_and_penalties(sizes != [0; 3]).i64_tokens(true);
        let options = best.into_iter().fold(options, SamplerOptions::log_probs);
        let (own, count) = (Kind(kind), word("slots", slots)? as usize);
        let place = own.open("device", &own.empty(&[1], Type::I32)?.array, Layout::Dense)?.place;
        let on_card = Card::open(&own, place)?
            .map(|card| card.context.create_slots(count, capacity))
            .transpose()?;
        Ok(Self {
            kind: kind.clone().unbind(),
            place,
            count,
            options: options.into(),
            best,
            on_card,
            on_host: Mutex::default(),
        })
    }

    fn write(&self, slot: &Bound<'_, PyAny>, settings: &Bound<'_, PyDict>) -> Result<()> {
        let (py, slot, request) = (slot.py(), self.slot("slot", slot)?, self.request(settings)?);
        self.either(
            py,
            |slots| slots.write(slot, &request).map(|()| self.note(py, slot, Some(&request))),
            |all| {
                all.insert(slot, request.clone());
                Ok(())
            },
        )
    }

    fn write_settings(&self, slot: &Bound<'_, PyAny>, settings: &Bound<'_, PyDict>) -> Result<()> {
        let (py, slot, request) = (slot.py(), self.slot("slot", slot)?, self.request(settings)?);
        self.either(
            py,
            |slots| {
                slots.write_settings(slot, &request).map(|()| self.note(py, slot, Some(&request)))
            },
            |all| Ok(filled(all, slot)?.write_settings(&request)?),
        )
    }

    fn append(&self, slot: &Bound<'_, PyAny>, added: &Bound<'_, PyAny>) -> Result<()> {
        let (py, slot, added) = (slot.py(), self.slot("slot", slot)?, tokens("tokens", added)?);
        self.either(
            py,
            |slots| slots.append(slot, &added),
            |all| Ok(filled(all, slot)?.append(&added)?),
        )
    }

    fn truncate(&self, slot: &Bound<'_, PyAny>, length: &Bound<'_, PyAny>) -> Result<()> {
        let (py, slot, length) = (slot.py(), self.slot("slot", slot)?, count("length", length)?);
        self.either(
            py,
            |slots| slots.truncate(slot, length),
            |all| Ok(filled(all, slot)?.truncate(length)?),
        )
    }

    fn fork(
        &self,
        slot: &Bound<'_, PyAny>,
        to: &Bound<'_, PyAny>,
        stream: &Bound<'_, PyAny>,
    ) -> Result<()> {
        let (py, stream) = (slot.py(), word("stream", stream)?);
        let (slot, to) = (self.slot("slot", slot)?, self.slot("to", to)?);
        self.either(
            py,
            |slots| {
                let source = self.requests(py).get(&slot).cloned();
                slots.fork(slot, to, stream).map(|()| self.note(py, to, source.as_ref()))
            },
            |all| {
                if slot == to {
                    return Err(wrong_value("to", to, "another slot than the one that is forked"));
                }
                let copy = filled(all, slot)?.fork(stream);
                all.insert(to, copy);
                Ok(())
            },
        )
    }

    fn clear(&self, slot: &Bound<'_, PyAny>) -> Result<()> {
        let (py, slot) = (slot.py(), self.slot("slot", slot)?);
        self.either(
            py,
            |slots| slots.clear(slot).map(|()| self.note(py, slot, None)),
            |all| {
                all.remove(&slot);
                Ok(())
            },
        )
    }

    fn read(&self, slot: &Bound<'_, PyAny>) -> Result<Progress> {
        let (py, slot) = (slot.py(), self.slot("slot", slot)?);
        let read = self.either(
            py,
            |slots| py.detach(|| slots.read(slot)),
            |all| Ok(filled(all, slot)?.progress()),
        )?;
        if read.ended == Some(Status::BAD_SETTINGS) {
            filled(&mut Requests::new(), slot)?;
        }
        let wavepick::Progress {
            position,
            history,
            dropped,
            generated,
            stopped_at,
            seed,
            state,
            ..
        } = read;
        Ok((
            position,
            history,
            dropped,
            generated,
            stopped_at,
            read.ended.map(Status::bits),
            seed,
            state,
        ))
    }

    fn step<'py>(
        &self,
        kind: &Bound<'py, PyAny>,
        logits: &Bound<'py, PyAny>,
        slot_map: Option<Bound<'py, PyAny>>,
        beside: Beside<'py>,
        count_kept: bool,
        extras: (Option<drafts::Given<'py>>, Option<shard::Given<'py>>),
    ) -> Result<Draws> {
        type Key = (Place, ElementType, [usize; 2], SamplerOptions);
        static PREPARED: Cache<Key, PreparedSampler> = Cache::new();

        let (py, kind) = (kind.py(), Kind(kind));
        let (drafts, split) = extras;
        let mut call = Call::new(&kind, logits, beside, count_kept, self.best, split)?;
        let (shape, element) = (call.batch, call.logits.element()?);
        call.drafts =
            drafts.map(|given| Drafts::open(&kind, call.whole_batch(), &given)).transpose()?;
        call.settle_exchange_for(self.requests(py).values());
        call.logits.require_on(self.place)?;
        let map = slot_map.map(|map| {
            kind.open("slot_map", &map, Layout::Dense)?.of_words()?.with_rows(shape.rows)
        });
        let map = map.transpose()?;
        let (Some(mut card), Some(slots)) = (Card::open(&kind, self.place)?, &self.on_card) else {
            return match (&call.drafts, &map) {
                (None, _) => self.step_on_host(py, &call, map.as_ref()),
                (Some(drafts), Some(map)) => self.verify_on_host(py, &call, drafts, map),
                _ => Err(wrong_value("slot_map", "missing", "passed to verify")),
            };
        };
        let options = call
            .options(self.options().clone())
            .guidance(call.unconditional.is_some())
            .slot_map(map.is_some());
        let (key, context) =
            ((self.place, element, [shape.rows, shape.columns], options.clone()), &card.context);
        let sampler =
            PREPARED.get(py, key, || context.prepare_sampler(element, shape, &options))?;
        let map = map.as_ref().map(|map| card.input(map)).transpose()?;
        let map = map.as_ref().map(|map| map.slice(..));
        call.draw_on_card(&mut card, &sampler, draws::Requests::Slots(slots, map))
    }
}
