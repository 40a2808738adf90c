//! A card's kernels, and launching one.

use std::collections::BTreeMap;
use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::api::{Device, Platform, beside_captures};
use super::devices::Card;
use super::targets::{self, Code};
use super::{Stream, cuda};
use crate::kernel::hip::Variant;
use crate::{Error, Result};

/// Each card's kernels, by symbol. They stay loaded, as queued work and captured graphs
/// may outlive any context.
static LOADED: Mutex<BTreeMap<(Device, String), Loaded>> = Mutex::new(BTreeMap::new());

const WRITE_WORDS: &str = "wavepick_write_words";

#[derive(Clone, Copy, Debug)]
struct Loaded {
    module: usize,
    function: Function,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Module {
    device: Device,
    code: Code,
    pub write_words: Function,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Function(usize, Platform);

/// A kernel that is ready to launch.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(super) function: Function,
    pub(super) variant: Variant,
}

impl Module {
    pub fn load(device: Device, card: &Card) -> Result<Self> {
        let code = targets::code(device.platform, card)?;
        Ok(Self { device, code, write_words: find(device, code, WRITE_WORDS)? })
    }

    pub fn pipeline(&self, variant: Variant) -> Result<Pipeline> {
        Ok(Pipeline { function: find(self.device, self.code, &variant.symbol)?, variant })
    }
}

fn find(device: Device, code: Code, symbol: &str) -> Result<Function> {
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let key = |symbol: &str| (device, symbol.to_owned());
    if let Some(known) = loaded.get(&key(symbol)) {
        return Ok(known.function);
    }
    let (platform, name) = (device.platform, CString::new(symbol).map_err(Error::device)?);
    let (mut module, mut function) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: Each image is whole, and for this card. A code object is static, and the driver is done
    // with PTX when it returns. No module is unloaded, and the other pointers are to live values.
    beside_captures(device, || unsafe {
        let mut load = |image: &[u8]| {
            call!(platform, hipModuleLoadData(&raw mut module, image.as_ptr().cast()))
        };
        match (code, loaded.get(&key(WRITE_WORDS))) {
            (Code::Object(_), Some(first)) => {
                module = ptr::with_exposed_provenance_mut(first.module)
            }
            (Code::Object(image), None) => load(image)?,
            (Code::Ptx(all), _) => load(targets::one_kernel(all, symbol).as_bytes())?,
        }
        call!(platform, hipModuleGetFunction(&raw mut function, module, name.as_ptr()))?;
        if platform == Platform::Cuda { cuda::allow_all_lds(function) } else { Ok(()) }
    })?;
    let function = Function(function.expose_provenance(), platform);
    loaded.insert(key(symbol), Loaded { module: module.expose_provenance(), function });
    Ok(function)
}

impl Function {
    /// # Safety
    ///
    /// The function's device is current. The arguments have the kernel's layout, and with the sizes
    /// they keep it inside memory that it may use until it has run.
    pub unsafe fn launch(
        self,
        groups: [u32; 2],
        threads: u32,
        lds_bytes: u32,
        arguments: &[u64],
        stream: Stream,
    ) -> Result<()> {
        // ROCm 5 documents only this way to pass arguments.
        let [buffer_follows, size_follows, end] =
            [1, 2, 3].map(ptr::without_provenance_mut::<c_void>);
        let (buffer, mut size) = (arguments.as_ptr().cast_mut().cast(), size_of_val(arguments));
        let mut extra = [buffer_follows, buffer, size_follows, (&raw mut size).cast(), end];
        let (function, [x, y]) = (ptr::with_exposed_provenance_mut(self.0), groups);
        let mut only = [buffer];
        let (stream, (params, extra)) = (
            stream.raw(),
            match self.1 {
                Platform::Rocm => (ptr::null_mut(), extra.as_mut_ptr()),
                Platform::Cuda => (only.as_mut_ptr(), ptr::null_mut()),
            },
        );
        // SAFETY: By this function's contract. The runtime copies the arguments before it returns, also
        // into a graph, and does not write them.
        unsafe {
            call!(
                self.1,
                hipModuleLaunchKernel(
                    function, x, y, 1, threads, 1, 1, lds_bytes, stream, params, extra
                )
            )
        }
    }
}
