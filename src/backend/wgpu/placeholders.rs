//! What fills the bindings that a call has no buffer for.

use super::wgpu;
use crate::kernel::binding::Binding;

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
