//! How a planned kernel reaches the native ones, which are compiled before any shape is known.
//!
//! The few constants that size arrays in registers choose a variant. The rest are arguments.

use super::params::Params;
use super::role::Role;
use super::tuning::NATIVE_VALUE_SPAN;
use super::{Capabilities, Kernel};
use crate::ElementType;

/// Every AMD card since GCN gives a workgroup 1,024 threads and 64 KiB of LDS.
pub(crate) fn capabilities(lanes: u32) -> Capabilities {
    Capabilities {
        max_threads: 1024,
        workgroup_bytes: 64 << 10,
        max_lanes: lanes,
        is_native: true,
        is_rdna: lanes == 32,
    }
}

/// A launch's arguments start with a pointer for each of these, which is null for an absent one.
pub(crate) const POINTERS: [Role; 24] = {
    use Role::*;
    [
        Logits, Scratch, Starts, Lengths, Indices, Values, LogSumExp, Slots, Results, Masks,
        SlotMap, MaskMap, Drafts, Weights, Hidden, Output, Embeddings, FirstToken, Tokens, Status,
        Queries, Kv, Sinks, Ring,
    ]
};

/// Then come the params, the element type, the launch's rows, and these. One that the plan leaves
/// out is 0.
pub(super) const CONSTANTS: [&str; 17] = [
    "THREADS",
    "OCTETS",
    "TILE_VALUES",
    "CAPACITY",
    "DIRECT_VALUES",
    "BUCKETS",
    "SAMPLES",
    "ONE_TILE",
    "SMALLEST",
    "RANK_BY_COUNTING",
    "RANK_BY_SORTING",
    "HAS_SHORTLIST",
    "HAS_PREFIX",
    "LONG_ROWS",
    "PATCHED",
    "REPORTS",
    "STRIPES",
];

/// The words that one launch of `write_words` holds, well within the 4 KiB of any kernel's arguments.
pub(crate) const WORDS_AT_ONCE: usize = 509;

/// What a launch needs of its kernel.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub symbol: String,
    pub threads: u32,
    /// Beyond what the kernel itself declares.
    pub lds_bytes: u32,
    element: ElementType,
    constants: [u32; CONSTANTS.len()],
}

impl Variant {
    pub fn new(kernel: &Kernel, element: ElementType) -> Self {
        let compiled_in: &[&str] = match kernel.name {
            "argmax_reduce" | "log_sum_reduce" | "report_reduce" | "run_maxima" | "sample_race"
            | "top_k_quad" | "top_k_wave" => &["OCTETS"],
            "sample_maxima" => &["OCTETS", "PATCHES_HERE", "HAS_PREFIX"],
            "sample_prefix" | "sample_select" => &["RUNS"],
            // A row that would take more rounds gets the longest span, and may stay in registers.
            "top_k_select"
                if kernel.value("RUNS") == 0 && kernel.value("VALUE_SPAN") > NATIVE_VALUE_SPAN =>
            {
                &["RUNS", "VALUE_SPAN", "ONE_ROUND"]
            }
            "top_k_select" => &["RUNS"],
            "head_product" => &["BITS", "TILE"],
            _ => &[],
        };
        let values = compiled_in.iter().map(|name| format!("_{}", kernel.value(name)));
        let lds_bytes = match kernel.name {
            "report_select" | "sample_prefix" | "sample_select" | "top_k_select"
            | "winners_sort" => 8 * kernel.value("CAPACITY"),
            "head_product" | "markov_score" => 16 * kernel.value("STAGED"),
            _ => 0,
        };
        Self {
            symbol: format!("wavepick_{}{}", kernel.name, values.collect::<String>()),
            threads: kernel.value("THREADS"),
            lds_bytes,
            element,
            constants: CONSTANTS.map(|name| kernel.value(name)),
        }
    }

    /// The `Arguments` of `hip/lib/layout.h`.
    pub fn arguments(&self, address: impl Fn(Role) -> u64, params: &Params) -> Vec<u64> {
        let own = [self.element as u32, params.part_rows];
        let words = [bytemuck::cast_slice(std::slice::from_ref(params)), &own[..], &self.constants];
        POINTERS.map(address).into_iter().chain(in_pairs(&words.concat())).collect()
    }
}

/// The `Words` of `hip/lib/layout.h`, for up to [`WORDS_AT_ONCE`] words.
pub(crate) fn words_to_write(destination: u64, bytes: &[u8]) -> Vec<u64> {
    let mut words = vec![0; 1 + WORDS_AT_ONCE];
    words[0] = bytes.len() as u32 / 4;
    bytemuck::cast_slice_mut(&mut words[1..])[..bytes.len()].copy_from_slice(bytes);
    [destination].into_iter().chain(in_pairs(&words)).collect()
}

/// With the padding that a struct of pointers ends in.
fn in_pairs(words: &[u32]) -> Vec<u64> {
    bytemuck::pod_collect_to_vec(words)
}
