//! A card's kernels, and launching one.

use std::collections::BTreeMap;
use std::ffi::{CString, c_void};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use super::api::beside_captures;
use super::devices::Card;
use super::{Stream, targets};
use crate::kernel::hip::Variant;
use crate::{Error, Result};

/// Modules stay loaded, as queued work and captured graphs may outlive any context.
static LOADED: Mutex<BTreeMap<i32, Module>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, Debug)]
pub(super) struct Module {
    device: i32,
    handle: usize,
    pub write_words: Function,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Function(usize);

/// A kernel that is ready to launch.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(super) function: Function,
    pub(super) variant: Variant,
}

impl Module {
    pub fn load(device: i32, card: &Card) -> Result<Self> {
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = loaded.get(&device) {
            return Ok(*module);
        }
        let (image, mut handle) = (targets::code_object(card)?, ptr::null_mut());
        // SAFETY: The image is a whole, static code object for this card.
        let load = || unsafe { hip!(hipModuleLoadData(&raw mut handle, image.as_ptr().cast())) };
        beside_captures(device, load)?;
        let handle = handle.expose_provenance();
        let write_words = find(device, handle, "wavepick_write_words")?;
        Ok(*loaded.entry(device).or_insert(Self { device, handle, write_words }))
    }

    pub fn pipeline(&self, variant: Variant) -> Result<Pipeline> {
        Ok(Pipeline { function: find(self.device, self.handle, &variant.symbol)?, variant })
    }
}

fn find(device: i32, module: usize, symbol: &str) -> Result<Function> {
    let symbol = CString::new(symbol).map_err(Error::device)?;
    let (module, mut function) = (ptr::with_exposed_provenance_mut(module), ptr::null_mut());
    // SAFETY: The module is never unloaded, and the other pointers are to live values.
    let get = || unsafe { hip!(hipModuleGetFunction(&raw mut function, module, symbol.as_ptr())) };
    beside_captures(device, get)?;
    Ok(Function(function.expose_provenance()))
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
        let (stream, no_params, extra) = (stream.raw(), ptr::null_mut(), extra.as_mut_ptr());
        // SAFETY: By this function's contract. HIP copies the arguments before it returns, also
        // into a graph, and does not write them.
        unsafe {
            hip!(hipModuleLaunchKernel(
                function, x, y, 1, threads, 1, 1, lds_bytes, stream, no_params, extra
            ))
        }
    }
}
