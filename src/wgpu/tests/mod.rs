//! Checks on the shaders themselves. The conformance list checks what they compute.

mod arithmetic;
mod plans;

use super::source::Dialect;

const PLAIN: Dialect = Dialect { emulated_lanes: Some(32), pooled: false };
