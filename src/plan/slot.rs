//! A request's state in device memory. The layout is private, and never stored.
//!
//! Settings come first and hold what the host derived from them, so no kernel divides. What the
//! device may advance lies apart, so that new settings can be written without touching it.

use std::mem::offset_of;

use crate::Sampling;
use crate::exact::mass::{min_p_reach, top_p_fraction};
use crate::exact::score::Scale;

/// In the flags' spare bits, so that zeroed or stray memory is no valid slot.
const TAG: u32 = 0x5107_0000;
const FLAG_GREEDY: u32 = 1;
const FLAG_TOP_P: u32 = 2;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Settings {
    flags: u32,
    scale_mantissa: u32,
    scale_shift: u32,
    top_k: u32,
    top_p: u32,
    min_p_reach: u32,
    seed_low: u32,
    seed_high: u32,
    stream: u32,
    unused: [u32; 15],
}

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Slot {
    pub settings: Settings,
    pub position: u32,
    unused: [u32; 7],
}

impl Slot {
    pub const WORDS: u32 = size_of::<Self>() as u32 / 4;

    /// The slot for validated settings.
    pub fn new(request: &Sampling) -> Self {
        let greedy = request.temperature == 0.0;
        let scale = Scale::new(if greedy { 1.0 } else { request.temperature });
        let top_p = top_p_fraction(request.top_p);
        let settings = Settings {
            flags: TAG | (u32::from(greedy) * FLAG_GREEDY) | top_p.map_or(0, |_| FLAG_TOP_P),
            scale_mantissa: scale.mantissa,
            scale_shift: scale.shift,
            top_k: u32::try_from(request.top_k).ok().filter(|&k| k > 0).unwrap_or(u32::MAX),
            top_p: top_p.unwrap_or(0),
            min_p_reach: min_p_reach(request.min_p),
            seed_low: request.seed as u32,
            seed_high: (request.seed >> 32) as u32,
            stream: request.stream,
            unused: [0; 15],
        };
        Self { settings, position: request.position, unused: [0; 7] }
    }

    /// The layout, as the constants that kernels read a slot by.
    pub fn constants() -> [(&'static str, u32); 16] {
        let word = |offset: usize| offset as u32 / 4;
        [
            ("SLOT_WORDS", Self::WORDS),
            ("SLOT_TAG", TAG),
            ("FLAG_GREEDY", FLAG_GREEDY),
            ("FLAG_TOP_P", FLAG_TOP_P),
            ("MIN_SCALE_SHIFT", Scale::new(f32::from_bits(1)).shift),
            ("MAX_SCALE_SHIFT", Scale::new(f32::MAX).shift),
            ("SLOT_FLAGS", word(offset_of!(Self, settings.flags))),
            ("SLOT_SCALE_MANTISSA", word(offset_of!(Self, settings.scale_mantissa))),
            ("SLOT_SCALE_SHIFT", word(offset_of!(Self, settings.scale_shift))),
            ("SLOT_TOP_K", word(offset_of!(Self, settings.top_k))),
            ("SLOT_TOP_P", word(offset_of!(Self, settings.top_p))),
            ("SLOT_MIN_P_REACH", word(offset_of!(Self, settings.min_p_reach))),
            ("SLOT_SEED_LOW", word(offset_of!(Self, settings.seed_low))),
            ("SLOT_SEED_HIGH", word(offset_of!(Self, settings.seed_high))),
            ("SLOT_STREAM", word(offset_of!(Self, settings.stream))),
            ("SLOT_POSITION", word(offset_of!(Self, position))),
        ]
    }
}
