//! Times raw Vulkan: each batch of calls lies between two timestamps.

use std::time::Duration;

use wavepick::Result;
use wavepick::probe::vulkan::{copy, time_each};
use wavepick::vulkan::{Bound, Buffer, Context, Vulkan};

use super::resident::{Clock, Jobs};
use super::timer::Batch;

impl Clock for Vulkan {
    fn repeated(context: &Context, source: &Buffer, bytes: u64) -> Result<Buffer> {
        let buffer = context.create_buffer(bytes)?;
        for at in (0..bytes).step_by(source.size() as usize) {
            // SAFETY: A bench has one context, and both ranges have bytes.
            unsafe { copy(context, source.slice(..), buffer.slice(at..)) }?;
        }
        Ok(buffer)
    }

    fn time(context: &Context, jobs: &Jobs<Bound>, batches: &[Batch]) -> Result<Vec<Duration>> {
        let calls = |batch: &Batch| (0..batch.turns).flat_map(|_| &jobs[batch.job]).collect();
        // SAFETY: A bench has one context.
        unsafe { time_each(context, &Vec::from_iter(batches.iter().map(calls))) }
    }
}
