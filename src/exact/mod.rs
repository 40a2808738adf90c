//! The integer arithmetic that decides tokens.
//!
//! Drivers disagree on `exp`, `log`, division and summation order, so none of those decides a
//! token. Each file here has twins of the same name under `shaders/lib/` and `hip/lib/`, which
//! give the same bits.
//! Scores, distances and noise are in log2 units, with 24 fraction bits.

#[cfg(test)]
pub(crate) mod cases;
pub(crate) mod fixed;
pub(crate) mod gumbel;
pub(crate) mod mass;
pub(crate) mod real;
pub(crate) mod rejection;
pub(crate) mod score;
pub(crate) mod transform;
