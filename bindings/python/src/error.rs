//! The library's errors as Python's.

use std::fmt::Display;

use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use wavepick::Error;

pub type Result<T> = std::result::Result<T, Failure>;

pub struct Failure(PyErr);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let message = error.to_string().replace("NONE", "-1");
        Self(match error {
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::Unavailable { .. } | Error::Device { .. } => PyRuntimeError::new_err(message),
            _ => PyValueError::new_err(message),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

pub fn wrong_value(name: &str, value: impl Display, requirement: impl Display) -> Failure {
    Failure(PyValueError::new_err(format!("{name} is {value}, but must be {requirement}")))
}

pub fn wrong_type(name: &str, value: impl Display, requirement: impl Display) -> Failure {
    Failure(PyTypeError::new_err(format!("{name} is {value}, but must be {requirement}")))
}
