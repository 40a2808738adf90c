//! Times HIP: each batch of calls is a graph, between two events.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use self::resident::Jobs;
use super::timer::{Batch, Call};
use crate::Result;
use crate::hip::graph::{Graph, time_each};
use crate::hip::{self as gpu, Bound, Buffer, Context};

#[allow(clippy::duplicate_mod, reason = "each backend builds it over its own types")]
#[path = "resident.rs"]
mod resident;
#[allow(clippy::duplicate_mod, reason = "each backend builds it over its own types")]
#[path = "resident_sweep.rs"]
mod resident_sweep;

/// A new buffer, filled on the device with copies of another.
fn repeated(context: &Context, source: &Buffer, bytes: u64) -> Result<Buffer> {
    let buffer = context.create_buffer(bytes)?;
    for at in (0..bytes).step_by(source.size() as usize) {
        context.copy(source.slice(..), buffer.slice(at..))?;
    }
    Ok(buffer)
}

fn output_for_host(context: &Context, bytes: u64) -> Result<Buffer> {
    context.create_buffer(bytes)
}

/// A call that gives the first bytes of its output.
fn round_trip(context: &Context, bound: Bound, output: Buffer, bytes: u64) -> Result<Call<'_>> {
    Ok(Box::new(move || context.run(&bound).and_then(|()| context.read(output.slice(..bytes)))))
}

fn time_batches(context: &Context, jobs: &Jobs, batches: &[Batch]) -> Result<Vec<Duration>> {
    let capture = |&batch: &Batch| {
        Ok((batch, Graph::capture(context, (0..batch.turns).flat_map(|_| &jobs[batch.job]))?))
    };
    let graphs: BTreeMap<_, _> =
        BTreeSet::from_iter(batches).into_iter().map(capture).collect::<Result<_>>()?;
    time_each(context, &batches.iter().map(|batch| &graphs[batch]).collect::<Vec<_>>())
}
