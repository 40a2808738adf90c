//! Validating a call on host memory, before any backend sees it.

use std::borrow::Cow;

use crate::error::reserve;
use crate::ops::sample::validate_shape;
use crate::{Element, Error, Logits, PageTable, Result, Sampling, Scoring, TopK};

pub(super) fn check_for_top_k<T: Element>(logits: &Logits<T>, options: &TopK) -> Result<()> {
    options.validate()?;
    refuse_masks(logits)?;
    logits.validate()?;
    let rows = (logits.shape.rows, logits.ranges.sequences.rows_each);
    PageTable::validate(logits.page_table.as_ref(), options, rows, |list| list.len() as u64)
}

pub(super) fn check_for_scoring<T: Element>(
    logits: &Logits<T>,
    ids: &[u32],
    options: &Scoring,
) -> Result<()> {
    options.validate(&logits.shape)?;
    refuse_masks(logits)?;
    refuse_ranges(logits, "left out: scoring reads whole rows")?;
    logits.validate()?;
    options.check_ids(logits.shape.rows, ids.len())
}

pub(super) fn check_for_sampling<T: Element>(
    logits: &Logits<T>,
    requests: &[Sampling],
) -> Result<()> {
    check_requests(logits, requests)?;
    check_count(requests, logits.batch().rows)
}

pub(super) fn check_count(requests: &[Sampling], rows: usize) -> Result<()> {
    if requests.len() != rows {
        let value = format!("a list of {}", requests.len());
        let requirement = format!("a list of {rows}, one for each row");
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
    check_requests_of(logits, requests, logits.batch().columns)
}

/// For a vocabulary of so many columns.
pub(super) fn check_requests_of<T: Element>(
    logits: &Logits<T>,
    requests: &[Sampling],
    columns: usize,
) -> Result<()> {
    validate_shape(&logits.shape)?;
    refuse_ranges(logits, "left out: the sampler reads whole rows")?;
    logits.validate()?;
    // A stopped request repeats its token, which must be one of the row's.
    let mut stops = requests.iter().filter_map(Sampling::stop_token);
    if let Some(stop) = stops.find(|&stop| stop as usize >= columns) {
        let value = format!("a list with one that stopped at token {stop}");
        return Err(Error::invalid("requests", value, format!("for rows of {columns} tokens")));
    }
    requests.iter().try_for_each(Sampling::validate)?;
    if logits.unconditional.is_none() && requests.iter().any(|own| own.extras.is_guided()) {
        return Err(Error::invalid(
            "unconditional",
            "missing",
            "passed, as guidance_scale needs it",
        ));
    }
    Ok(())
}

pub(super) fn refuse_masks<T>(logits: &Logits<T>) -> Result<()> {
    let given = [
        ("masks", logits.masks.bits.is_some()),
        ("unconditional", logits.unconditional.is_some()),
        ("row_map", logits.maps.rows.is_some()),
        ("token_map", logits.maps.tokens.is_some()),
    ];
    match given.iter().find(|(_, is_set)| *is_set) {
        Some((name, _)) => {
            Err(Error::invalid(name, "set", "left out: only the sampler takes them"))
        }
        None => Ok(()),
    }
}

pub(super) fn refuse_ranges<T>(logits: &Logits<T>, requirement: &str) -> Result<()> {
    for (argument, list) in [("starts", logits.ranges.starts), ("lengths", logits.ranges.lengths)] {
        if list.is_some() {
            return Err(Error::invalid(argument, "set", requirement));
        }
    }
    if logits.page_table.is_some() {
        return Err(Error::invalid("page_table", "set", "left out: only top-k takes it"));
    }
    Ok(())
}
