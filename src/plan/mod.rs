//! From an operation, its largest shape and a device's capabilities to a list of dispatches.
//!
//! Planning is pure. Kernels take their sizes as constants from here, and declare none themselves.

pub(crate) mod attention;
pub(crate) mod capacity;
pub(crate) mod head;
pub(crate) mod markov;
#[cfg(any(test, feature = "hip"))]
#[cfg_attr(not(feature = "hip"), allow(dead_code, reason = "only its tests use it"))]
pub(crate) mod native;
pub(crate) mod params;
pub(crate) mod results;
pub(crate) mod role;
pub(crate) mod sample;
pub(crate) mod selection;
pub(crate) mod slot;
pub(crate) mod teams;
pub(crate) mod tenant;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod tiling;
pub(crate) mod top_k;
pub(crate) mod tuning;

use crate::ops::{attention::MAX_RING_COUNT, verify::MAX_DRAFT};
use crate::{NONE, Shape, Status};

/// The constants that every kernel has, on every backend.
#[cfg_attr(not(has_wgpu), allow(dead_code, reason = "a test gives them to HIP"))]
pub(crate) fn shared_constants() -> Vec<(&'static str, u32)> {
    let own = [
        ("NONE", NONE),
        ("COUNTING_MAX", tuning::COUNTING_MAX),
        ("CROWDED_BIN", tuning::CROWDED_BIN),
        ("SPLITTERS", tuning::SPLITTERS),
        ("SHORTLIST_MAX_K", tuning::SMALL_K),
        ("SAMPLED_WINNERS", tuning::SAMPLED_WINNERS),
        ("SHORTEST_SAMPLED_ROW", tuning::SHORTEST_SAMPLED_ROW),
        ("LARGEST_TILE", tiling::Tiling::LARGEST.values()),
        ("MOST_STREAM_GROUPS", tuning::MOST_STREAM_GROUPS),
        ("MAX_DRAFT", MAX_DRAFT as u32),
        ("MAX_RING_COUNT", MAX_RING_COUNT),
        ("STATUS_HAD_NAN", Status::HAD_NAN.bits()),
        ("STATUS_NOTHING_KEPT", Status::NOTHING_KEPT.bits()),
        ("STATUS_BAD_SETTINGS", Status::BAD_SETTINGS.bits()),
        ("STATUS_BROKEN_PROMISE", Status::BROKEN_PROMISE.bits()),
        ("STATUS_BAD_MAP", Status::BAD_MAP.bits()),
        ("STATUS_STOPPED", Status::STOPPED.bits()),
        ("STATUS_SKIPPED", Status::SKIPPED.bits()),
        ("STATUS_BAD_TOKEN", Status::BAD_TOKEN.bits()),
        ("STATUS_BAD_RING", Status::BAD_RING.bits()),
        ("STATUS_MAX_TOKENS", Status::MAX_TOKENS.bits()),
        ("STATUS_HISTORY_FULL", Status::HISTORY_FULL.bits()),
    ];
    own.into_iter().chain(slot::Header::constants()).collect()
}

/// What a device reports that planning depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capabilities {
    /// The largest workgroup, at least 256.
    pub max_threads: u32,
    /// At least 16 KiB.
    pub workgroup_bytes: u32,
    /// The widest subgroup that a pipeline may get.
    pub max_lanes: u32,
    /// Whether it runs the kernels in `hip/`, whose waves have exactly `max_lanes` lanes.
    pub is_native: bool,
    pub is_rdna: bool,
}

impl Capabilities {
    /// One whole subgroup, and no fewer than 32 threads, so that a histogram takes five bits.
    fn smallest_workgroup(&self) -> u32 {
        self.max_lanes.next_power_of_two().max(32)
    }
}

/// What a device allows of a call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub capabilities: Capabilities,
    /// The most that one launch can reach of a buffer. The conformance cases lower it, to split
    /// small batches.
    pub binding_bytes: u64,
    pub binding_alignment: u64,
    pub buffer_bytes: u64,
    /// In each dimension of the grid.
    pub max_groups: u32,
}

