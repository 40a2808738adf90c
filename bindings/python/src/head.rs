//! The output head.

use pyo3::prelude::*;
use wavepick::hip::{HeadBuffers, PreparedHead};
use wavepick::{ElementType, HeadOptions, Picker, Products, Shape, WeightShape};

use crate::card::{Cache, Card};
use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::settings::named;
use crate::tensor::{Layout, Place, Type, with_element};
use crate::weights;

#[pyclass(frozen)]
pub struct Head {
    shape: WeightShape,
    place: Place,
    products: Products,
    weights: Weights,
}

enum Weights {
    OnHost(wavepick::Head),
    /// The caller's array, and what has been prepared for a type and a batch.
    OnCard(Py<PyAny>, Cache<(ElementType, usize), PreparedHead>),
}

#[pymethods]
impl Head {
    #[new]
    fn new<'py>(
        kind: &Bound<'py, PyAny>,
        weights: &Bound<'py, PyAny>,
        format: Option<Bound<'py, PyAny>>,
        products: &Bound<'py, PyAny>,
    ) -> Result<Self> {
        let (py, kind) = (kind.py(), Kind(kind));
        let format = format.map(|format| named("format", &format)).transpose()?;
        let options = HeadOptions::new().products(named("products", products)?);
        let (tensor, shape) = weights::open(&kind, "weights", weights, format)?;
        let (products, weights) = match Card::open(&kind, tensor.place)? {
            Some(card) => (
                card.context.prepare_head_with(shape, 1, &options)?.products(),
                Weights::OnCard(tensor.array.unbind(), Cache::new()),
            ),
            None => {
                let bytes = tensor.values()?;
                let head = py.detach(|| Picker::cpu().load_head_with(shape, bytes, &options))?;
                (head.products(), Weights::OnHost(head))
            }
        };
        Ok(Self { shape, place: tensor.place, products, weights })
    }

    /// Its rows, its width, and the name of its products.
    fn describe(&self) -> (usize, usize, String) {
        (self.shape.rows, self.shape.width, self.products.to_string())
    }

    fn logits<'py>(
        &self,
        kind: &Bound<'py, PyAny>,
        hidden: &Bound<'py, PyAny>,
    ) -> Result<Py<PyAny>> {
        let (py, kind, WeightShape { rows, width, .. }) = (kind.py(), Kind(kind), self.shape);
        let hidden = kind.open("hidden", hidden, Layout::Aligned(16))?;
        hidden.require_on(self.place)?;
        if hidden.sizes.last() != Some(&width) {
            let wanted = format!("of rows of {width}, as the weights are in {}", self.shape.format);
            return Err(wrong_value("hidden", format!("of shape {:?}", hidden.sizes), wanted));
        }
        let (element, tokens) = (hidden.element()?, hidden.shape.rows / width);
        let logits = kind.empty(&hidden.leading_and(&[rows]), Type::F32)?;
        let (weights, prepared) = match &self.weights {
            Weights::OnCard(weights, prepared) => (weights.bind(py), prepared),
            Weights::OnHost(head) => {
                return Ok(logits.fill(&with_element!(element, T => {
                    let hidden = hidden.values::<T>()?;
                    py.detach(|| head.logits_from(hidden))?
                })));
            }
        };
        let card = Card::on(&kind, self.place)?;
        let (context, options) =
            (&card.context, HeadOptions::new().hidden(element).products(self.products));
        let prepare = || context.prepare_head_with(self.shape, tokens, &options);
        let head = prepared.get(py, (element, tokens), prepare)?;
        let weights = kind.open("weights", weights, Layout::Dense)?;
        let buffers = [card.buffer(&weights)?, card.buffer(&hidden)?, logits.buffer()];
        let [weights, hidden, output] = buffers.each_ref().map(|buffer| buffer.slice(..));
        let buffers = HeadBuffers::new([weights], hidden, output, Shape::new(tokens, rows));
        head.bind(&buffers)?.record(card.stream)?;
        Ok(logits.array.unbind())
    }
}
