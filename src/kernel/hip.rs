//! How a planned kernel reaches the native ones, which are compiled before any shape is known.
//!
//! The few constants that size arrays in registers choose a variant. The rest are arguments.

use super::Constant::*;
use super::KernelId::*;
use super::arguments::arguments;
use super::tuning::NATIVE_VALUE_SPAN;
use super::{Kernel, Params, Role};
use crate::ElementType;

/// The words that one launch of `write_words` holds, well within the 4 KiB of any kernel's
/// arguments.
pub(crate) const WORDS_AT_ONCE: usize = 509;

/// What a launch needs of its kernel.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub symbol: String,
    pub threads: u32,
    /// Beyond what the kernel itself declares.
    pub lds_bytes: u32,
    kernel: Kernel,
    element: ElementType,
}

impl Variant {
    pub fn new(kernel: &Kernel, element: ElementType) -> Self {
        let suffix: String = template_arguments(kernel).map(|value| format!("_{value}")).collect();
        let lds_bytes = match kernel.id {
            TopKSelect | SortBlocks => 8 * kernel.value(CAPACITY),
            HeadMatvec | MarkovScore => 16 * kernel.value(STAGED),
            // A row of weights for each thread, and the tokens, in `ROW_CELLS` each.
            HeadMatmul => 16 * 9 * (kernel.value(THREADS) + kernel.value(TOKEN_TILE)),
            _ => 0,
        };
        Self {
            symbol: format!("wavepick_{}{suffix}", kernel.id.name()),
            threads: kernel.value(THREADS),
            lds_bytes,
            kernel: kernel.clone(),
            element,
        }
    }

    pub fn arguments(&self, address: impl Fn(Role) -> u64, params: &Params) -> Vec<u64> {
        if !self.kernel.has(TRANSFORMED) {
            return arguments(&self.kernel, self.element, address, params);
        }
        let in_scratch = |role| match role {
            Role::Logits => address(Role::Scratch) + 4 * u64::from(params.transformed_offset),
            _ => address(role),
        };
        arguments(&self.kernel, ElementType::F32, in_scratch, params)
    }
}

pub(crate) fn template_arguments(kernel: &Kernel) -> impl Iterator<Item = u32> {
    // A row that would take more rounds gets the longest span, and may stay in registers.
    let is_long = !kernel.has(CHUNKED) && kernel.value(VALUE_SPAN) > NATIVE_VALUE_SPAN;
    let more: &[_] =
        if kernel.id == TopKSelect && is_long { &[VALUE_SPAN, ONE_ROUND] } else { &[] };
    // The survey's variant for ranges has the rules too.
    let rules = u32::from(kernel.id == Survey && kernel.has(ADJUSTS_HERE) && kernel.has(RULES));
    let value =
        move |&own| if own == RANGED { kernel.value(own) | rules } else { kernel.value(own) };
    kernel.id.template().iter().chain(more).map(value)
}

/// The `Words` of `hip/lib/base/layout.h`, for up to [`WORDS_AT_ONCE`] words.
pub(crate) fn words_to_write(destination: u64, bytes: &[u8]) -> Vec<u64> {
    let mut words = vec![0; 1 + WORDS_AT_ONCE];
    words[0] = bytes.len() as u32 / 4;
    bytemuck::cast_slice_mut(&mut words[1..])[..bytes.len()].copy_from_slice(bytes);
    [destination].into_iter().chain(bytemuck::pod_collect_to_vec(&words)).collect()
}
