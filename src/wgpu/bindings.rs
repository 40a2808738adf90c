//! Which role each of the shaders' bindings holds.

use super::wgpu;
use crate::plan::params::Params;
use crate::plan::role::{Family, Role};

pub(super) const PARAMS_BINDING: u32 = 0;
pub(super) const PARAMS_BYTES: u64 = size_of::<Params>() as u64;
/// The logits again, for 16-byte loads.
const LOGIT_QUADS_BINDING: u32 = 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub number: u32,
    pub role: Role,
}

impl Binding {
    /// The storage bindings that all of an operation's kernels share.
    pub fn all(family: Family, reads_drafts: bool) -> impl Iterator<Item = Self> {
        use Role::*;
        let by_turns = if reads_drafts { Drafts } else { MaskMap };
        let roles = match family {
            Family::TopK => [Logits, Logits, Scratch, Starts, Lengths, Indices, Values, LogSumExp],
            Family::Sample => [Logits, Logits, Scratch, Slots, Results, Masks, SlotMap, by_turns],
        };
        (1..).zip(roles).map(|(number, role)| Self { number, role })
    }

    pub fn min_bytes(self) -> u64 {
        if self.number == LOGIT_QUADS_BINDING { 16 } else { self.role.min_bytes() }
    }
}

/// Stand-ins for buffers that a call does not use. No kernel touches them.
#[derive(Debug)]
pub(super) struct Placeholders([wgpu::Buffer; 2]);

impl Placeholders {
    /// The largest alignment that a device may ask for.
    const SPACING: u64 = 256;

    pub fn new(device: &wgpu::Device) -> Self {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("wavepick placeholder"),
            size: 9 * Self::SPACING,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        };
        Self([(); 2].map(|()| device.create_buffer(&descriptor)))
    }

    pub fn stand_in(&self, binding: Binding) -> wgpu::BufferBinding<'_> {
        wgpu::BufferBinding {
            buffer: &self.0[usize::from(binding.role.is_written())],
            offset: u64::from(binding.number) * Self::SPACING,
            size: wgpu::BufferSize::new(binding.min_bytes()),
        }
    }
}
