//! Ring attention, summed in f64.

use crate::AttentionInputs;
use crate::error::{Result, reserve};

pub(crate) fn attention(inputs: &AttentionInputs) -> Result<Vec<f32>> {
    let AttentionInputs { shape, queries, sinks, .. } = inputs;
    let mut output = reserve("the output", shape.queries() * shape.width)?;
    let sinks = sinks[..shape.heads].iter().cycle().take(shape.queries());
    for (query, &sink) in queries.chunks_exact(shape.width).zip(sinks) {
        let score = |row: &[f32]| {
            let products = query.iter().zip(row).map(|(&a, &b)| f64::from(a) * f64::from(b));
            products.sum::<f64>() / (shape.width as f64).sqrt()
        };
        let scores: Vec<_> = inputs.rows().map(score).collect();
        // As on a GPU, the largest float stands in for an infinity.
        let sink = f64::from(sink.clamp(f32::MIN, f32::MAX));
        let top = scores.iter().copied().fold(sink, f64::max);
        let (mut sums, mut total) = (vec![0.0; shape.width], (sink - top).exp());
        for (row, score) in inputs.rows().zip(scores) {
            let weight = (score - top).exp();
            total += weight;
            sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += weight * f64::from(value));
        }
        output.extend(sums.iter().map(|sum| (sum / total) as f32));
    }
    Ok(output)
}
