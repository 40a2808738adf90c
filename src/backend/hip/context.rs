//! The caller's card and stream.

use std::sync::Arc;

use super::devices::{self, Card};
use super::module::{Module, Pipeline};
use super::stream::OwnStream;
use super::{Bound, Stream};
use crate::kernel::{Kernel, hip::Variant};
use crate::plan::{Capabilities, Limits};
use crate::{DeviceInfo, ElementType, Error, Result};

/// Prepares operations on a card. It is cheap to clone, and threads may share it.
///
/// Each call leaves the thread's current device as it was.
#[derive(Clone, Debug)]
pub struct Context {
    pub(super) device: i32,
    pub(super) stream: Stream,
    pub(super) module: Module,
    pub(crate) limits: Limits,
    /// Keeps the stream alive, where it is not the caller's.
    _own_stream: Option<Arc<OwnStream>>,
}

impl Context {
    /// A context on a card, by HIP's number for it. Writes to slots and read-backs take their turn
    /// on `stream`.
    ///
    /// A card's kernels are loaded once and stay, so do not call `hipDeviceReset` between uses.
    pub fn new(device: usize, stream: Stream) -> Result<Self> {
        let count = devices::count()?;
        if device >= count {
            return Err(Error::invalid("device", device, format!("below the count of {count}")));
        }
        let device = device as i32;
        let card = Card::new(device)?;
        // Splitting a batch as wgpu does lets the kernels keep to 32-bit offsets.
        let limits = Limits {
            capabilities: Capabilities::native(card.lanes()),
            binding_bytes: Limits::MOST_BINDING_BYTES,
            binding_alignment: 1,
            buffer_bytes: card.memory_bytes,
            max_groups: 65_535,
        };
        Ok(Self { device, stream, module: Module::load(device, &card)?, limits, _own_stream: None })
    }

    /// A context with a stream of its own, for callers who bring none.
    pub(crate) fn open(info: &DeviceInfo) -> Result<Self> {
        Self::new(info.place, Stream::DEFAULT)?.with_own_stream()
    }

    pub(crate) fn with_own_stream(&self) -> Result<Self> {
        let own = OwnStream::new(self.device)?;
        Ok(Self { stream: own.stream, _own_stream: Some(Arc::new(own)), ..self.clone() })
    }

    /// The kernels were compiled with the crate.
    pub(super) fn compile_all(
        &self,
        kernels: &[&Kernel],
        element: ElementType,
    ) -> Result<Vec<Pipeline>> {
        kernels.iter().map(|kernel| self.module.pipeline(Variant::new(kernel, element))).collect()
    }

    pub(crate) fn run(&self, bound: &Bound) -> Result<()> {
        bound.record(self.stream)
    }
}
