//! What the `wavepick` program's checks and benchmarks need, and the API rightly hides: the sizes at
//! which kernels change, and ways to put a device in a bad state. It is no part of the API.
//!
//! Each backend has its own part in a file of this name.

use crate::dispatch::{Context, Gpu, Slots};
use crate::kernel::slot::{self, Header};
use crate::kernel::tuning;
pub use crate::ops::sampling::{MAX_BEST, MAX_BIAS, MAX_HISTORY};
pub use crate::ops::verify::MAX_DRAFT;
pub use crate::wait::block_on;
use crate::{Candidate, Draw, Result, Sampling, SlotCapacity, Status};

#[cfg(feature = "hip")]
pub mod hip {
    pub use crate::backend::hip::probe::*;
}

#[cfg(feature = "vulkan")]
pub mod vulkan {
    pub use crate::backend::vulkan::probe::*;
}

/// For a test to hold to the oracle's own.
pub mod exact {
    use crate::exact::{gumbel::Noise, score::Scale};
    pub use crate::exact::{gumbel::gumbel, mass::mass, mass::min_p_distance};

    pub fn word(seed: u64, stream: u32, position: u32, token: u32) -> u32 {
        Noise { seed, stream, position }.word(token)
    }

    pub fn score(logit: f32, temperature: f32) -> i64 {
        Scale::new(temperature).score(logit)
    }
}

macro_rules! sizes {
    ($Type:ty: $($name:ident)*) => { $(pub const $name: $Type = tuning::$name;)* };
}

sizes!(u32: CHUNK COLUMNS_PER_WINNER COUNT_BITS COUNTING_MAX EDGE LARGEST_WORKGROUP_K LEAST_SAMPLED_K
    LONGEST_FOR_CHUNKS MOST_STREAM_GROUPS SAMPLED_WINNERS SHORTEST_SAMPLED_ROW SHORT_ROW SMALL_K
    SORT_BLOCK WAVE_K LISTED_TOKENS FEWEST_LISTED_CHUNKS MOST_LISTED_CHUNKS);
sizes!(usize: LONGEST_QUAD_ROW QUAD_K QUAD_ROWS_PER_WINNER);

pub const SLOT_HEADER_WORDS: usize = Header::WORDS;
pub const SLOT_LISTS: usize = Header::LISTS;
pub const RECOUNT_STEP: usize = slot::RECOUNT_STEP;

// The oracle's answers are of these types, which other crates cannot build.
pub fn blank_draw(status: Status) -> Draw {
    Draw::empty(status)
}

pub fn candidate(token: u32, logit: f32, log_prob: f32) -> Candidate {
    Candidate { token, logit, log_prob }
}

/// One of the constants that kernels read a slot by.
pub fn slot_constant(name: &str) -> u32 {
    Header::constant(name)
}

pub fn slot_words(capacity: SlotCapacity) -> usize {
    capacity.with_counts().words()
}

/// Writes the first slots all at once, whatever their windows.
pub fn fill_slots<G: Gpu>(slots: &Slots<G>, requests: &[Sampling]) -> Result<()> {
    slots.fill(requests)
}

pub fn spoil_slot<G: Gpu>(slots: &Slots<G>, slot: usize, word: usize, value: u32) -> Result<()> {
    slots.write_words(slot, word, &[value])
}

/// Makes a context split small batches.
pub fn limit_bindings<G>(context: &mut Context<G>, bytes: u64) {
    context.limits.binding_bytes = bytes;
}

/// The same, by its grid.
pub fn limit_grid<G>(context: &mut Context<G>, groups: u32) {
    context.limits.max_groups = groups;
}
