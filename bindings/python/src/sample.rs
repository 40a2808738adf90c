//! Sampling with no slots.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;
use wavepick::hip::PreparedSampler;
use wavepick::{
    Array, ElementType, NumberType, SamplerOptions, Sampling, Setting, SettingArrays, SlotCapacity,
};

use crate::card::{Cache, Card};
use crate::draws::{Beside, Call, Draws, Requests};
use crate::error::Result;
use crate::kind::Kind;
use crate::settings::{request, setting_named};
use crate::shard;
use crate::tensor::{Layout, Place, Tensor};

struct Given<'py> {
    setting: Setting,
    tensor: Tensor<'py>,
    number: NumberType,
    is_mapped: bool,
}

impl<'py> Given<'py> {
    fn open(
        kind: &Kind<'_, 'py>,
        rows: usize,
        (name, array, is_mapped): &(PyBackedStr, Bound<'py, PyAny>, bool),
    ) -> Result<Self> {
        let setting = setting_named(name)?;
        let layout = match setting {
            Setting::IndexMap => Layout::Dense,
            _ if setting.is_list() => Layout::Rows,
            _ => Layout::Column,
        };
        let tensor = kind.open(setting.name(), array, layout)?;
        let number = tensor.number(setting.is_float())?;
        let tensor =
            if *is_mapped || tensor.shape.rows == 1 { tensor } else { tensor.with_rows(rows)? };
        Ok(Self { setting, tensor, number, is_mapped: *is_mapped })
    }
}

fn with_lists<'a, List>(
    all: SettingArrays<List>,
    given: impl IntoIterator<Item = &'a Given<'a>>,
    lists: impl IntoIterator<Item = List>,
) -> SettingArrays<List> {
    let add = |all: SettingArrays<_>, (own, list): (&Given, _)| {
        let array = Array::new(list, own.number, own.tensor.shape);
        all.with(own.setting, array.mapped(own.is_mapped))
    };
    given.into_iter().zip(lists).fold(all, add)
}

/// A card would only give a bad row a status. Where it has some of the arrays, the host can still name
/// a bad float in one of its own.
fn check_floats_on_host(given: &[Given]) -> Result<()> {
    let is_here = |own: &&Given| own.tensor.place == Place::Host && !own.is_mapped;
    for own in
        given.iter().filter(is_here).filter(|own| own.setting.is_float() && !own.setting.is_list())
    {
        let alone = with_lists(SettingArrays::new(Sampling::new()), [own], [own.tensor.values()?]);
        alone.requests(own.tensor.shape.rows)?;
    }
    Ok(())
}

/// `shared` has the settings that are one value, and `arrays` the others, each with whether it is mapped.
#[pyfunction]
pub fn sample<'py>(
    kind: &Bound<'py, PyAny>,
    logits: &Bound<'py, PyAny>,
    shared: &Bound<'py, PyDict>,
    arrays: Vec<(PyBackedStr, Bound<'py, PyAny>, bool)>,
    beside: Beside<'py>,
    count_kept: bool,
    split: Option<shard::Given<'py>>,
) -> Result<Draws> {
    type Key = (Place, ElementType, [usize; 2], SamplerOptions, SlotCapacity);
    static PREPARED: Cache<Key, PreparedSampler> = Cache::new();

    let (py, kind, (mut request, best)) = (kind.py(), Kind(kind), request(shared)?);
    let is_whole = split.is_none();
    let mut call = Call::new(&kind, logits, beside, count_kept, best, split)?;
    let (place, shape) = (call.logits.place, call.batch);
    let given = arrays.iter().map(|array| Given::open(&kind, shape.rows, array));
    let mut given = given.collect::<Result<Vec<_>>>()?;
    for setting in [Setting::Mirostat, Setting::AdaptiveTarget] {
        call.gives_state |=
            given.iter().any(|own| own.setting == setting) || shared.contains(setting.name())?;
    }
    let mut one_stream = shared.contains("stream")?;
    if is_whole && !shared.contains("seed")? && given.iter().all(|own| own.setting != Setting::Seed)
    {
        // Each call binds anew, so a seed of its own is enough, with a stream for each row.
        let seed = request.current_seed();
        (request, one_stream) = (request.seed(seed), false);
        given.retain(|own| own.setting != Setting::Stream);
    }
    let on_host = || {
        let lists = given.iter().map(|own| own.tensor.values()).collect::<Result<Vec<_>>>()?;
        let all =
            with_lists(SettingArrays::new(request.clone()).one_stream(one_stream), &given, lists);
        Result::Ok(py.detach(|| all.requests(shape.rows))?)
    };

    let Some(mut card) = Card::open(&kind, place)? else {
        let requests = on_host()?;
        call.settle_exchange_for(&requests);
        let stepped = call.draw_on_host(&requests, &[])?;
        return stepped
            .arrays(&kind, |draws| call.arrays_of(&Vec::from_iter(draws.iter().map(Some))));
    };
    match given.iter().any(|own| own.tensor.place != Place::Host) || given.is_empty() {
        true => check_floats_on_host(&given)?,
        false => call.settle_exchange_for(&on_host()?),
    }
    let lists = given.iter().map(|own| card.input(&own.tensor)).collect::<Result<Vec<_>>>()?;
    let lists = lists.iter().map(|list| list.slice(..));
    let all = with_lists(SettingArrays::new(request).one_stream(one_stream), &given, lists);
    call.settle_exchange(|size, counts_kept| all.least_exchange(size, counts_kept));
    let ((options, widest), element) = (all.needs(), call.logits.element()?);
    let options = call.options(options).i64_tokens(true);
    let options = if call.unconditional.is_some() { options.guidance(true) } else { options };
    let options = if call.gives_state { options.extra_samplers(true) } else { options };
    let (key, context) =
        ((place, element, [shape.rows, shape.columns], options.clone(), widest), &card.context);
    let sampler = PREPARED
        .get(py, key, || context.prepare_sampler_for_arrays(element, shape, &options, widest))?;
    call.draw_on_card(&mut card, &sampler, Requests::Arrays(&all))
}
