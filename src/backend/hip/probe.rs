//! This backend's part of [`crate::probe`]: graphs, events and copies, on the runtime that it loaded.

use std::ptr;
use std::time::Duration;

use super::api::{Platform, on_device};
use super::ffi::{CAPTURE_MODE_THREAD_LOCAL, Handle};
use super::memory::pointer;
use super::{Bound, BufferSlice, Context, Hip};
use crate::{DeviceInfo, Result};

/// A card, with a stream of its own.
///
/// # Safety
///
/// No two threads enqueue work on one buffer at once.
pub unsafe fn open(device: &DeviceInfo) -> Result<Context> {
    Context::open(device)
}

/// The same card, on another new stream.
///
/// # Safety
///
/// As for [`open`].
pub unsafe fn with_own_stream(context: &Context) -> Result<Context> {
    context.clone().with_own_stream()
}

/// Work that replays on a context's stream. Dropping it waits for that stream.
#[derive(Debug)]
pub struct Graph<'a> {
    driver: &'a Hip,
    executable: Handle,
}

impl<'a> Graph<'a> {
    /// No other thread may use the context's stream meanwhile.
    pub fn capture(
        context: &'a Context,
        mut work: impl Iterator<Item = &'a Bound>,
    ) -> Result<Self> {
        let driver = &context.driver;
        let (stream, mode) = (driver.stream.raw(), CAPTURE_MODE_THREAD_LOCAL);
        let (mut graph, mut executable) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: The stream is live, the pointers are to live handles, and the work outlives the
        // graph. An executable graph does not need the one that it was made from.
        on_device(driver.device, || unsafe {
            call!(driver.device.platform, hipStreamBeginCapture(stream, mode))?;
            let recorded = work.try_for_each(|bound| bound.record(driver.stream));
            call!(driver.device.platform, hipStreamEndCapture(stream, &raw mut graph))?;
            let made = recorded.and_then(|()| {
                call!(
                    driver.device.platform,
                    hipGraphInstantiate(
                        &raw mut executable,
                        graph,
                        ptr::null_mut(),
                        ptr::null_mut(),
                        0
                    )
                )
            });
            let made = made.map(|()| Self { driver, executable });
            call!(driver.device.platform, hipGraphDestroy(graph)).and(made)
        })
    }

    /// It does not wait.
    pub fn launch(&self) -> Result<()> {
        let Hip { device, stream, .. } = self.driver;
        // SAFETY: Both handles are live until the graph has run.
        on_device(*device, || unsafe {
            call!(device.platform, hipGraphLaunch(self.executable, stream.raw()))
        })
    }
}

impl Drop for Graph<'_> {
    fn drop(&mut self) {
        let Hip { device, stream, .. } = self.driver;
        // Only a lost device fails here, and then nothing is left to release.
        let _ = stream.finish(*device, || Ok(()));
        // SAFETY: The graph has run.
        let _ = on_device(*device, || unsafe {
            call!(device.platform, hipGraphExecDestroy(self.executable))
        });
    }
}

/// Its device is current while it lives.
struct Event(Handle, Platform);

impl Event {
    fn new(platform: Platform) -> Result<Self> {
        let mut event = ptr::null_mut();
        // SAFETY: The pointer is to a live handle.
        unsafe { call!(platform, hipEventCreateWithFlags(&raw mut event, 0)) }
            .map(|()| Self(event, platform))
    }

    fn since(&self, start: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: The events and the float are live.
        unsafe { call!(self.1, hipEventElapsedTime(&raw mut milliseconds, start.0, self.0)) }?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: The event is this value's own, and its stream has passed it.
        let _ = unsafe { call!(self.1, hipEventDestroy(self.0)) };
    }
}

/// Launches graphs back to back, and returns each one's time on the device.
pub fn time_each(context: &Context, graphs: &[&Graph]) -> Result<Vec<Duration>> {
    let driver = &context.driver;
    on_device(driver.device, || {
        let events = (0..=graphs.len())
            .map(|_| Event::new(driver.device.platform))
            .collect::<Result<Vec<_>>>()?;
        // SAFETY: The events outlive the wait.
        let mark =
            |event: &Event| unsafe { call!(event.1, hipEventRecord(event.0, driver.stream.raw())) };
        driver.stream.finish(driver.device, || {
            mark(&events[0])?;
            let mut ends = graphs.iter().zip(&events[1..]);
            ends.try_for_each(|(graph, end)| graph.launch().and_then(|()| mark(end)))
        })?;
        events.windows(2).map(|pair| pair[1].since(&pair[0])).collect()
    })
}

/// Copies as many bytes as both ranges hold, and waits for the stream.
pub fn copy(context: &Context, from: BufferSlice<'_>, to: BufferSlice<'_>) -> Result<()> {
    let (Hip { device, stream, .. }, bytes) =
        (&context.driver, from.size().min(to.size()) as usize);
    [from, to].iter().try_for_each(|range| range.region().buffer.check_reach(*device, "range"))?;
    let [from, to] = [from, to].map(|range| pointer(range.region().address));
    // SAFETY: Both ranges hold the bytes until the wait ends.
    let copy =
        || unsafe { call!(device.platform, hipMemcpyDtoDAsync(to, from, bytes, stream.raw())) };
    stream.finish(*device, || stream.in_one_piece(copy))
}
