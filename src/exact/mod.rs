//! The integer arithmetic that decides tokens.
//!
//! Drivers disagree on `exp`, `log`, division and summation order, so none of those decides a
//! token. Each file here has a twin of the same name in `shaders/lib/` that gives the same bits.
//! Scores, distances and noise are in log2 units, with 24 fraction bits.

pub(crate) mod fixed;
pub(crate) mod mass;
pub(crate) mod noise;
pub(crate) mod score;
