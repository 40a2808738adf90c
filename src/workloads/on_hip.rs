//! Times HIP: each batch of calls is a graph, between two events.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::timer::{Batch, Batches, Call, Gpu};
use super::{Sweep, Workload};
use crate::Result;
use crate::hip::graph::{Graph, time_each};
use crate::hip::{self as gpu, Bound, Buffer, Context};

#[allow(clippy::duplicate_mod, reason = "each backend builds it over its own types")]
#[path = "resident.rs"]
mod resident;
#[allow(clippy::duplicate_mod, reason = "each backend builds it over its own types")]
#[path = "resident_sweep.rs"]
mod resident_sweep;

type Jobs = Vec<Vec<Bound>>;

impl Gpu for Context {
    fn load(&self, workload: &Workload) -> Result<Batches<'_>> {
        let jobs = vec![vec![resident::load(self, workload)?.bound]];
        Ok(Box::new(move |batches| time_graphs(self, &jobs, batches)))
    }

    fn load_sweep(&self, sweep: &Sweep, flush_bytes: usize) -> Result<Batches<'_>> {
        let jobs = resident_sweep::load(self, sweep, flush_bytes)?;
        Ok(Box::new(move |batches| time_graphs(self, &jobs, batches)))
    }

    fn load_for_host(&self, workload: &Workload) -> Result<(Duration, Call<'_>)> {
        let loaded = resident::load(self, workload)?;
        Ok((loaded.preparing, Box::new(move || loaded.answer(self))))
    }
}

/// A new buffer, filled on the device with copies of another.
fn repeated(context: &Context, source: &Buffer, bytes: u64) -> Result<Buffer> {
    let buffer = context.create_buffer(bytes)?;
    for at in (0..bytes).step_by(source.size() as usize) {
        context.copy(source.slice(..), buffer.slice(at..))?;
    }
    Ok(buffer)
}

fn time_graphs(context: &Context, jobs: &Jobs, batches: &[Batch]) -> Result<Vec<Duration>> {
    let capture = |&batch: &Batch| {
        Ok((batch, Graph::capture(context, (0..batch.turns).flat_map(|_| &jobs[batch.job]))?))
    };
    let graphs: BTreeMap<_, _> =
        BTreeSet::from_iter(batches).into_iter().map(capture).collect::<Result<_>>()?;
    time_each(context, &batches.iter().map(|batch| &graphs[batch]).collect::<Vec<_>>())
}
