//! The quantised kernels read weights as subnormal f16s, which WGSL lets a driver flush to zero.
//! So a device is asked once, and one that flushes them is refused.

use std::sync::OnceLock;

use crate::kernel::{Family, Kernel};
use crate::{Backend, Error, Result};

/// A shader of one workgroup. A compiler may fuse an unpack with the arithmetic after it, as RADV does into
/// `v_fma_mix_f32`, which has rules of its own. So it tries each use, in vector registers.
pub const UNPACK: &str = "
// For each use, a pair of f16s and a factor, which give way to the two results.
@group(0) @binding(1) var<storage, read_write> words: array<array<vec2<u32>, 4>>;

@compute @workgroup_size(2)
fn main(@builtin(local_invocation_index) thread: u32) {
    let own = words[thread];
    let x = bitcast<f32>(own[0].y);
    words[thread] = array(
        bitcast<vec2<u32>>(unpack2x16float(own[0].x)),
        bitcast<vec2<u32>>(unpack2x16float(own[1].x) * x),
        bitcast<vec2<u32>>(unpack2x16float(own[2].x) * x + x),
        bitcast<vec2<u32>>(fma(unpack2x16float(own[3].x), vec2(x), vec2(x))),
    );
}";

const FACTOR: f32 = 4.0;

/// What its binding 1 holds at first.
pub fn question() -> Vec<u8> {
    bytemuck::cast_slice(&[0x00FE_0002, FACTOR.to_bits()].repeat(8)).to_vec()
}

/// Whether a device keeps them, once that is known.
#[derive(Debug, Default)]
pub struct Subnormals(pub OnceLock<bool>);

impl Subnormals {
    /// From what the shader left in its binding.
    pub fn learn(&self, answer: &[f32]) -> bool {
        let pair = [2.0, 254.0].map(|steps: f32| steps / (1 << 24) as f32);
        let product = pair.map(|value| value * FACTOR);
        let sum = product.map(|value| value + FACTOR);
        *self.0.get_or_init(|| answer == [pair, product, sum, sum].concat().repeat(2))
    }

    /// For the first kernel that needs them, `run` is given the shader and the question.
    pub fn require_for(
        &self,
        kernels: &[&Kernel],
        backend: Backend,
        run: impl FnOnce(&str, &[u8]) -> Result<Vec<f32>>,
    ) -> Result<()> {
        if !kernels.iter().any(|kernel| matches!(kernel.id.family(), Family::Head | Family::Markov))
        {
            return Ok(());
        }
        let keeps_them = match self.0.get() {
            Some(&known) => known,
            None => self.learn(&run(UNPACK, &question())?),
        };
        let reason = "its driver flushes subnormal f16 values, which quantised weights need";
        keeps_them.then_some(()).ok_or(Error::Unavailable { backend, reason: reason.into() })
    }
}
