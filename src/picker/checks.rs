//! Validating a call on host memory, before any backend sees it.

use std::borrow::Cow;

use crate::error::reserve;
use crate::ops::sample::validate_shape;
use crate::{Element, Error, Logits, Result, Sampling, TopK};

pub(super) fn check_for_top_k<T: Element>(logits: &Logits<T>, options: &TopK) -> Result<()> {
    options.validate()?;
    refuse_masks(logits)?;
    logits.validate()
}

pub(super) fn check_for_sampling<T: Element>(
    logits: &Logits<T>,
    requests: &[Sampling],
) -> Result<()> {
    check_requests(logits, requests)?;
    if requests.len() != logits.shape.rows {
        let value = format!("a list of {}", requests.len());
        let requirement = format!("a list of {}, one for each row", logits.shape.rows);
        return Err(Error::invalid("requests", value, requirement));
    }
    Ok(())
}

/// The requests with the seeds that this call draws with.
pub(super) fn seeded(requests: &[Sampling]) -> Result<Cow<'_, [Sampling]>> {
    if !requests.iter().any(|request| request.seed.is_random()) {
        return Ok(requests.into());
    }
    let mut seeded = reserve("requests", requests.len())?;
    seeded.extend(requests.iter().map(|request| request.seeded_for(1)));
    Ok(seeded.into())
}

pub(super) fn check_requests<T: Element>(logits: &Logits<T>, requests: &[Sampling]) -> Result<()> {
    validate_shape(&logits.shape)?;
    refuse_ranges(logits, "left out: the sampler reads whole rows")?;
    logits.validate()?;
    // A stopped request repeats its token, which must be one of the row's.
    let columns = logits.shape.columns;
    let mut stops = requests.iter().filter_map(Sampling::stop_token);
    if let Some(stop) = stops.find(|&stop| stop as usize >= columns) {
        let value = format!("a list with one that stopped at token {stop}");
        return Err(Error::invalid("requests", value, format!("for rows of {columns} tokens")));
    }
    requests.iter().try_for_each(Sampling::validate)
}

pub(super) fn refuse_masks<T>(logits: &Logits<T>) -> Result<()> {
    if logits.masks.bits.is_some() {
        return Err(Error::invalid("masks", "set", "left out: only the sampler takes them"));
    }
    Ok(())
}

pub(super) fn refuse_ranges<T>(logits: &Logits<T>, requirement: &str) -> Result<()> {
    for (argument, list) in [("starts", logits.ranges.starts), ("lengths", logits.ranges.lengths)] {
        if list.is_some() {
            return Err(Error::invalid(argument, "set", requirement));
        }
    }
    Ok(())
}
