//! Times HIP: each batch of calls is a graph, between two events.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat_n;

use super::Workload;
use super::timer::{Batches, Gpu};
use crate::Result;
use crate::hip::graph::{Graph, time_each};
use crate::hip::{self as gpu, Context};

#[allow(clippy::duplicate_mod, reason = "each backend builds it over its own types")]
#[path = "resident.rs"]
mod resident;

impl Gpu for Context {
    fn load(&self, workload: &Workload) -> Result<Batches<'_>> {
        let bound = resident::load(self, workload)?;
        Ok(Box::new(move |sizes| {
            let capture =
                |&calls: &u64| Ok((calls, Graph::capture(self, repeat_n(&bound, calls as usize))?));
            let graphs = BTreeSet::from_iter(sizes)
                .into_iter()
                .map(capture)
                .collect::<Result<BTreeMap<_, _>>>()?;
            time_each(self, &sizes.iter().map(|calls| &graphs[calls]).collect::<Vec<_>>())
        }))
    }
}
