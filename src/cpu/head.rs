//! Weights times hidden states.

use super::dequantise::dequantise;
use crate::WeightShape;
use crate::error::{Result, zeros};

pub(crate) fn head(shape: &WeightShape, weights: &[u8], hidden: &[f32]) -> Result<Vec<f32>> {
    let mut logits = zeros("the logits", (hidden.len() / shape.width).saturating_mul(shape.rows))?;
    let mut row = vec![0.0; shape.width];
    for (column, blocks) in weights.chunks_exact(shape.row_bytes()).enumerate() {
        dequantise(shape.format, blocks, &mut row);
        for (token, state) in hidden.chunks_exact(shape.width).enumerate() {
            logits[token * shape.rows + column] = dot(&row, state);
        }
    }
    Ok(logits)
}

/// Sixteen sums side by side vectorise, and keep the error small.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
