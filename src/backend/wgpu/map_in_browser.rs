//! Mapping a buffer in a browser, which calls back when it is ready.

use std::ops::Range;

use super::errors::lost;
use super::read::{Mapping, unreadable};
use super::{Wgpu, wgpu};
use crate::Result;

impl Wgpu {
    pub(super) async fn map(
        &self,
        buffer: wgpu::Buffer,
        window: Range<u64>,
    ) -> Result<Mapping<'_>> {
        let (scopes, (sender, mut mapped)) =
            (&self.shared.scopes, futures_channel::oneshot::channel());
        let started = scopes.guard(|| {
            buffer.map_async(wgpu::MapMode::Read, window, move |result| drop(sender.send(result)));
        });
        // Only a buffer that another has mapped is refused at once.
        if mapped.try_recv() != Ok(None) {
            return Err(unreadable());
        }
        let mapping = Mapping { scopes, buffer };
        started?;
        // Work that failed leaves zeros, which would pass for an answer.
        scopes.verdict().await?;
        mapped.await.ok().and_then(|outcome| outcome.ok()).ok_or_else(lost)?;
        Ok(mapping)
    }
}
