//! Mapping a buffer of a native device, which makes progress only while something polls it.

use std::ops::Range;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::errors::Scopes;
use super::read::unreadable;
use super::{Wgpu, poll, wgpu};
use crate::wait::{may_block, wait_for};
use crate::{Error, Result};

/// A sleeping thread wakes later than most calls end, so a wait first polls for this long.
const POLL_FOR: Duration = Duration::from_micros(200);

/// A buffer that is mapped or about to be, until this is dropped.
pub(super) struct Mapping<'a> {
    scopes: &'a Scopes,
    pub buffer: wgpu::Buffer,
}

impl Drop for Mapping<'_> {
    fn drop(&mut self) {
        // wgpu 30 reports a buffer that has gone bad, which the caller has been told already.
        drop(self.scopes.guard(|| self.buffer.unmap()));
    }
}

impl Wgpu {
    pub(super) async fn map(
        &self,
        buffer: wgpu::Buffer,
        window: Range<u64>,
    ) -> Result<Mapping<'_>> {
        // Only this wait can be cancelled. A cancelled mapping would let its submit end a later one
        // too early.
        if !may_block().await {
            let device = self.device.clone();
            wait_for(move || poll(&device, true)).await?;
        }
        let mapping = self.map_now(buffer, window);
        mapping.or_else(|error| self.shared.scopes.check_not_lost().and(Err(error)))
    }

    fn map_now(&self, buffer: wgpu::Buffer, window: Range<u64>) -> Result<Mapping<'_>> {
        let (sender, mapped) = mpsc::channel();
        let started = self.shared.scopes.guard(|| {
            buffer.map_async(wgpu::MapMode::Read, window, move |result| drop(sender.send(result)));
        });
        let mut outcome = mapped.try_recv().ok();
        // wgpu refuses a mapped buffer at once and reports nothing. That mapping is another's.
        if started.is_ok() && matches!(outcome, Some(Err(_))) {
            return Err(unreadable());
        }
        let (mapping, start) = (Mapping { scopes: &self.shared.scopes, buffer }, Instant::now());
        started?;
        while outcome.is_none() && start.elapsed() < POLL_FOR {
            poll(&self.device, false)?;
            outcome = mapped.try_recv().ok();
        }
        if outcome.is_none() {
            self.check_owns(&mapping.buffer)?;
            poll(&self.device, true)?;
        }
        let outcome = outcome.map_or_else(|| mapped.recv(), Ok);
        outcome.map_err(Error::device)?.map_err(Error::device)?;
        Ok(mapping)
    }

    /// Another device's buffer would never be mapped. Only an encoder can tell whose it is.
    fn check_owns(&self, buffer: &wgpu::Buffer) -> Result<()> {
        self.shared.scopes.guard(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let transition = wgpu::BufferTransition { buffer, state: wgpu::BufferUses::MAP_READ };
            encoder.transition_resources([transition].into_iter(), std::iter::empty());
            drop(encoder.finish());
        })
    }
}
