//! A row as the sampler first sees it: widened to f32, scaled, capped and guided, and
//! with each logit at its token.

use std::borrow::Cow;

use half::{f16, slice::HalfFloatSliceExt};

use crate::exact::transform::{Transform, guided};
use crate::{Element, ElementType, Logits, Sampling};

/// For a row of the batch.
pub(super) fn transformed<'a, T: Element>(
    logits: &Logits<'a, T>,
    row: usize,
    request: &Sampling,
) -> Cow<'a, [f32]> {
    let columns = by_column(logits, logits.maps.source_of(row), request);
    let Some((map, vocabulary)) = logits.maps.tokens else { return columns };
    let mut whole = vec![f32::NEG_INFINITY; vocabulary];
    map.iter().zip(&*columns).for_each(|(&token, &logit)| whole[token as usize] = logit);
    whole.into()
}

fn by_column<'a, T: Element>(
    logits: &Logits<'a, T>,
    row: usize,
    request: &Sampling,
) -> Cow<'a, [f32]> {
    let (raw, extras) = (as_f32(logits.row(row)), &request.extras);
    if !extras.transforms() {
        return raw;
    }
    let transform = Transform::new(extras.logit_scale, extras.soft_cap, request.order.scale_first);
    let mut own = Vec::from_iter(raw.iter().map(|&logit| transform.apply(logit)));
    if let Some(values) = logits.unconditional.filter(|_| extras.is_guided()) {
        for (logit, &other) in own.iter_mut().zip(Logits { values, ..*logits }.row(row)) {
            *logit = guided(*logit, transform.apply(other.into()), extras.guidance_scale);
        }
    }
    own.into()
}

pub(super) fn as_f32<T: Element>(row: &[T]) -> Cow<'_, [f32]> {
    match T::TYPE {
        ElementType::F32 => bytemuck::cast_slice(row).into(),
        ElementType::F16 => bytemuck::cast_slice::<_, f16>(row).to_f32_vec().into(),
        _ => row.iter().map(|&logit| logit.into()).collect(),
    }
}
