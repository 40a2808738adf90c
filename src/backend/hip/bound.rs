//! Launches as kernels with their arguments.

use super::api::on_device;
use super::engine::program::{Launch, Program};
use super::module::Function;
use super::{Buffer, Stream};
use crate::Result;
use crate::kernel::Role;

/// An operation with its buffers and shape, ready to record any number of times.
///
/// Every buffer and slot is read when the work runs, so it stays valid as their contents change,
/// and so does a graph that captured it.
#[derive(Clone, Debug)]
pub struct Bound {
    device: i32,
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

    pub(super) fn empty() -> Self {
        Self { device: 0, kernels: Vec::new(), _buffers: Vec::new() }
    }

    pub(super) fn new(program: &Program, launches: &[Launch]) -> Result<Self> {
        let bind = |launch: &Launch| {
            let (Launch { part, params, .. }, variant) = (launch, &launch.pipeline.variant);
            let address = |role| part.window(role).map_or(0, |(_, window)| window.start);
            BoundKernel {
                function: launch.pipeline.function,
                groups: launch.groups,
                threads: variant.threads,
                lds_bytes: variant.lds_bytes,
                arguments: variant.arguments(address, params),
            }
        };
        let parts = launches.chunk_by(|a, b| std::ptr::eq(a.part, b.part)).map(|own| own[0].part);
        let slices = parts.flat_map(|part| Role::ALL.iter().filter_map(|&role| part.window(role)));
        Ok(Self {
            device: program.context.device,
            kernels: launches.iter().map(bind).collect(),
            _buffers: slices.map(|(slice, _)| slice.buffer().clone()).collect(),
        })
    }
}
