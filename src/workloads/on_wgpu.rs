//! Times wgpu: each batch of calls is a pass, between two timestamps.

use std::time::Duration;

use super::Workload;
use super::timer::{Batches, Gpu};
use crate::wgpu31::backend::{adapters, context::guard};
use crate::wgpu31::{self as gpu, Bound, Context, ContextOptions, device_descriptor, wgpu};
use crate::{DeviceInfo, Result};

#[path = "resident.rs"]
mod resident;

pub(super) fn open(device: &DeviceInfo) -> Result<Context> {
    let with_timestamps = |adapter: &wgpu::Adapter| {
        let mut descriptor = device_descriptor(adapter);
        descriptor.required_features |= wgpu::Features::TIMESTAMP_QUERY;
        descriptor
    };
    adapters::open(device, with_timestamps, &ContextOptions::new())
}

impl Gpu for Context {
    fn load(&self, workload: &Workload) -> Result<Batches<'_>> {
        let bound = resident::load(self, workload)?;
        Ok(Box::new(move |sizes| time_passes(self, &bound, sizes)))
    }
}

fn time_passes(context: &Context, bound: &Bound, sizes: &[u64]) -> Result<Vec<Duration>> {
    let count = 2 * sizes.len() as u32;
    let descriptor =
        wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
    let queries = guard(&context.device, || context.device.create_query_set(&descriptor))?;
    let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
    let stamps = context.allocate(8 * u64::from(count), usage)?;
    context.submit(|encoder| {
        for (first, &calls) in (0..).step_by(2).zip(sizes) {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set: &queries,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = encoder.begin_compute_pass(&descriptor);
            (0..calls).for_each(|_| bound.record_in(&mut pass));
        }
        encoder.resolve_query_set(&queries, 0..count, &stamps, 0);
    })?;
    let period = f64::from(context.queue.get_timestamp_period());
    let elapsed = |[start, end]: [u64; 2]| {
        Duration::from_nanos((end.saturating_sub(start) as f64 * period) as u64)
    };
    Ok(context.read(stamps.slice(..))?.into_iter().map(elapsed).collect())
}
