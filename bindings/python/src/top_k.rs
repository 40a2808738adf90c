//! Top-k and argmax.

use pyo3::prelude::*;
use wavepick::hip::{PreparedTopK, TopKBuffers};
use wavepick::{Element, ElementType, Logits, NumberType, Picker, Ranked, Shape, Status, TopK};

use crate::card::{Cache, Card};
use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::output::Output;
use crate::pages::{self, Pages};
use crate::settings::{count, word};
use crate::tensor::{Layout, Place, Tensor, Type, with_element};

type Optional<'py> = Option<Bound<'py, PyAny>>;

/// Starts, lengths and ends, each with whether it is of 64 bits.
struct Ranges<'py> {
    lists: [Option<(Tensor<'py>, bool)>; 3],
    rows_each: u32,
    compression: u32,
}

impl<'py> Ranges<'py> {
    fn open(
        kind: &Kind<'_, 'py>,
        rows: usize,
        given: [Optional<'py>; 3],
        [rows_each, compression]: &[Bound<'py, PyAny>; 2],
    ) -> Result<Self> {
        let sequences = [word("rows_per_sequence", rows_each)?, word("compression", compression)?];
        let ([starts, lengths, ends], [rows_each, compression]) = (given, sequences);
        if ends.is_some() && lengths.is_some() {
            return Err(wrong_value("ends", "passed", "left out beside lengths"));
        }
        if lengths.is_none() && sequences != [1, 1] {
            return Err(wrong_value(
                "lengths",
                "missing",
                "passed with rows_per_sequence or compression",
            ));
        }
        let open = |name, list: Optional<'py>, rows_each: usize| {
            let Some(list) = list else { return Result::Ok(None) };
            let list = kind.open(name, &list, Layout::Dense)?;
            let is_wide = list.number(false)? == NumberType::I64;
            // The library names a count that does not divide the rows.
            let divides = rows_each > 0 && rows.is_multiple_of(rows_each);
            Ok(Some((if divides { list.with_rows(rows / rows_each)? } else { list }, is_wide)))
        };
        let lists = [
            open("starts", starts, 1)?,
            open("lengths", lengths, rows_each as usize)?,
            open("ends", ends, 1)?,
        ];
        Ok(Self { lists, rows_each, compression })
    }
}

fn on_host<T: Element>(
    py: Python,
    given: &Tensor,
    ranges: &Ranges,
    pages: Option<&Pages>,
    options: &TopK,
) -> Result<Ranked<T>> {
    let Ranges { lists: [starts, lengths, ends], rows_each, compression } = ranges;
    let mut logits = Logits::new(given.values()?, given.shape);
    logits = match starts {
        Some((list, false)) => logits.starts(list.values()?),
        Some((list, true)) => logits.starts_i64(list.values()?),
        None => logits,
    };
    logits = match (lengths, ends) {
        (Some((list, false)), _) => {
            logits.sequence_lengths(list.values()?, *rows_each, *compression)
        }
        (Some((list, true)), _) => {
            logits.sequence_lengths_i64(list.values()?, *rows_each, *compression)
        }
        (_, Some((list, false))) => logits.ends(list.values()?),
        (_, Some((list, true))) => logits.ends_i64(list.values()?),
        _ => logits,
    };
    if let Some(pages) = pages {
        let map = pages.map.as_ref().map(Tensor::values).transpose()?;
        logits = logits.page_table(pages.table(pages.entries.values()?, map));
    }
    Ok(py.detach(|| Picker::cpu().top_k(logits, options))?)
}

fn on_card(
    card: &mut Card,
    top_k: &PreparedTopK,
    logits: &Tensor,
    ranges: &Ranges,
    (values, indices): (Option<&Output>, &Output),
    i64_indices: bool,
    pages: Option<(&Pages, &Output)>,
) -> Result<()> {
    let (input, scratch) = (card.buffer(logits)?, card.scratch(top_k.scratch_bytes())?);
    let (values, indices) = (values.map(Output::buffer), indices.buffer());
    let [starts, lengths, ends] = ranges.lists.each_ref().map(|list| {
        list.as_ref().map(|(list, is_wide)| Result::Ok((card.input(list)?, *is_wide))).transpose()
    });
    let (starts, lengths, ends) = (starts?, lengths?, ends?);
    let Ranges { rows_each, compression, .. } = *ranges;
    let mut buffers = TopKBuffers::new(input.slice(..), logits.shape, indices.slice(..))
        .scratch(scratch.slice(..))
        .i64_indices(i64_indices);
    buffers = values.iter().map(|all| all.slice(..)).fold(buffers, TopKBuffers::values);
    buffers = match &starts {
        Some((list, false)) => buffers.starts(list.slice(..)),
        Some((list, true)) => buffers.starts_i64(list.slice(..)),
        None => buffers,
    };
    buffers = match (&lengths, &ends) {
        (Some((list, false)), _) => {
            buffers.sequence_lengths(list.slice(..), rows_each, compression)
        }
        (Some((list, true)), _) => {
            buffers.sequence_lengths_i64(list.slice(..), rows_each, compression)
        }
        (_, Some((list, false))) => buffers.ends(list.slice(..)),
        (_, Some((list, true))) => buffers.ends_i64(list.slice(..)),
        _ => buffers,
    };
    let (entries, map, status);
    if let Some((pages, room)) = pages {
        (entries, status) = (card.input(&pages.entries)?, room.buffer());
        map = pages.map.as_ref().map(|map| card.input(map)).transpose()?;
        let table = pages.table(entries.slice(..), map.as_ref().map(|map| map.slice(..)));
        buffers = buffers.page_table(table, status.slice(..));
    }
    Ok(top_k.bind(&buffers)?.record(card.stream)?)
}

type Key = (Place, ElementType, [usize; 3], (bool, bool, bool));

/// The values, if they are asked for, and the indices: as int64, or in an `out` of int32.
/// With neither values nor `out` it is an argmax, whose `k` is 1 and takes no dimension.
#[pyfunction]
pub fn top_k<'py>(
    kind: &Bound<'py, PyAny>,
    logits: &Bound<'py, PyAny>,
    k: &Bound<'py, PyAny>,
    switches: (bool, bool, bool),
    ranges: [Optional<'py>; 3],
    sequences: [Bound<'py, PyAny>; 2],
    out: Optional<'py>,
) -> Result<(Option<Py<PyAny>>, Py<PyAny>)> {
    static PREPARED: Cache<Key, PreparedTopK> = Cache::new();

    let (py, kind, k) = (kind.py(), Kind(kind), count("k", k)?);
    let logits = kind.open("logits", logits, Layout::Rows)?;
    let (element, Shape { rows, columns, .. }) = (logits.element()?, logits.shape);
    let ranges = Ranges::open(&kind, rows, ranges, &sequences)?;
    let (largest, sorted, has_values) = switches;
    let options = TopK::new(k).smallest(!largest).any_order(!sorted).values(has_values);
    let outputs = || {
        let is_argmax = k == 1 && !has_values && out.is_none();
        let sizes = logits.leading_and((!is_argmax).then_some(k).as_slice());
        let values = has_values.then(|| kind.empty(&sizes, logits.of)).transpose()?;
        let Some(out) = &out else { return Result::Ok((values, kind.empty(&sizes, Type::I64)?)) };
        let indices = kind.open("indices", out, Layout::Dense)?.of_words()?;
        indices.require_on(logits.place)?;
        Ok((values, Output::given(out, indices, &sizes)?))
    };

    let Some(mut card) = Card::open(&kind, logits.place)? else {
        return with_element!(element, T => {
            let ranked = on_host::<T>(py, &logits, &ranges, None, &options)?;
            let (values, indices) = outputs()?;
            let fill = if out.is_some() { Output::fill } else { Output::fill_with_ids };
            Ok((values.map(|all| all.fill(&ranked.values)), fill(indices, &ranked.indices)))
        });
    };
    let (key, context) = ((logits.place, element, [rows, columns, k], switches), &card.context);
    let prepared = PREPARED
        .get(py, key, || context.prepare_top_k(element, Shape::new(rows, columns), &options))?;
    let (values, indices) = outputs()?;
    on_card(
        &mut card,
        &prepared,
        &logits,
        &ranges,
        (values.as_ref(), &indices),
        out.is_none(),
        None,
    )?;
    Ok((values.map(|all| all.array.unbind()), indices.array.unbind()))
}

/// The places and the rows' statuses, both as int32.
#[pyfunction]
pub fn paged_top_k<'py>(
    kind: &Bound<'py, PyAny>,
    logits: &Bound<'py, PyAny>,
    k: &Bound<'py, PyAny>,
    switches: (bool, bool),
    ranges: [Optional<'py>; 3],
    sequences: [Bound<'py, PyAny>; 2],
    pages: pages::Given<'py>,
) -> Result<[Py<PyAny>; 2]> {
    static PREPARED: Cache<Key, PreparedTopK> = Cache::new();

    let (py, kind, k) = (kind.py(), Kind(kind), count("k", k)?);
    let logits = kind.open("logits", logits, Layout::Rows)?;
    let (element, Shape { rows, columns, .. }) = (logits.element()?, logits.shape);
    let ranges = Ranges::open(&kind, rows, ranges, &sequences)?;
    let pages = Pages::open(&kind, rows, &pages)?;
    let (largest, sorted) = switches;
    let options = TopK::new(k).smallest(!largest).any_order(!sorted).paged(true);
    let output = |last: &[usize]| kind.empty(&logits.leading_and(last), Type::I32);

    let Some(mut card) = Card::open(&kind, logits.place)? else {
        let places = with_element!(element, T => on_host::<T>(py, &logits, &ranges, Some(&pages), &options)?.indices);
        return Ok([
            output(&[k])?.fill(&places),
            output(&[])?.fill(&vec![Status::OK.bits(); rows]),
        ]);
    };
    let (key, context) =
        ((logits.place, element, [rows, columns, k], (largest, sorted, false)), &card.context);
    let prepared = PREPARED
        .get(py, key, || context.prepare_top_k(element, Shape::new(rows, columns), &options))?;
    let (places, status) = (output(&[k])?, output(&[])?);
    on_card(
        &mut card,
        &prepared,
        &logits,
        &ranges,
        (None, &places),
        false,
        Some((&pages, &status)),
    )?;
    Ok([places.array.unbind(), status.array.unbind()])
}
