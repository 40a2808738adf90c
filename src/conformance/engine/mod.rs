//! Runs a case through prepare, bind and record, as an engine would.

mod memory;
mod sample;
mod top_k;

use super::case::{Answer, Case, Operation};
use crate::Result;
use crate::wgpu31::Context;

/// An answer, or what went wrong beside it.
type Verdict = std::result::Result<Answer, String>;

pub(super) fn run(context: &Context, case: &Case, pooled: bool, repeats: u32) -> Result<Verdict> {
    let mut context = context.clone();
    context.limits.binding_bytes =
        case.device.binding_limit.unwrap_or(context.limits.binding_bytes);
    match &case.operation {
        Operation::TopK(options) => top_k::run(&context, case, options, pooled, repeats),
        Operation::Sample(script) => sample::run(&context, case, script, pooled, repeats),
    }
}
