//! The one dispatch that edits a slot.

use super::tuning::{MOST_EDIT_GROUPS, STREAM_THREADS, TOKENS_AN_EDIT};
use super::{Grid, Plan, Scratch};
use crate::kernel::{Constant::STRIPES, Kernel, KernelId, edit::Edit};

/// For slots of so many words, with a ring of so many tokens.
pub(crate) fn plan(slot_words: usize, ring: usize) -> Plan {
    let groups = (slot_words as u32).div_ceil(16 * STREAM_THREADS);
    let stripes = groups.next_power_of_two().min(MOST_EDIT_GROUPS);
    let kernel = Kernel::new(KernelId::Edit, STREAM_THREADS).with(STRIPES, stripes);
    Plan { steps: vec![kernel.on(Grid::Fixed(stripes))], scratch: scratch(ring) }
}

pub(crate) fn scratch(ring: usize) -> Scratch {
    Scratch { partials: (Edit::WORDS + ring.min(TOKENS_AN_EDIT)) as u32, ..Scratch::default() }
}
