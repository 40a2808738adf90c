//! Rows of a real output head in each format, built into the program. `data/README.md` has their
//! credits.

use wavepick::{BlockFormat, WeightShape};

use super::floats::Quantised;
use super::real_logits::HEADER_BYTES;

pub(super) const ROWS: usize = 67;
pub(super) const WIDTH: usize = 768;

macro_rules! values {
    ($name:literal) => {
        &include_bytes!(concat!("../../../../data/quant/", $name, ".npy"))[HEADER_BYTES..]
    };
}

/// Three final hidden states.
pub(super) fn hidden() -> Vec<f32> {
    bytemuck::pod_collect_to_vec(values!("hidden"))
}

/// The weights, and their products with the hidden states as the `gguf` package gives them.
pub(super) fn head(format: BlockFormat) -> (Quantised, Vec<f64>) {
    let (weights, logits) = match format {
        BlockFormat::Q4K => (values!("q4_k_weights"), values!("q4_k_logits")),
        BlockFormat::Q5K => (values!("q5_k_weights"), values!("q5_k_logits")),
        BlockFormat::Q6K => (values!("q6_k_weights"), values!("q6_k_logits")),
        BlockFormat::Q8_0 => (values!("q8_0_weights"), values!("q8_0_logits")),
        BlockFormat::Q4_0 => (values!("q4_0_weights"), values!("q4_0_logits")),
        BlockFormat::F16 => (values!("f16_weights"), values!("f16_logits")),
        BlockFormat::Bf16 => (values!("bf16_weights"), values!("bf16_logits")),
        _ => unimplemented!("data/quant has no {format} weights"),
    };
    let shape = WeightShape::new(format, ROWS, WIDTH);
    (Quantised { shape, bytes: weights.to_vec() }, bytemuck::pod_collect_to_vec(logits))
}
