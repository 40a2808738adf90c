//! Logits from three real models, built into the program. `data/README.md` has their credits.

use wavepick::{ElementType, Shape};

use super::matrix::{Matrix, words};

/// Each file is a little-endian matrix in C order, after a header of this size.
pub(super) const HEADER_BYTES: usize = 128;

const SMOLLM2: &[u8] = include_bytes!("../../../../data/smollm2.npy");
pub const SMOLLM2_ROWS: usize = 8;
const GPT2: &[u8] = include_bytes!("../../../../data/gpt2.npy");
const XLMR: &[u8] = include_bytes!("../../../../data/xlmr_f16.npy");

/// What [`example_row`] is, for people.
pub const EXAMPLE_SOURCE: &str = "SmolLM2-135M-Instruct after \"Once upon a time, there was a\"";

/// One row of 49,152 logits.
pub fn example_row() -> Vec<f32> {
    let rows = smollm2();
    let columns = rows.len() / SMOLLM2_ROWS;
    rows[columns..][..columns].to_vec()
}

/// All the rows from SmolLM2.
pub fn smollm2() -> Vec<f32> {
    bytemuck::cast_vec(matrix(SMOLLM2, ElementType::F32, SMOLLM2_ROWS).words)
}

pub(super) fn files() -> [(&'static str, Matrix); 3] {
    [
        ("smollm2.npy", matrix(SMOLLM2, ElementType::F32, SMOLLM2_ROWS)),
        ("gpt2.npy", matrix(GPT2, ElementType::F32, 4)),
        ("xlmr_f16.npy", matrix(XLMR, ElementType::F16, 2)),
    ]
}

fn matrix(file: &[u8], element: ElementType, rows: usize) -> Matrix {
    let words = words(element, &file[HEADER_BYTES..]);
    Matrix { element, shape: Shape::new(rows, words.len() / rows), words }
}
