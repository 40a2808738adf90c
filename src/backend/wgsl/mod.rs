//! What the backends that compile WGSL share.

pub(super) mod cache;
#[cfg(test)]
pub(super) mod every_pipeline;
pub(super) mod subnormals;

/// Emulated subgroups are as wide as this unless a test asks for another width.
pub(super) const EMULATED_LANES: u32 = 64;

/// AMD's other cards have 64 lanes only.
pub(super) fn is_rdna(vendor: u32, fewest_lanes: u32) -> bool {
    vendor == 0x1002 && fewest_lanes == 32
}
