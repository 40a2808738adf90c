//! Times wgpu: each batch of calls is a pass, between two timestamps.

use std::time::Duration;

use self::resident::Jobs;
use super::timer::Batch;
use crate::wgpu31::backend::{Buffer, adapters, context::guard};
use crate::wgpu31::{self as gpu, Context, ContextOptions, device_descriptor, wgpu};
use crate::{DeviceInfo, Result};

#[path = "resident.rs"]
mod resident;
#[path = "resident_sweep.rs"]
mod resident_sweep;

pub(super) fn open(device: &DeviceInfo) -> Result<Context> {
    let with_timestamps = |adapter: &wgpu::Adapter| {
        let mut descriptor = device_descriptor(adapter);
        descriptor.required_features |= wgpu::Features::TIMESTAMP_QUERY;
        descriptor
    };
    adapters::open(device, with_timestamps, &ContextOptions::new())
}

/// A new buffer, filled on the device with copies of another.
fn repeated(context: &Context, source: &Buffer, bytes: u64) -> Result<Buffer> {
    let buffer = context.create_buffer(bytes)?;
    context.submit(|encoder| {
        for at in (0..bytes).step_by(source.size() as usize) {
            encoder.copy_buffer_to_buffer(source, 0, &buffer, at, source.size().min(bytes - at));
        }
    })?;
    Ok(buffer)
}

fn time_batches(context: &Context, jobs: &Jobs, batches: &[Batch]) -> Result<Vec<Duration>> {
    let count = 2 * batches.len() as u32;
    let descriptor =
        wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
    let queries = guard(&context.device, || context.device.create_query_set(&descriptor))?;
    let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
    let stamps = context.allocate(8 * u64::from(count), usage)?;
    context.submit(|encoder| {
        for (first, &Batch { job, turns }) in (0..).step_by(2).zip(batches) {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set: &queries,
                beginning_of_pass_write_index: Some(first),
                end_of_pass_write_index: Some(first + 1),
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = encoder.begin_compute_pass(&descriptor);
            (0..turns).flat_map(|_| &jobs[job]).for_each(|bound| bound.record_in(&mut pass));
        }
        encoder.resolve_query_set(&queries, 0..count, &stamps, 0);
    })?;
    let period = f64::from(context.queue.get_timestamp_period());
    let elapsed = |[start, end]: [u64; 2]| {
        Duration::from_nanos((end.saturating_sub(start) as f64 * period) as u64)
    };
    Ok(context.read(stamps.slice(..))?.into_iter().map(elapsed).collect())
}
