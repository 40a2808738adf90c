//! Runs a case on HIP.

use super::Profile;
use crate::Result;
use crate::hip::{self as gpu, Bound, Buffer, BufferSlice, Context, graph::Graph};

#[allow(clippy::duplicate_mod, reason = "each backend builds it over its own types")]
#[path = "engine/mod.rs"]
pub(super) mod engine;

/// Cases run side by side, and a stream that one captures must be its own.
fn for_one_case(context: &Context) -> Result<Context> {
    context.with_own_stream()
}

/// Each call of the result launches all the work. A graph is captured once, and then replayed.
fn submitter<'a>(
    context: &'a Context,
    profile: Profile,
    work: &'a [Bound],
) -> Result<impl Fn() -> Result<()>> {
    let graph =
        (profile == Profile::Graph).then(|| Graph::capture(context, work.iter())).transpose()?;
    Ok(move || match &graph {
        Some(graph) => graph.launch(),
        None => work.iter().try_for_each(|bound| context.run(bound)),
    })
}
