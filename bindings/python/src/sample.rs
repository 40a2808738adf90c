//! Sampling with no slots.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyDict;
use wavepick::hip::PreparedSampler;
use wavepick::{
    Array, ElementType, NumberType, SamplerOptions, Sampling, Setting, SettingArrays, Shape,
    SlotCapacity,
};

use crate::card::{Cache, Card};
use crate::draws::{Call, Draws, Masks, Requests};
use crate::error::Result;
use crate::kind::Kind;
use crate::settings::{request, setting_named};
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

    fn array<List>(&self, list: List) -> Array<List> {
        Array::new(list, self.number, self.tensor.shape)
    }
}

/// A card would only give these a status. The host can name them.
fn check_floats_on_host(given: &[Given]) -> Result<()> {
    let on_host = || given.iter().filter(|own| own.tensor.place == Place::Host);
    let tokens = on_host().find(|own| own.setting == Setting::BiasTokens);
    for own in on_host().filter(|own| own.setting.is_float()) {
        let mut alone = SettingArrays::new(Sampling::new().seed(0))
            .with(own.setting, own.array(own.tensor.values()?));
        match (own.setting, tokens) {
            (Setting::BiasAmounts, Some(tokens)) => {
                alone = alone.with(tokens.setting, tokens.array(tokens.tensor.values()?))
            }
            (Setting::BiasAmounts, None) => continue,
            _ => {}
        }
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
    masks: Masks<'py>,
    count_kept: bool,
) -> Result<Draws> {
    type Key = (Place, ElementType, [usize; 2], SamplerOptions, SlotCapacity);
    static PREPARED: Cache<Key, PreparedSampler> = Cache::new();

    let (py, kind, (mut request, best)) = (kind.py(), Kind(kind), request(shared)?);
    let call = Call::new(&kind, logits, masks, count_kept, best)?;
    let Tensor { place, shape, .. } = call.logits;
    let given = arrays.iter().map(|array| Given::open(&kind, shape.rows, array));
    let mut given = given.collect::<Result<Vec<_>>>()?;
    let mut one_stream = shared.contains("stream")?;
    if !shared.contains("seed")? && given.iter().all(|own| own.setting != Setting::Seed) {
        // Each call binds anew, so a seed of its own is enough, with a stream for each row.
        let seed = request.current_seed();
        (request, one_stream) = (request.seed(seed), false);
        given.retain(|own| own.setting != Setting::Stream);
    }
    fn with_lists<List>(
        all: SettingArrays<List>,
        given: &[Given],
        lists: impl IntoIterator<Item = List>,
    ) -> SettingArrays<List> {
        let add = |all: SettingArrays<_>, (own, list): (&Given, _)| {
            all.with(own.setting, own.array(list).mapped(own.is_mapped))
        };
        given.iter().zip(lists).fold(all, add)
    }

    let Some(mut card) = Card::open(&kind, place)? else {
        let lists = given.iter().map(|own| own.tensor.values()).collect::<Result<Vec<_>>>()?;
        let all = with_lists(SettingArrays::new(request).one_stream(one_stream), &given, lists);
        let requests = py.detach(|| all.requests(shape.rows))?;
        return call.arrays_of(&call.draw_on_host(&requests)?);
    };
    check_floats_on_host(&given)?;
    let lists = given.iter().map(|own| card.input(&own.tensor)).collect::<Result<Vec<_>>>()?;
    let lists = lists.iter().map(|list| list.slice(..));
    let all = with_lists(SettingArrays::new(request).one_stream(one_stream), &given, lists);
    let ((options, widest), element) = (all.needs(), call.logits.element()?);
    let options = options.masks(call.masks.is_some()).count_kept(count_kept);
    let (key, context) =
        ((place, element, [shape.rows, shape.columns], options.clone(), widest), &card.context);
    let sampler = PREPARED.get(py, key, || {
        context.prepare_sampler_for_arrays(
            element,
            Shape::new(shape.rows, shape.columns),
            &options,
            widest,
        )
    })?;
    call.draw_on_card(&mut card, &sampler, Requests::Arrays(&all))
}
