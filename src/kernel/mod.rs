//! What the host and the kernels agree on: ids, constants, bindings, params and the slot's layout.
//!
//! Each is declared once, here. `wgsl` and `hip` make their languages' declarations from that.

#![cfg_attr(not(all(has_wgpu, feature = "hip")), allow(dead_code, reason = "each uses a part"))]

mod arguments;
pub(crate) mod binding;
pub(crate) mod constant;
pub(crate) mod edit;
pub(crate) mod extras;
pub(crate) mod format;
pub(crate) mod gather;
pub(crate) mod hip;
mod id;
mod params;
mod role;
pub(crate) mod slot;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod tuning;
pub(crate) mod wgsl;

use std::fmt;

pub(crate) use constant::Constant;
pub(crate) use id::KernelId;
pub(crate) use params::Params;
pub(crate) use role::{Family, Role};

/// A kernel, with the constants that specialise it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub id: KernelId,
    values: [u32; Constant::ALL.len()],
}

impl Kernel {
    pub fn new(id: KernelId, threads: u32) -> Self {
        Self { id, values: [0; Constant::ALL.len()] }.with(Constant::THREADS, threads)
    }

    pub fn with(mut self, constant: Constant, value: impl Into<u32>) -> Self {
        self.set(constant, value);
        self
    }

    pub fn set(&mut self, constant: Constant, value: impl Into<u32>) {
        self.values[constant as usize] = value.into();
    }

    /// 0 for a constant that was not set.
    pub fn value(&self, constant: Constant) -> u32 {
        self.values[constant as usize]
    }

    pub fn has(&self, constant: Constant) -> bool {
        self.value(constant) != 0
    }

    /// What WGSL sees its scratch as. Under a token map, two threads may write one word.
    fn scratch(&self) -> role::View {
        if self.has(Constant::TOKEN_MAP) { role::View::Atomics } else { self.id.scratch() }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.id.name())?;
        let mut set = Constant::ALL.iter().filter(|&&constant| self.has(constant));
        set.try_for_each(|&constant| write!(formatter, " {constant:?}={}", self.value(constant)))
    }
}
