//! The Markov draft.

use pyo3::prelude::*;
use wavepick::hip::{MarkovBuffers, PreparedMarkov};
use wavepick::{BlockFormat, ElementType, Logits, Picker, WeightShape};

use crate::card::{Cache, Card};
use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::slots::Slots;
use crate::tensor::{Layout, Place, Type, with_element};
use crate::weights;

#[pyclass(frozen)]
pub struct Markov {
    shape: WeightShape,
    place: Place,
    matrices: Matrices,
}

enum Matrices {
    OnHost(wavepick::Markov),
    /// The caller's arrays, and what has been prepared for a type and a count of steps.
    OnCard([Py<PyAny>; 2], Cache<(ElementType, usize), PreparedMarkov>),
}

#[pymethods]
impl Markov {
    #[new]
    fn new<'py>(
        kind: &Bound<'py, PyAny>,
        embeddings: &Bound<'py, PyAny>,
        weights: &Bound<'py, PyAny>,
    ) -> Result<Self> {
        let (py, kind, format) = (kind.py(), Kind(kind), Some(BlockFormat::Q8_0));
        let (w1, shape) = weights::open(&kind, "embeddings", embeddings, format)?;
        let (w2, _) = weights::open(&kind, "weights", weights, format)?;
        w2.require_on(w1.place)?;
        if w2.sizes != w1.sizes {
            let wanted = format!("of shape {:?}, as the embeddings are", w1.sizes);
            return Err(wrong_value("weights", format!("of shape {:?}", w2.sizes), wanted));
        }
        let matrices = match Card::open(&kind, w1.place)? {
            Some(card) => {
                card.context.prepare_markov(ElementType::F32, shape, 1)?;
                Matrices::OnCard([w1.array.unbind(), w2.array.unbind()], Cache::new())
            }
            None => {
                let (w1, w2) = (w1.values()?, w2.values()?);
                Matrices::OnHost(py.detach(|| Picker::cpu().load_markov(shape, w1, w2))?)
            }
        };
        Ok(Self { shape, place: w1.place, matrices })
    }

    /// The tokens, and a status.
    fn draft<'py>(
        &self,
        kind: &Bound<'py, PyAny>,
        logits: &Bound<'py, PyAny>,
        first_token: &Bound<'py, PyAny>,
        noise: Option<(Bound<'py, Slots>, Bound<'py, PyAny>)>,
    ) -> Result<[Py<PyAny>; 2]> {
        let (py, kind) = (kind.py(), Kind(kind));
        let logits = kind.open("logits", logits, Layout::Rows)?;
        logits.require_on(self.place)?;
        if logits.sizes.len() != 2 {
            let shape = format!("of shape {:?}", logits.sizes);
            return Err(wrong_value("logits", shape, "a matrix, with a row for each step"));
        }
        let first =
            kind.open("first_token", first_token, Layout::Dense)?.of_words()?.with_rows(1)?;
        let noise = noise.as_ref().map(|(slots, slot)| match slots.get() {
            slots if slots.place == self.place => Ok((slots, slots.slot("slot", slot)?)),
            slots => Err(wrong_value("sampler", slots.place, self.place)),
        });
        let (noise, element, shape) = (noise.transpose()?, logits.element()?, logits.shape);
        let (tokens, status) = (kind.empty(&[shape.rows], Type::I32)?, kind.empty(&[], Type::I32)?);

        let ([w1, w2], prepared) = match &self.matrices {
            Matrices::OnCard(arrays, prepared) => (arrays, prepared),
            Matrices::OnHost(markov) => {
                let first = first.values()?[0];
                let draft = with_element!(element, T => {
                    let logits = Logits::<T>::new(logits.values()?, shape);
                    match noise {
                        None => py.detach(|| markov.draft(logits, first))?,
                        Some((slots, slot)) => slots.with_request(py, slot, |request| {
                            Ok(py.detach(|| markov.draft_with_noise_of(logits, first, request))?)
                        })?,
                    }
                });
                return Ok([tokens.fill(&draft), status.fill(&[0_u32])]);
            }
        };
        let mut card = Card::on(&kind, self.place)?;
        let (key, context) = ((element, shape.rows), &card.context);
        let markov =
            prepared.get(py, key, || context.prepare_markov(element, self.shape, key.1))?;
        let buffers = [
            card.buffer(&kind.open("embeddings", w1.bind(py), Layout::Dense)?)?,
            card.buffer(&kind.open("weights", w2.bind(py), Layout::Dense)?)?,
            card.buffer(&logits)?,
            card.input(&first)?,
            tokens.buffer(),
            status.buffer(),
            card.scratch(markov.scratch_bytes())?,
        ];
        let bound = {
            let [embeddings, weights, logits, first_token, tokens, status, scratch] =
                buffers.each_ref().map(|buffer| buffer.slice(..));
            let buffers = MarkovBuffers {
                embeddings,
                weights,
                logits,
                shape,
                first_token,
                tokens,
                status,
                scratch,
            };
            match noise.and_then(|(slots, slot)| Some((slots.on_card.as_ref()?, slot))) {
                Some((slots, slot)) => markov.bind_with_noise_of(&buffers, slots, slot)?,
                None => markov.bind(&buffers)?,
            }
        };
        bound.record(card.stream)?;
        Ok([tokens.array.unbind(), status.array.unbind()])
    }
}
