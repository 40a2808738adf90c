//! Which role each of the shaders' bindings holds.

use super::wgpu;
use crate::plan::role::{Family, Role};
use crate::plan::{Kernel, params::Params};

pub(super) const PARAMS_BINDING: u32 = 0;
pub(super) const PARAMS_BYTES: u64 = size_of::<Params>() as u64;

pub(super) fn reads_drafts(kernel: &Kernel) -> bool {
    kernel.value("READS_DRAFTS") != 0
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    pub number: u32,
    pub role: Role,
    /// The size of one element of the shaders' array, or of the largest.
    pub min_bytes: u64,
}

impl Binding {
    /// The storage bindings of an operation's kernels. The sampler has none to spare, so those that
    /// read drafts go without the second view of the logits.
    pub fn all(family: Family, reads_drafts: bool) -> impl Iterator<Item = Self> {
        use Role::*;
        let by_turns = if reads_drafts { Drafts } else { Logits };
        let roles = match family {
            Family::TopK => {
                vec![Logits, Logits, Scratch, Starts, Lengths, Indices, Values, LogSumExp]
            }
            Family::Sample => {
                vec![Logits, by_turns, Scratch, Slots, Results, Masks, SlotMap, MaskMap]
            }
            Family::Head => vec![Weights, Hidden, Output],
            Family::Markov => {
                vec![Weights, Embeddings, Scratch, Logits, FirstToken, Tokens, Status]
            }
            Family::Attention => vec![Queries, Kv, Scratch, Ring, Sinks, Output, Status],
        };
        (1..).zip(roles).map(move |(number, role)| {
            // The second view of the logits is for 16-byte loads.
            let holds_quads = matches!((number, role), (2, Logits) | (6, Output) | (_, Weights));
            Self { number, role, min_bytes: role.min_bytes().max(if holds_quads { 16 } else { 4 }) }
        })
    }
}

/// Stand-ins for buffers that a call does not use. No kernel touches them.
#[derive(Debug)]
pub(super) struct Placeholders([wgpu::Buffer; 2]);

impl Placeholders {
    /// The largest alignment that a device may ask for.
    const SPACING: u64 = 256;
    pub const BYTES: u64 = 2 * 9 * Self::SPACING;

    pub fn new(device: &wgpu::Device) -> Self {
        let descriptor = wgpu::BufferDescriptor {
            label: Some("wavepick placeholder"),
            size: Self::BYTES / 2,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        };
        Self([(); 2].map(|()| device.create_buffer(&descriptor)))
    }

    pub fn stand_in(&self, binding: Binding) -> wgpu::BufferBinding<'_> {
        wgpu::BufferBinding {
            buffer: &self.0[usize::from(binding.role.is_written())],
            offset: u64::from(binding.number) * Self::SPACING,
            size: wgpu::BufferSize::new(binding.min_bytes),
        }
    }
}
