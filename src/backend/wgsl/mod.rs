//! What the backends that compile WGSL share.

pub(super) mod cache;
#[cfg(test)]
pub(super) mod every_pipeline;
pub(super) mod subnormals;

/// Emulated subgroups are as wide as this unless a test asks for another width.
pub(super) const EMULATED_LANES: u32 = 64;

const AMD: u32 = 0x1002;
const NVIDIA: u32 = 0x10DE;

/// AMD's other cards have 64 lanes only.
pub(super) fn is_rdna(vendor: u32, fewest_lanes: u32) -> bool {
    vendor == AMD && fewest_lanes == 32
}

/// For a device with cooperative matrices. These vendors' all take 16 × 16 f16s, and their drivers order
/// workgroup memory at a barrier, which naga's SPIR-V does not ask for under Vulkan's memory model.
pub(super) fn takes_matrices(vendor: u32) -> bool {
    [AMD, NVIDIA].contains(&vendor)
}
