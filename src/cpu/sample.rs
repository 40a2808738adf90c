//! The sampler: adjust the row, filter its ranking down to a cutoff, and draw by Gumbel-max.

use std::borrow::Cow;

use half::{f16, slice::HalfFloatSliceExt};

use super::adjust::adjusted;
use super::cores::fill_each;
use super::filter::filter;
use super::gumbel_max::gumbel_max;
use super::log_probs::log_probs;
use super::row::{Row, has_nan};
use crate::error::reserve;
use crate::{Draw, Element, ElementType, LogProbs, Logits, Result, Sampling, Status};

pub(crate) fn sample<T: Element>(logits: &Logits<T>, requests: &[Sampling]) -> Result<Vec<Draw>> {
    let mut draws = reserve("draws", requests.len())?;
    draws.resize(requests.len(), Draw::empty(Status::OK));
    fill_each(&mut draws, 1, logits.shape.columns, |row, own| {
        own[0] = draw(logits, row, &requests[row]);
        Ok(())
    })?;
    Ok(draws)
}

pub(super) fn draw<T: Element>(logits: &Logits<T>, row: usize, request: &Sampling) -> Draw {
    if let Some(ended) = request.ended() {
        return Draw { token: request.stop_token(), ..Draw::empty(ended | Status::SKIPPED) };
    }
    let raw = as_f32(logits.row(row));
    let flag = |is_set, status| if is_set { status } else { Status::OK };
    let status = flag(has_nan(&raw), Status::HAD_NAN);
    let row = adjusted(&raw, logits.masks.of_row(row), request);

    let Some(kept) = filter(&row, request) else {
        return Draw::empty(status | Status::NOTHING_KEPT);
    };
    let token = gumbel_max(&row, &kept, request);
    let status = status
        | flag(request.is_stop_token(token), Status::STOPPED)
        | flag(request.length() + 1 == request.max_length(), Status::MAX_TOKENS);
    let mut draw =
        Draw { token: Some(token), kept: Some(kept.count as u32), ..Draw::empty(status) };
    match request.log_probs {
        None => {}
        Some((LogProbs::Final, best)) => {
            // A greedy row's one token has all the probability at any temperature.
            let temperature = request.temperature.max(f32::from_bits(1));
            log_probs(&mut draw, &row, Some(&kept), temperature, best);
        }
        Some((LogProbs::Raw, best)) if matches!(row.logits, Cow::Owned(_)) => {
            log_probs(&mut draw, &Row::new(&raw[..]), None, 1.0, best);
        }
        Some((_, best)) => log_probs(&mut draw, &row, None, 1.0, best),
    }
    draw
}

fn as_f32<T: Element>(row: &[T]) -> Cow<'_, [f32]> {
    match T::TYPE {
        ElementType::F32 => bytemuck::cast_slice(row).into(),
        ElementType::F16 => bytemuck::cast_slice::<_, f16>(row).to_f32_vec().into(),
        _ => row.iter().map(|&logit| logit.into()).collect(),
    }
}
