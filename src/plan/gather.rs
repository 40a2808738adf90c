//! The dispatches that make slots from an engine's arrays.

use super::tuning::{MOST_EDIT_GROUPS, STREAM_THREADS};
use super::{Grid, Plan, Scratch};
use crate::kernel::{Constant::STRIPES, Kernel, KernelId};

/// For histories of up to so many tokens.
pub(crate) fn plan(history: usize) -> Plan {
    let groups = (history as u32).div_ceil(16 * STREAM_THREADS);
    let stripes = groups.next_power_of_two().min(MOST_EDIT_GROUPS);
    let kernel = Kernel::new(KernelId::Gather, STREAM_THREADS).with(STRIPES, stripes);
    Plan { steps: vec![kernel.on(Grid::Fixed(stripes))], scratch: Scratch::default() }
}

pub(crate) fn for_extras() -> Plan {
    let kernel = Kernel::new(KernelId::GatherExtras, STREAM_THREADS);
    Plan { steps: vec![kernel.on(Grid::Fixed(1))], scratch: Scratch::default() }
}
