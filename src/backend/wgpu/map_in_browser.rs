//! Mapping a buffer in a browser, which calls back when it is ready.

use std::ops::Range;

use super::errors::lost;
use super::read::unreadable;
use super::{Wgpu, wgpu};
use crate::Result;

/// A buffer that is mapped or about to be, until this is dropped.
pub(super) struct Mapping {
    pub buffer: wgpu::Buffer,
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.buffer.unmap();
    }
}

impl Wgpu {
    pub(super) async fn map(&self, buffer: wgpu::Buffer, window: Range<u64>) -> Result<Mapping> {
        let (scopes, (sender, mut mapped)) =
            (&self.shared.scopes, futures_channel::oneshot::channel());
        scopes.guard(|| {
            buffer.map_async(wgpu::MapMode::Read, window, move |result| drop(sender.send(result)));
        })?;
        // Only a buffer that another has mapped is refused at once.
        if mapped.try_recv() != Ok(None) {
            return Err(unreadable());
        }
        let mapping = Mapping { buffer };
        scopes.late.wait().await?;
        mapped.await.ok().and_then(|outcome| outcome.ok()).ok_or_else(lost)?;
        Ok(mapping)
    }
}