impl Limits {
    /// Under 2 GiB, kernels can count a binding's elements in a u32.
    pub const MOST_BINDING_BYTES: u64 = 1 << 31;
}

/// A kernel, by the stem of its file, with the constants that specialise it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub name: &'static str,
    pub constants: Vec<(&'static str, u32)>,
}

impl Kernel {
    pub fn new(name: &'static str, threads: u32) -> Self {
        Self { name, constants: vec![("THREADS", threads)] }
    }

    pub fn with(mut self, name: &'static str, value: impl Into<u32>) -> Self {
        self.constants.push((name, value.into()));
        self
    }

    /// 0 for a constant that it does not have.
    pub fn value(&self, name: &str) -> u32 {
        self.constants.iter().find(|(known, _)| *known == name).map_or(0, |(_, value)| *value)
    }

    fn on(self, grid: Grid) -> Step {
        Step { kernel: self, grid, round: 0, list_in_scratch: false, on_whole_batch: false }
    }
}

/// How many workgroups a step has for each row.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Grid {
    /// One for each so many columns, and at least one.
    Tiles(u32),
    /// The same, but no more than the row's share of `MOST_STREAM_GROUPS`.
    SharedTiles(u32),
    Fixed(u32),
    /// One for each so many columns of so many rows.
    Patches {
        columns: u32,
        rows: u32,
    },
    /// So many for each so many rows.
    Stripes {
        stripes: u32,
        rows: u32,
    },
}

impl Grid {
    /// The rows that count as one in the grid.
    pub fn rows_each(self) -> u32 {
        match self {
            Self::Tiles(_) | Self::SharedTiles(_) | Self::Fixed(_) => 1,
            Self::Patches { rows, .. } | Self::Stripes { rows, .. } => rows,
        }
    }
}

/// One dispatch.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub kernel: Kernel,
    pub grid: Grid,
    /// Which repeat of its kernel this is.
    pub round: u32,
    /// Whether the general top-k's winners are in scratch, or else in the output.
    pub list_in_scratch: bool,
    /// It runs once, after all the parts of a split batch, and reads neither logits nor scratch.
    pub on_whole_batch: bool,
}

impl Step {
    /// The grid for some of a shape's rows.
    pub fn groups(&self, shape: &Shape, rows: u32) -> [u32; 2] {
        let across = match self.grid {
            Grid::Tiles(columns) | Grid::Patches { columns, .. } => {
                (shape.columns as u32).div_ceil(columns).max(1)
            }
            Grid::SharedTiles(columns) => (shape.columns as u32)
                .div_ceil(columns)
                .min(tuning::MOST_STREAM_GROUPS / rows)
                .max(1),
            Grid::Fixed(stripes) | Grid::Stripes { stripes, .. } => stripes,
        };
        [across, rows.div_ceil(self.grid.rows_each())]
    }
}

/// A row's scratch, in words, in this order. Each part starts on 16 bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scratch {
    pub records: u32,
    pub bins: u32,
    pub list: u32,
    /// A bit for each token that bias or a penalty changes.
    pub marks: u32,
    /// A word for each token, written only for the marked ones.
    pub patches: u32,
}

impl Scratch {
    pub fn bins_offset(&self) -> u32 {
        self.records.next_multiple_of(4)
    }

    pub fn list_offset(&self) -> u32 {
        self.bins_offset() + self.bins.next_multiple_of(4)
    }

    pub fn marks_offset(&self) -> u32 {
        self.list_offset() + self.list.next_multiple_of(4)
    }

    pub fn patches_offset(&self) -> u32 {
        self.marks_offset() + self.marks.next_multiple_of(4)
    }

    pub fn words(&self) -> u32 {
        self.patches_offset() + self.patches.next_multiple_of(4)
    }
}

/// An operation's dispatches, in order. They are right for any shape up to the planned one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub scratch: Scratch,
}
