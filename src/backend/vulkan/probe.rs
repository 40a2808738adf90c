//! This backend's part of [`crate::probe`].

use std::sync::PoisonError;
use std::time::Duration;

use ash::vk;

use super::bound::{KERNELS, barrier};
use super::device::failure;
use super::{Bound, BufferSlice, Context};
use crate::{DeviceInfo, Error, Result};

/// Opens one of [`devices`](crate::devices), with the features that make it fastest or with none.
pub fn open(device: &DeviceInfo, with_features: bool) -> Result<Context> {
    Context::open(device, with_features)
}

/// Of the context's own buffers.
pub fn allocated_bytes(context: &Context) -> u64 {
    let allocator = context.driver.device.allocator.lock();
    allocator.unwrap_or_else(PoisonError::into_inner).generate_report().total_allocated_bytes
}

/// Copies as many bytes as both ranges hold.
///
/// # Safety
///
/// They are of two buffers of the context's, and neither is empty.
pub unsafe fn copy(context: &Context, from: BufferSlice<'_>, to: BufferSlice<'_>) -> Result<()> {
    context.driver.copy(from, to).map(drop)
}

/// Runs batches in one submit, and returns each one's time on the device.
///
/// # Safety
///
/// The work is the context's.
pub unsafe fn time_each(context: &Context, batches: &[Vec<&Bound>]) -> Result<Vec<Duration>> {
    let (driver, device) = (&context.driver, &context.driver.device);
    let tick = driver.tick.ok_or_else(|| Error::device("it has no timestamps"))?;
    let mut stamps = vec![0_u64; batches.len() + 1];
    let count = stamps.len() as u32;
    let queries =
        vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(count);
    // SAFETY: By this function's contract. It waits for the work before it lets go of anything.
    unsafe {
        let queries = device.create_query_pool(&queries, None).map_err(failure)?;
        let submit = driver.submit(Box::new(()), KERNELS, |commands| {
            device.cmd_reset_query_pool(commands, queries, 0, count);
            for (stamp, batch) in (0..).zip([Vec::new()].iter().chain(batches)) {
                driver.record_each(commands, batch.iter().copied());
                barrier(device, commands, KERNELS, KERNELS);
                device.cmd_write_timestamp(
                    commands,
                    vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                    queries,
                    stamp,
                );
            }
        });
        let read = submit.and_then(|submit| driver.queue.wait(submit)).and_then(|()| {
            device
                .get_query_pool_results(queries, 0, &mut stamps, vk::QueryResultFlags::TYPE_64)
                .map_err(failure)
        });
        device.destroy_query_pool(queries, None);
        read?;
    }
    let ticks = stamps.windows(2).map(|pair| pair[1].saturating_sub(pair[0]) as f64);
    Ok(ticks.map(|ticks| Duration::from_nanos((ticks * f64::from(tick)) as u64)).collect())
}
