//! Logits from three real models, built into the program. `data/README.md` has their credits.

use super::case::Matrix;
use crate::{ElementType, Shape};

/// Each file is a little-endian matrix in C order, after a header of this size.
pub(super) const HEADER_BYTES: usize = 128;

const SMOLLM2: &[u8] = include_bytes!("../../data/smollm2.npy");
const GPT2: &[u8] = include_bytes!("../../data/gpt2.npy");
const XLMR: &[u8] = include_bytes!("../../data/xlmr_f16.npy");

/// What [`example_row`] is, for people.
pub const EXAMPLE_SOURCE: &str = "SmolLM2-135M-Instruct after \"Once upon a time, there was a\"";

/// One row of 49,152 logits.
pub fn example_row() -> Vec<f32> {
    let [(_, smollm2), ..] = files();
    bytemuck::cast_slice(&smollm2.words[smollm2.shape.columns..][..smollm2.shape.columns]).to_vec()
}

/// All eight rows from SmolLM2.
pub(crate) fn smollm2() -> Vec<f32> {
    let [(_, smollm2), ..] = files();
    bytemuck::cast_vec(smollm2.words)
}

pub(super) fn files() -> [(&'static str, Matrix); 3] {
    let matrix = |file: &[u8], element: ElementType, rows: usize| {
        let little_endian =
            |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
        let words: Vec<u32> =
            file[HEADER_BYTES..].chunks(element.bytes()).map(little_endian).collect();
        Matrix { element, shape: Shape::new(rows, words.len() / rows), words }
    };
    [
        ("smollm2.npy", matrix(SMOLLM2, ElementType::F32, 8)),
        ("gpt2.npy", matrix(GPT2, ElementType::F32, 4)),
        ("xlmr_f16.npy", matrix(XLMR, ElementType::F16, 2)),
    ]
}
