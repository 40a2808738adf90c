//! Launches as kernels with their arguments.

use super::api::{Device, on_device};
use super::module::Function;
use super::{Buffer, Hip, Stream};
use crate::Result;
use crate::dispatch::driver::Pass;

/// An operation with its buffers and shape, ready to record any number of times.
///
/// Every buffer and slot is read when the work runs, so it stays valid as their contents change,
/// and so does a graph that captured it.
#[derive(Clone, Debug)]
pub struct Bound {
    device: Device,
    kernels: Vec<BoundKernel>,
    /// Keeps the library's own allocations alive.
    _buffers: Vec<Buffer>,
}

#[derive(Clone, Debug)]
struct BoundKernel {
    function: Function,
    groups: [u32; 2],
    threads: u32,
    lds_bytes: u32,
    arguments: Vec<u64>,
}

impl Bound {
    /// Launches the operation on a stream of the context's card. The stream may be capturing.
    pub fn record(&self, stream: Stream) -> Result<()> {
        if self.kernels.is_empty() {
            return Ok(());
        }
        let launch = |kernel: &BoundKernel| {
            let BoundKernel { function, groups, threads, lds_bytes, arguments } = kernel;
            // SAFETY: Each kernel opens with the bound that keeps it in range on any data, given
            // buffers that `Program::bind` has checked. This value holds the library's own, whose
            // release waits for the device, and `Buffer::from_raw` vouches for the caller's.
            unsafe { function.launch(*groups, *threads, *lds_bytes, arguments, stream) }
        };
        on_device(self.device, || stream.in_one_piece(|| self.kernels.iter().try_for_each(launch)))
    }

    pub(super) fn new(device: Device, passes: &[Pass<'_, Hip>]) -> Self {
        let (mut kernels, mut buffers) = (Vec::new(), Vec::new());
        for pass in passes {
            let address = |role| pass.buffer(role).map_or(0, |(_, window)| window.start);
            kernels.extend(pass.launches.iter().map(|(pipeline, params, groups)| BoundKernel {
                function: pipeline.function,
                groups: *groups,
                threads: pipeline.variant.threads,
                lds_bytes: pipeline.variant.lds_bytes,
                arguments: pipeline.variant.arguments(address, params),
            }));
            buffers.extend(pass.buffers.iter().map(|&(_, buffer, _)| buffer.clone()));
        }
        Self { device, kernels, _buffers: buffers }
    }
}
