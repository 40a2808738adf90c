//! Python's numbers and keywords as a request.

use std::str::FromStr;

use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};
use wavepick::{LogProbs, Preset, Sampling, Setting};

use crate::error::{Failure, Result, wrong_type, wrong_value};

/// Each setting that can be an array: its name, whether it holds floats, and whether it is a list.
#[pyfunction]
pub fn array_settings() -> Vec<(&'static str, bool, bool)> {
    Setting::ALL
        .iter()
        .map(|setting| (setting.name(), setting.is_float(), setting.is_list()))
        .collect()
}

pub fn setting_named(name: &str) -> Result<Setting> {
    Setting::ALL.iter().copied().find(|setting| setting.name() == name).ok_or_else(|| unknown(name))
}

fn unknown(name: &str) -> Failure {
    PyTypeError::new_err(format!("{name} is not a setting that this call takes")).into()
}

/// An argument's value, or an error that names it.
pub fn value<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    given: &Bound<'py, PyAny>,
    wanted: &str,
) -> Result<T> {
    given.extract::<T>().map_err(|error| {
        let shown: String = format!("{given:?}").chars().take(60).collect();
        match error.into().is_instance_of::<PyOverflowError>(given.py()) {
            true => wrong_value(name, shown, wanted),
            false => wrong_type(name, shown, wanted),
        }
    })
}

pub fn count(name: &str, given: &Bound<'_, PyAny>) -> Result<usize> {
    value(name, given, "an integer, and at least 0")
}

pub fn word(name: &str, given: &Bound<'_, PyAny>) -> Result<u32> {
    value(name, given, "an integer from 0 to 2**32 - 1")
}

pub fn tokens(name: &str, given: &Bound<'_, PyAny>) -> Result<Vec<u32>> {
    value(name, given, "a list of token ids")
}

fn sequences(
    name: &str,
    given: &Bound<'_, PyAny>,
    set: impl FnOnce(&[&[u32]]) -> Sampling,
) -> Result<Sampling> {
    let all: Vec<Vec<u32>> = value(name, given, "a list of lists of token ids")?;
    Ok(set(&Vec::from_iter(all.iter().map(Vec::as_slice))))
}

pub fn named<T: FromStr<Err = wavepick::Error>>(name: &str, given: &Bound<'_, PyAny>) -> Result<T> {
    Ok(value::<String>(name, given, "a name")?.parse()?)
}

fn seed(given: &Bound<'_, PyAny>) -> Result<u64> {
    match given.extract::<i64>() {
        Ok(signed) => Ok(signed as u64),
        Err(_) => value("seed", given, "an integer of 64 bits"),
    }
}

fn log_probs(given: &Bound<'_, PyAny>) -> Result<(LogProbs, usize)> {
    let Ok((kind, best)) = given.extract::<(String, Bound<PyAny>)>() else {
        if given.is_instance_of::<PyBool>() {
            return Err(wrong_type("log_probs", given, "a count, or None"));
        }
        return Ok((LogProbs::Final, value("log_probs", given, "a count, or a kind and a count")?));
    };
    let kind = match &*kind {
        "raw" => LogProbs::Raw,
        "adjusted" => LogProbs::Adjusted,
        "final" => LogProbs::Final,
        _ => {
            return Err(wrong_value(
                "log_probs",
                format!("of kind {kind:?}"),
                "raw, adjusted or final",
            ));
        }
    };
    Ok((kind, count("log_probs", &best)?))
}

/// With the count of best tokens that it asks for.
pub fn request(settings: &Bound<'_, PyDict>) -> Result<(Sampling, Option<usize>)> {
    let preset =
        settings.get_item("preset")?.map(|given| named::<Preset>("preset", &given)).transpose()?;
    let (mut request, mut best) = (preset.map_or_else(Sampling::new, Sampling::from), None);
    for (key, given) in settings {
        let name: pyo3::pybacked::PyBackedStr = key.extract()?;
        let (name, given) = (&*name, &given);
        let float = || value::<f32>(name, given, "a number");
        request = match name {
            "temperature" => request.temperature(float()?),
            "top_k" => request.top_k(count(name, given)?),
            "top_p" => request.top_p(float()?),
            "min_p" => request.min_p(float()?),
            "order" => request.order(named(name, given)?),
            "preset" => request,
            "seed" => request.seed(seed(given)?),
            "stream" => request.stream(word(name, given)?),
            "position" => request.position(word(name, given)?),
            "repetition_penalty" => request.repetition_penalty(float()?),
            "frequency_penalty" => request.frequency_penalty(float()?),
            "presence_penalty" => request.presence_penalty(float()?),
            "penalty_window" => request.penalty_window(count(name, given)?),
            "prompt_length" => request.prompt_length(count(name, given)?),
            "min_tokens" => request.min_tokens(count(name, given)?),
            "max_tokens" => request.max_tokens(count(name, given)?),
            "history" => request.history(&tokens(name, given)?),
            "stop_tokens" => request.stop_tokens(&tokens(name, given)?),
            "bias" => request.bias(&value::<Vec<_>>(name, given, "token ids with their amounts")?),
            "state" => request.state(float()?),
            "logit_scale" => request.logit_scale(float()?),
            "soft_cap" => request.soft_cap(float()?),
            "guidance_scale" => request.guidance_scale(float()?),
            "dry_multiplier" => request.dry_multiplier(float()?),
            "dry_base" => request.dry_base(float()?),
            "top_n_sigma" => request.top_n_sigma(float()?),
            "typical_p" => request.typical_p(float()?),
            "xtc_probability" => request.xtc_probability(float()?),
            "xtc_threshold" => request.xtc_threshold(float()?),
            "epsilon_cutoff" => request.epsilon_cutoff(float()?),
            "eta_cutoff" => request.eta_cutoff(float()?),
            "dynatemp_range" => request.dynatemp_range(float()?),
            "dynatemp_exponent" => request.dynatemp_exponent(float()?),
            "mirostat_tau" => request.mirostat_tau(float()?),
            "mirostat_eta" => request.mirostat_eta(float()?),
            "adaptive_target" => request.adaptive_target(float()?),
            "adaptive_decay" => request.adaptive_decay(float()?),
            "dry_window" => request.dry_window(count(name, given)?),
            "dry_allowed_length" => request.dry_allowed_length(count(name, given)?),
            "no_repeat_ngram" => request.no_repeat_ngram(count(name, given)?),
            "min_keep" => request.min_keep(count(name, given)?),
            "mirostat" => request.mirostat(count(name, given)?),
            "dry_breakers" => request.dry_breakers(&tokens(name, given)?),
            "dry_breaker_sequences" => {
                sequences(name, given, |all| request.dry_breaker_sequences(all))?
            }
            "banned_sequences" => sequences(name, given, |all| request.banned_sequences(all))?,
            "stop_sequences" => sequences(name, given, |all| request.stop_sequences(all))?,
            "log_probs" => {
                let (kind, count) = log_probs(given)?;
                best = Some(count);
                request.log_probs(kind, count)
            }
            _ => return Err(unknown(name)),
        };
    }
    Ok((request, best))
}
