//! From an operation, its largest shape and a device's capabilities to a list of dispatches.
//!
//! Planning is pure. Kernels take their sizes as constants from here, and declare none themselves.

pub(crate) mod attention;
pub(crate) mod edit;
pub(crate) mod gather;
pub(crate) mod head;
pub(crate) mod markov;
pub(crate) mod matmul;
pub(crate) mod matvec;
pub(crate) mod sample;
pub(crate) mod score;
pub(crate) mod selection;
pub(crate) mod shard;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod tiling;
pub(crate) mod top_k;

use crate::kernel::Kernel;
pub(crate) use crate::kernel::tuning;
use crate::{Products, Shape};

/// What a device reports that planning depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capabilities {
    /// The largest workgroup, at least 256.
    pub max_threads: u32,
    /// At least 16,352.
    pub workgroup_bytes: u32,
    /// The widest subgroup that a pipeline may get.
    pub max_lanes: u32,
    /// Whether it runs the kernels in `hip/`, whose waves have exactly `max_lanes` lanes.
    pub is_native: bool,
    /// Whether it has 64-bit atomics, and a binding to spare for a row's tallies.
    pub hands_over: bool,
    pub is_rdna: bool,
    /// Whether its subgroups multiply matrices of 16 × 16 f16s into f32s.
    pub has_matrices: bool,
    /// Whether its compiler may regroup or fuse floats one way in one kernel and another in the next, as
    /// Metal's fast-math and HLSL's `mad` allow.
    pub regroups_floats: bool,
}

impl Capabilities {
    /// Every AMD card since GCN gives a workgroup 1,024 threads and 64 KiB of LDS.
    #[cfg(any(test, feature = "hip"))]
    pub fn native(lanes: u32, has_matrices: bool) -> Self {
        Self {
            max_threads: 1024,
            workgroup_bytes: 64 << 10,
            max_lanes: lanes,
            is_native: true,
            // A captured graph outlives its `Bound`, so nothing could own the tallies.
            hands_over: false,
            is_rdna: lanes == 32,
            has_matrices,
            regroups_floats: false,
        }
    }

    /// What a head gets when it asks for these.
    pub fn products(&self, asked: Products) -> Products {
        let has_room = self.workgroup_bytes >= tuning::LEAST_MATRIX_BYTES;
        if self.has_matrices && has_room { asked } else { Products::Vectors }
    }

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
    /// The bytes that keep two ranges' bindings from overlapping, where a device forbids that. Else 0.
    pub binding_gap: u64,
    pub buffer_bytes: u64,
    /// In each dimension of the grid.
    pub max_groups: u32,
}

impl Limits {
    /// Under 2 GiB, kernels can count a binding's elements in a u32.
    pub const MOST_BINDING_BYTES: u64 = 1 << 31;
}

impl Kernel {
    fn on(self, grid: Grid) -> Step {
        Step { kernel: self, grid, round: 0, winners_in_scratch: false, on_whole_batch: false }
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
    Blocks {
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
            Self::Blocks { rows, .. } | Self::Stripes { rows, .. } => rows,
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
    /// Whether the device-wide top-k's winners are in scratch, or else in the output.
    pub winners_in_scratch: bool,
    /// It runs once, after all the parts of a split batch, and reads neither logits nor scratch.
    pub on_whole_batch: bool,
}

impl Step {
    /// The grid for some of a shape's rows.
    pub fn groups(&self, shape: &Shape, rows: u32) -> [u32; 2] {
        let across = match self.grid {
            Grid::Tiles(columns) | Grid::Blocks { columns, .. } => {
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
    /// What each tile leaves for a later dispatch to merge.
    pub partials: u32,
    pub bins: u32,
    /// Chunk maxima, or winners so far.
    pub candidates: u32,
    /// A bit for each token that bias or a penalty changes.
    pub adjusted_bits: u32,
    /// A word for each token, written only for those.
    pub adjusted_keys: u32,
    /// The row after its scale, cap and guidance.
    pub transformed: u32,
    /// What `lib/sample/notes` describes. Kernels find it from the end.
    pub notes: u32,
}

impl Scratch {
    pub fn bins_offset(&self) -> u32 {
        self.partials.next_multiple_of(4)
    }

    pub fn candidates_offset(&self) -> u32 {
        self.bins_offset() + self.bins.next_multiple_of(4)
    }

    pub fn adjusted_bits_offset(&self) -> u32 {
        self.candidates_offset() + self.candidates.next_multiple_of(4)
    }

    pub fn adjusted_keys_offset(&self) -> u32 {
        self.adjusted_bits_offset() + self.adjusted_bits.next_multiple_of(4)
    }

    pub fn transformed_offset(&self) -> u32 {
        self.adjusted_keys_offset() + self.adjusted_keys.next_multiple_of(4)
    }

    pub fn words(&self) -> u32 {
        self.transformed_offset()
            + self.transformed.next_multiple_of(4)
            + self.notes.next_multiple_of(4)
    }
}

/// An operation's dispatches, in order. They are right for any shape up to the planned one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub scratch: Scratch,
}
