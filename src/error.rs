//! The one error type.

use std::fmt::Display;

use crate::Backend;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused, or failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument has a value that no device accepts.
    #[error("{argument} is {value}, but must be {requirement}")]
    #[non_exhaustive]
    Invalid {
        /// The argument's name.
        argument: &'static str,
        /// What was passed.
        value: String,
        /// What would be accepted.
        requirement: String,
    },
    /// A size is past a limit of the library, the device or the prepared operation.
    #[error("{argument} is {value}, past the limit of {limit} ({reason})")]
    #[non_exhaustive]
    TooLarge {
        /// The argument's name.
        argument: &'static str,
        /// What was asked for.
        value: u64,
        /// The most that is accepted.
        limit: u64,
        /// Where the limit comes from.
        reason: &'static str,
    },
    /// A slice or buffer is shorter than the shape needs.
    #[error("{argument} holds {available} {unit}, but {needed} are needed")]
    #[non_exhaustive]
    TooShort {
        /// The argument's name.
        argument: &'static str,
        /// How much the shape needs.
        needed: u64,
        /// How much was passed.
        available: u64,
        /// What the two sizes count.
        unit: &'static str,
    },
    /// A range that the operation writes overlaps another of its ranges.
    #[error("{first} and {second} overlap in one buffer")]
    #[non_exhaustive]
    Overlap {
        /// One argument's name.
        first: &'static str,
        /// The other's.
        second: &'static str,
    },
    /// The backend or device that was asked for is not there.
    #[error("the {backend} backend is not available: {reason}")]
    #[non_exhaustive]
    Unavailable {
        /// The backend that was asked for.
        backend: Backend,
        /// What is missing.
        reason: String,
    },
    /// The host could not allocate a result, or the device a buffer.
    #[error("out of memory: {bytes} bytes for {purpose}")]
    #[non_exhaustive]
    OutOfMemory {
        /// What the memory was for.
        purpose: &'static str,
        /// How much was asked for.
        bytes: u64,
    },
    /// The device or its driver reported a failure, or the device is lost.
    #[error("the device failed: {message}")]
    #[non_exhaustive]
    Device {
        /// The driver's own words.
        message: String,
        /// The `hipError_t` or `CUresult`, if a call returned one.
        hip_status: Option<u32>,
    },
}

impl Error {
    #[cfg(has_gpu)]
    pub(crate) fn device(cause: impl Display) -> Self {
        Self::Device { message: cause.to_string(), hip_status: None }
    }

    pub(crate) fn invalid(
        argument: &'static str,
        value: impl Display,
        requirement: impl Display,
    ) -> Self {
        Self::Invalid { argument, value: value.to_string(), requirement: requirement.to_string() }
    }
}

pub(crate) fn at_most(
    argument: &'static str,
    value: u64,
    limit: u64,
    reason: &'static str,
) -> Result<()> {
    if value > limit {
        return Err(Error::TooLarge { argument, value, limit, reason });
    }
    Ok(())
}

pub(crate) fn holds(
    argument: &'static str,
    available: u64,
    needed: u64,
    unit: &'static str,
) -> Result<()> {
    if available < needed {
        return Err(Error::TooShort { argument, needed, available, unit });
    }
    Ok(())
}

/// An empty `Vec` with room for `count` items, or an error where `Vec` itself would abort.
pub(crate) fn reserve<T>(purpose: &'static str, count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| Error::OutOfMemory {
        purpose,
        bytes: (count as u64).saturating_mul(size_of::<T>() as u64),
    })?;
    Ok(items)
}

pub(crate) fn zeros<T: bytemuck::Pod>(purpose: &'static str, count: usize) -> Result<Vec<T>> {
    let mut values = reserve(purpose, count)?;
    values.resize(count, T::zeroed());
    Ok(values)
}

pub(crate) fn copy<T: Copy>(purpose: &'static str, items: &[T]) -> Result<Vec<T>> {
    let mut copy = reserve(purpose, items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}
