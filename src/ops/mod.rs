//! Each operation's options, validation and result, shared by every backend.

pub(crate) mod ranges;
pub(crate) mod sample;
pub(crate) mod top_k;
