//! Making a context on the caller's card and stream.

use std::sync::Arc;

use super::api::{Device, Platform};
use super::devices::{self, Card};
use super::module::Module;
use super::stream::OwnStream;
use super::{Context, Hip, Slots, Stream};
use crate::plan::{Capabilities, Limits};
use crate::{Backend, DeviceInfo, Error, Result};

impl Context {
    /// A context on a card, by HIP's number for it. Writes to slots and read-backs take their turn
    /// on `stream`. Each call leaves the thread's current device as it was.
    ///
    /// A card's kernels are loaded once and stay, so do not call `hipDeviceReset` between uses.
    pub fn new(device: usize, stream: Stream) -> Result<Self> {
        Self::on(Platform::Rocm, device, stream)
    }

    /// The same on an NVIDIA card, by CUDA's number for it. Streams and pointers are then those of its
    /// primary context, which CUDA's runtime uses. It needs the `cuda` feature.
    pub fn on_cuda(device: usize, stream: Stream) -> Result<Self> {
        Self::on(Platform::Cuda, device, stream)
    }

    /// The same context, whose own transfers and work take their turn on another stream.
    #[must_use]
    pub fn on_stream(&self, stream: Stream) -> Self {
        Self { driver: Hip { stream, ..self.driver.clone() }, limits: self.limits }
    }

    fn on(platform: Platform, device: usize, stream: Stream) -> Result<Self> {
        let count = devices::count(platform)?;
        if device >= count {
            return Err(Error::invalid("device", device, format!("below the count of {count}")));
        }
        let device = Device { platform, number: device as i32 };
        let card = Card::new(device)?;
        // Splitting a batch as wgpu does lets the kernels keep to 32-bit offsets.
        let limits = Limits {
            capabilities: Capabilities::native(card.lanes(), card.has_matrices()),
            binding_bytes: Limits::MOST_BINDING_BYTES,
            binding_alignment: 1,
            binding_gap: 0,
            buffer_bytes: card.memory_bytes,
            max_groups: 65_535,
        };
        let (module, memory_bytes) = (Module::load(device, &card)?, card.memory_bytes);
        Ok(Self { driver: Hip { device, stream, module, memory_bytes, _own_stream: None }, limits })
    }

    /// With a stream of its own, which nothing locks. So no two threads may use one buffer on it.
    pub(crate) fn open(info: &DeviceInfo) -> Result<Self> {
        let platform = if info.backend == Backend::Cuda { Platform::Cuda } else { Platform::Rocm };
        Self::on(platform, info.place, Stream::DEFAULT)?.with_own_stream()
    }

    pub(super) fn with_own_stream(mut self) -> Result<Self> {
        let own = OwnStream::new(self.driver.device)?;
        (self.driver.stream, self.driver._own_stream) = (own.stream, Some(Arc::new(own)));
        Ok(self)
    }
}

impl Slots {
    /// The same slots, whose writes, edits and reads take their turn on another stream.
    #[must_use]
    pub fn on_stream(&self, stream: Stream) -> Self {
        let mut slots = self.clone();
        slots.context = self.context.on_stream(stream);
        slots
    }
}
