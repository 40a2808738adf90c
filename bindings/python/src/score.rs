//! The log-probabilities and ranks of named tokens.

use pyo3::prelude::*;
use wavepick::hip::{PreparedScoring, ScoreBuffers};
use wavepick::{ElementType, Logits, Order, Picker, Scoring, Shape};

use crate::card::{Cache, Card};
use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::settings::{named, value};
use crate::tensor::{Layout, Place, Type, with_element};

/// `factors` is the temperature, the logit scale and the soft cap. Both results have the shape of `ids`.
#[pyfunction]
pub fn score<'py>(
    kind: &Bound<'py, PyAny>,
    logits: &Bound<'py, PyAny>,
    ids: &Bound<'py, PyAny>,
    factors: [Bound<'py, PyAny>; 3],
    order: &Bound<'py, PyAny>,
) -> Result<[Py<PyAny>; 2]> {
    type Key = (Place, ElementType, [usize; 3], [u32; 3], Order);
    static PREPARED: Cache<Key, PreparedScoring> = Cache::new();

    let (py, kind, order) = (kind.py(), Kind(kind), named("order", order)?);
    let logits = kind.open("logits", logits, Layout::Rows)?;
    let ids = kind.open("ids", ids, Layout::Dense)?.of_words()?;
    let (element, shape, leading) = (logits.element()?, logits.shape, logits.leading_and(&[]));
    let each = match ids.sizes.strip_prefix(&leading[..]) {
        Some([]) => 1,
        Some(&[each]) => each,
        _ => {
            let wanted = format!("of shape {leading:?}, or that and one more dimension");
            return Err(wrong_value("ids", format!("of shape {:?}", ids.sizes), wanted));
        }
    };
    let factor = |name, place: usize| value::<f32>(name, &factors[place], "a number");
    let factors = [factor("temperature", 0)?, factor("logit_scale", 1)?, factor("soft_cap", 2)?];
    let options = Scoring::new(each)
        .temperature(factors[0])
        .logit_scale(factors[1])
        .soft_cap(factors[2])
        .order(order);
    let (log_probs, ranks) =
        (kind.empty(&ids.sizes, Type::F32)?, kind.empty(&ids.sizes, Type::I32)?);

    let Some(mut card) = Card::open(&kind, logits.place)? else {
        let scores = with_element!(element, T => {
            let (logits, ids) = (Logits::<T>::new(logits.values()?, shape), ids.values()?);
            py.detach(|| Picker::cpu().score(logits, ids, &options))?
        });
        return Ok([log_probs.fill(&scores.log_probs), ranks.fill(&scores.ranks)]);
    };
    let (largest, context) = (Shape::new(shape.rows, shape.columns), &card.context);
    let key = (
        logits.place,
        element,
        [shape.rows, shape.columns, each],
        factors.map(f32::to_bits),
        order,
    );
    let scoring = PREPARED.get(py, key, || context.prepare_scoring(element, largest, &options))?;
    let scratch = card.scratch(scoring.scratch_bytes())?;
    let buffers =
        [card.buffer(&logits)?, card.input(&ids)?, log_probs.buffer(), ranks.buffer(), scratch];
    let [input, ids, first, second, scratch] = buffers.each_ref().map(|buffer| buffer.slice(..));
    scoring
        .bind(&ScoreBuffers::new(input, shape, ids, first, second).scratch(scratch))?
        .record(card.stream)?;
    Ok([log_probs.array.unbind(), ranks.array.unbind()])
}
