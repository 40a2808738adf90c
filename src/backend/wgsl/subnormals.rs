//! The quantised kernels read weights as subnormal f16s, which WGSL lets a driver flush to zero.
//! So a device is asked once, and one that flushes them is refused.

use std::sync::OnceLock;

use crate::kernel::{Family, Kernel};
use crate::{Backend, Error, Result};

const UNPACK: &str = "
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

/// Whether a device keeps them, once that is known.
#[derive(Debug, Default)]
pub struct Subnormals(pub OnceLock<bool>);

impl Subnormals {
    /// For the first kernel that needs them, `run` is given a shader of one workgroup and the bytes of
    /// its binding 1, and reads those back.
    ///
    /// A compiler may fuse an unpack with the arithmetic after it, as RADV does into
    /// `v_fma_mix_f32`, which has rules of its own. So it tries each use, in vector registers.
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
            None => {
                let (pair, x) = ([2.0, 254.0].map(|steps: f32| steps / (1 << 24) as f32), 4.0_f32);
                let (product, sum) = (pair.map(|value| value * x), pair.map(|value| value * x + x));
                let expected = [pair, product, sum, sum].concat().repeat(2);
                let words = [0x00FE_0002, x.to_bits()].repeat(8);
                let found = run(UNPACK, bytemuck::cast_slice(&words))? == expected;
                *self.0.get_or_init(|| found)
            }
        };
        let reason = "its driver flushes subnormal f16 values, which quantised weights need";
        keeps_them.then_some(()).ok_or(Error::Unavailable { backend, reason: reason.into() })
    }
}
