//! Top-k of a vocabulary that is split over devices.

use pyo3::prelude::*;
use wavepick::hip::{PreparedTopK, TopKBuffers};
use wavepick::{ElementType, Logits, Shape, Shard, Status, TopK};

use crate::card::{Cache, Card};
use crate::error::Result;
use crate::kind::Kind;
use crate::settings::count;
use crate::shard::{self, Exchanged, Split, Stepped};
use crate::tensor::{Layout, Place, Type, with_element};

/// The record, or after a gather the values, the indices and the rows' statuses.
#[pyfunction]
pub fn shard_top_k<'py>(
    kind: &Bound<'py, PyAny>,
    logits: &Bound<'py, PyAny>,
    k: &Bound<'py, PyAny>,
    largest: bool,
    split: shard::Given<'py>,
) -> Result<Vec<Option<Py<PyAny>>>> {
    type Key = (Place, ElementType, [usize; 3], bool, Shard);
    static PREPARED: Cache<Key, PreparedTopK> = Cache::new();

    let (py, kind, k) = (kind.py(), Kind(kind), count("k", k)?);
    let logits = kind.open("logits", logits, Layout::Rows)?;
    let (element, shape) = (logits.element()?, logits.shape);
    let split = Split::open(&kind, logits.place, &split)?;
    let (shard, options) = (split.shard, TopK::new(k).smallest(!largest).values(true));
    let outputs = || {
        let output = |last: &[usize], of| kind.empty(&logits.leading_and(last), of);
        Result::Ok([output(&[k], logits.of)?, output(&[k], Type::I64)?, output(&[], Type::I32)?])
    };

    let Some(mut card) = Card::open(&kind, logits.place)? else {
        return with_element!(element, T => {
            let (own, gathered) = (Logits::<T>::new(logits.values()?, shape), split.on_host()?.gathered);
            let stepped = py.detach(|| match gathered {
                None => shard.offer_top_k(own, &options).map(Stepped::Record),
                Some(all) => shard.merge_top_k::<T>(shape.rows, &options, all).map(Stepped::Merged),
            })?;
            stepped.arrays(&kind, |ranked| {
                let [values, indices, status] = outputs()?;
                let status = status.fill(&vec![Status::OK.bits(); shape.rows]);
                Ok([values.fill(&ranked.values), indices.fill_with_ids(&ranked.indices), status].map(Some).into())
            })
        });
    };
    let (Shape { rows, columns, .. }, context) = (shape, &card.context);
    let top_k =
        PREPARED.get(py, (logits.place, element, [rows, columns, k], largest, shard), || {
            context.prepare_shard_top_k(element, Shape::new(rows, columns), &options, shard)
        })?;
    let Exchanged { record, gathered } = split.on_card(&kind, &card, top_k.record_bytes(rows))?;
    let (input, scratch) = (card.buffer(&logits)?, card.scratch(top_k.scratch_bytes())?);
    let outputs = outputs()?;
    let [values, indices, status] = outputs.each_ref().map(|own| own.buffer());
    let written = record.as_ref().map(|own| own.buffer());
    let mut buffers = TopKBuffers::new(input.slice(..), shape, indices.slice(..))
        .values(values.slice(..))
        .scratch(scratch.slice(..))
        .i64_indices(true);
    buffers = written.iter().fold(buffers, |all, own| all.offer(own.slice(..)));
    buffers = gathered.iter().fold(buffers, |all, own| all.merge(own.slice(..), status.slice(..)));
    top_k.bind(&buffers)?.record(card.stream)?;
    let arrays = record.map_or(Vec::from(outputs), |own| vec![own]);
    Ok(arrays.into_iter().map(|own| Some(own.array.unbind())).collect())
}
