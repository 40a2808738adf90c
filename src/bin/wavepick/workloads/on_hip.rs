//! Times HIP: each batch of calls is a graph, between two events.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use wavepick::Result;
use wavepick::hip::{Bound, Buffer, Context, Hip};
use wavepick::probe::hip::{Graph, copy, time_each};

use super::resident::{Clock, Jobs};
use super::timer::Batch;

impl Clock for Hip {
    fn repeated(context: &Context, source: &Buffer, bytes: u64) -> Result<Buffer> {
        let buffer = context.create_buffer(bytes)?;
        for at in (0..bytes).step_by(source.size() as usize) {
            copy(context, source.slice(..), buffer.slice(at..))?;
        }
        Ok(buffer)
    }

    fn time(context: &Context, jobs: &Jobs<Bound>, batches: &[Batch]) -> Result<Vec<Duration>> {
        let capture = |&batch: &Batch| {
            Ok((batch, Graph::capture(context, (0..batch.turns).flat_map(|_| &jobs[batch.job]))?))
        };
        let graphs: BTreeMap<_, _> =
            BTreeSet::from_iter(batches).into_iter().map(capture).collect::<Result<_>>()?;
        time_each(context, &batches.iter().map(|batch| &graphs[batch]).collect::<Vec<_>>())
    }
}
