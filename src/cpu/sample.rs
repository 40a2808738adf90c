//! The sampler: adjust the row, filter its ranking down to a cutoff, and draw by Gumbel-max.

use std::borrow::Cow;

use super::adjust::adjusted;
use super::cores::fill_each;
use super::filter::filter;
use super::gumbel_max::{gumbel_max, noise_of};
use super::log_probs::log_probs;
use super::rejection::accept_or_redraw;
use super::row::{Row, has_nan};
use super::samplers::draw_from_range;
use super::transform::transformed;
use crate::error::reserve;
use crate::ops::verify::Proposal;
use crate::{Draw, Element, LogProbs, Logits, Result, Sampling, Status};

pub(crate) fn sample<T: Element>(logits: &Logits<T>, requests: &[Sampling]) -> Result<Vec<Draw>> {
    let mut draws = reserve("draws", requests.len())?;
    draws.resize(requests.len(), Draw::empty(Status::OK));
    fill_each(&mut draws, 1, logits.batch().columns, |row, own| {
        own[0] = draw(logits, row, &requests[row], None);
        Ok(())
    })?;
    Ok(draws)
}

pub(super) fn draw<T: Element>(
    logits: &Logits<T>,
    row: usize,
    request: &Sampling,
    draft: Option<Proposal>,
) -> Draw {
    after_the_end(request).unwrap_or_else(|| {
        draw_from(&transformed(logits, row, request), logits.masks.of_row(row), request, draft)
    })
}

/// The draw of a request that has ended.
pub(super) fn after_the_end(request: &Sampling) -> Option<Draw> {
    Some(Draw { token: request.stop_token(), ..Draw::empty(request.ended()? | Status::SKIPPED) })
}

/// From a row that has been transformed.
pub(super) fn draw_from(
    raw: &[f32],
    mask: Option<&[u32]>,
    request: &Sampling,
    draft: Option<Proposal>,
) -> Draw {
    let row = adjusted(raw, mask, request);
    let mut draw = with_status(draw_adjusted(&row, request, draft), request, has_nan(raw));
    match request.log_probs.filter(|_| draw.token.is_some()) {
        None | Some((LogProbs::Final, _)) => {}
        Some((LogProbs::Raw, best)) if matches!(row.logits, Cow::Owned(_)) => {
            log_probs(&mut draw, &Row::new(raw), None, 1.0, best);
        }
        Some((_, best)) => log_probs(&mut draw, &row, None, 1.0, best),
    }
    draw
}

pub(super) fn with_status(drawn: Option<Draw>, request: &Sampling, had_nan: bool) -> Draw {
    let flag = |is_set, status| if is_set { status } else { Status::OK };
    let status = flag(had_nan, Status::HAD_NAN);
    let Some((token, draw)) = drawn.and_then(|draw| Some((draw.token?, draw))) else {
        return Draw::empty(status | Status::NOTHING_KEPT);
    };
    let status = status
        | flag(request.stops_at(request.history.len(), token), Status::STOPPED)
        | flag(request.length() + 1 == request.max_length(), Status::MAX_TOKENS);
    Draw { status, ..draw }
}

/// With no status, and log-probabilities only if they are final.
pub(super) fn draw_adjusted(
    row: &Row,
    request: &Sampling,
    draft: Option<Proposal>,
) -> Option<Draw> {
    (if request.is_ranged() { draw_from_range } else { draw_from_prefix })(row, request, draft)
}

fn draw_from_prefix(row: &Row, request: &Sampling, draft: Option<Proposal>) -> Option<Draw> {
    let kept = filter(row, request)?;
    let (temperature, noise) = (request.temperature, noise_of(request));
    let token = accept_or_redraw(row, &kept, temperature, noise, draft)
        .or_else(|| Some(gumbel_max(row, &kept, temperature, noise)));
    let mut draw = Draw { token, kept: Some(kept.count as u32), ..Draw::empty(Status::OK) };
    if let Some((LogProbs::Final, best)) = request.log_probs {
        log_probs(&mut draw, row, Some(&kept), request.temperature, best);
    }
    Some(draw)
}
