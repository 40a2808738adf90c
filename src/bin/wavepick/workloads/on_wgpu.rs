//! Times wgpu: each batch of calls is a pass, between two timestamps.

use std::time::Duration;

use wavepick::wgpu31::wgpu::{self, Buffer, BufferUsages as Usages};
use wavepick::wgpu31::{Bound, Context, ContextOptions, Wgpu};
use wavepick::{DeviceInfo, Result};

use super::resident::{Clock, Jobs};
use super::timer::{Batch, Call};

const MOST_BYTES_WRITTEN_TO_HOST: u64 = 4096;

pub(super) fn open(device: &DeviceInfo, options: &ContextOptions) -> Result<Context> {
    let with_timestamps = |adapter: &wgpu::Adapter| {
        let mut descriptor = Context::own_descriptor(adapter);
        descriptor.required_features |= wgpu::Features::TIMESTAMP_QUERY
            | (adapter.features() & wgpu::Features::MAPPABLE_PRIMARY_BUFFERS);
        descriptor
    };
    wavepick::probe::block_on(Context::open_as(device, with_timestamps, options))
}

impl Clock for Wgpu {
    fn repeated(context: &Context, source: &Buffer, bytes: u64) -> Result<Buffer> {
        let buffer = context.create_buffer(bytes)?;
        context.submit(|encoder| {
            for at in (0..bytes).step_by(source.size() as usize) {
                encoder.copy_buffer_to_buffer(
                    source,
                    0,
                    &buffer,
                    at,
                    source.size().min(bytes - at),
                );
            }
        })?;
        Ok(buffer)
    }

    /// A card that can writes a small one straight into the host's memory.
    fn output_for_host(context: &Context, bytes: u64) -> Result<Buffer> {
        let can_map = context
            .device_and_queue()
            .0
            .features()
            .contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS);
        match can_map && bytes <= MOST_BYTES_WRITTEN_TO_HOST {
            true => context.allocate(bytes, Usages::STORAGE | Usages::MAP_READ),
            false => context.create_buffer(bytes),
        }
    }

    /// Any copy goes in the call's own submit.
    fn round_trip(context: &Context, bound: Bound, output: Buffer, bytes: u64) -> Result<Call<'_>> {
        let needs_copy = !output.usage().contains(Usages::MAP_READ);
        let copy = needs_copy
            .then(|| context.allocate(bytes, Usages::MAP_READ | Usages::COPY_DST))
            .transpose()?;
        Ok(Box::new(move || {
            context.submit(|encoder| {
                bound.record(encoder);
                if let Some(copy) = &copy {
                    encoder.copy_buffer_to_buffer(&output, 0, copy, 0, bytes);
                }
            })?;
            context.read(copy.as_ref().unwrap_or(&output).slice(..bytes))
        }))
    }

    fn time(context: &Context, jobs: &Jobs<Bound>, batches: &[Batch]) -> Result<Vec<Duration>> {
        let count = 2 * batches.len() as u32;
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let (device, queue) = context.device_and_queue();
        let usage = Usages::QUERY_RESOLVE | Usages::COPY_SRC;
        let stamps = context.allocate(8 * u64::from(count), usage)?;
        context.submit(|encoder| {
            let queries = device.create_query_set(&descriptor);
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
        let period = f64::from(queue.get_timestamp_period());
        let elapsed = |[start, end]: [u64; 2]| {
            Duration::from_nanos((end.saturating_sub(start) as f64 * period) as u64)
        };
        Ok(context.read(stamps.slice(..))?.into_iter().map(elapsed).collect())
    }
}
