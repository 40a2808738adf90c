//! The float operations by their textbook formulas in f64, with the tolerances that
//! `docs/head-and-draft.md` states. Each says what is wrong with an answer, if anything.

use wavepick::{BlockFormat, Products, bf16, f16};

use super::arithmetic::{ONE, gumbel, word};
use crate::conformance::floats::{AttentionInputs, MarkovInputs, Noise, Quantised};
use crate::conformance::matrix::Matrix;

type Verdict = Result<(), String>;

/// The tolerance of a sum of so many terms, relative to the sum of their sizes.
fn slack(terms: usize) -> f64 {
    (terms + 512) as f64 * 1e-8
}

/// Covers the subnormal terms that a device may flush.
const FLOOR: f64 = 1e-18;

/// What rounding both sides to f16 adds to the slack.
const ROUNDING: f64 = 2e-3;

/// A weight, and its reach.
fn weight(format: BlockFormat, row: &[u8], column: usize) -> (f64, f64) {
    let block = &row[column / format.block_weights() * format.block_bytes()..];
    let e = column % format.block_weights();
    let (j, l) = (e / 32, e % 32);
    let byte = |at: usize| u32::from(block[at]);
    let signed = |at: usize| f64::from(block[at] as i8);
    let half = |at: usize| f64::from(f16::from_le_bytes([block[at], block[at + 1]]));
    let nibble = |at: usize, is_high: bool| if is_high { byte(at) / 16 } else { byte(at) % 16 };
    match format {
        BlockFormat::Q8_0 => (half(0) * signed(2 + e), 128.0 * half(0).abs()),
        BlockFormat::Q4_0 => {
            (half(0) * (f64::from(nibble(2 + e % 16, e >= 16)) - 8.0), 8.0 * half(0).abs())
        }
        BlockFormat::F16 | BlockFormat::Bf16 => {
            let float = |i: usize| match format {
                BlockFormat::F16 => half(2 * i),
                _ => bf16::from_le_bytes([block[2 * i], block[2 * i + 1]]).into(),
            };
            (float(e), (0..8).map(|i| float(i).abs()).fold(0.0, f64::max))
        }
        BlockFormat::Q6K => {
            let (h, g) = (j / 4, j % 4);
            let low = nibble(64 * h + 32 * (g % 2) + l, g >= 2);
            let high = (byte(128 + 32 * h + l) >> (2 * g)) % 4;
            let scale = half(208) * signed(192 + e / 16);
            (scale * (f64::from(low + 16 * high) - 32.0), 32.0 * scale.abs())
        }
        BlockFormat::Q4K | BlockFormat::Q5K => {
            let six_bits = |offset: usize| match j {
                ..4 => byte(4 + offset + j) % 64,
                _ => nibble(8 + j, offset == 4) + 16 * (byte(offset + j) / 64),
            };
            let (value, most) = match format {
                BlockFormat::Q4K => (nibble(16 + 32 * (j / 2) + l, j % 2 == 1), 15.0),
                _ => (
                    nibble(48 + 32 * (j / 2) + l, j % 2 == 1) + 16 * ((byte(16 + l) >> j) % 2),
                    31.0,
                ),
            };
            let (scale, minimum) =
                (half(0) * f64::from(six_bits(0)), half(2) * f64::from(six_bits(4)));
            (scale * f64::from(value) - minimum, most * scale.abs() + minimum.abs())
        }
        other => unimplemented!("the formula of {other}"),
    }
}

fn weights_of(weights: &Quantised, row: usize) -> Vec<(f64, f64)> {
    let (format, blocks) = (weights.shape.format, weights.row(row));
    (0..weights.shape.width).map(|column| weight(format, blocks, column)).collect()
}

/// The product, and its tolerance.
fn product(weights: &[(f64, f64)], vector: &[f32], products: Products) -> (f64, f64) {
    let (mut sum, mut sizes) = (0.0, 0.0);
    for (&(weight, largest), &value) in weights.iter().zip(vector) {
        sum += weight * f64::from(value);
        sizes += largest * f64::from(value.abs());
    }
    let rounding = if products == Products::RoundedMatrices { ROUNDING } else { 0.0 };
    (sum, (slack(weights.len()) + rounding) * sizes + FLOOR)
}

fn near(what: impl Fn() -> String, found: f32, expected: f64, tolerance: f64) -> Verdict {
    match (f64::from(found) - expected).abs() <= tolerance || (found.is_nan() && expected.is_nan())
    {
        true => Ok(()),
        false => Err(format!("{} is {found}, expected {expected} ± {tolerance:.1e}", what())),
    }
}

fn has_length(found: usize, expected: usize) -> Verdict {
    (found == expected).then_some(()).ok_or(format!("{found} results, expected {expected}"))
}

/// Checks the last row of the weights, and each `every`-th before it.
pub fn head(
    weights: &Quantised,
    products: Products,
    hidden: &[f32],
    logits: &[f32],
    every: usize,
) -> Verdict {
    let (rows, width) = (weights.shape.rows, weights.shape.width);
    has_length(logits.len(), hidden.len() / width * rows)?;
    for row in (0..rows).rev().step_by(every) {
        let own = weights_of(weights, row);
        for (token, state) in hidden.chunks(width).enumerate() {
            let (expected, tolerance) = product(&own, state, products);
            let what = || format!("logit {row} of token {token}");
            near(what, logits[token * rows + row], expected, tolerance)?;
        }
    }
    Ok(())
}

/// A step is right unless a token beats it by more than both their tolerances, or one with the same
/// logit and weights has more noise, or as much and is lower. The next step goes on from the token that was found.
pub fn markov(inputs: &MarkovInputs, logits: &Matrix, tokens: &[u32]) -> Verdict {
    let (shape, mut last) = (logits.shape, inputs.first_token as usize);
    has_length(tokens.len(), shape.rows)?;
    let request = match &inputs.noise {
        Noise::Of(request) if request.temperature > 0.0 && request.top_k != 1 => Some(request),
        _ => None,
    };
    // The least step of the noise, as a logit.
    let unit =
        request.map_or(0.0, |request| f64::from(request.temperature) * 2_f64.ln() / ONE as f64);
    for (step, &token) in tokens.iter().enumerate() {
        let embedding: Vec<_> =
            weights_of(&inputs.embeddings, last).iter().map(|z| z.0 as f32).collect();
        let logit = |column: usize| {
            logits.decode(logits.words[shape.offset + step * shape.stride + column])
        };
        let noise = |column: usize| match request {
            Some(request) if logit(column) > f32::NEG_INFINITY => {
                let position = request
                    .position
                    .unwrap_or(request.history.len() as u32)
                    .wrapping_add(step as u32);
                gumbel(word(request.seed, request.stream, position, column as u32))
            }
            _ => 0,
        };
        let score = |column: usize| {
            let (product, tolerance) =
                product(&weights_of(&inputs.weights, column), &embedding, Products::Vectors);
            let score = f64::from(logit(column)) + product;
            let tolerance =
                if score.is_finite() { tolerance + 2e-7 * score.abs() + unit } else { 0.0 };
            (score + unit * noise(column) as f64, tolerance)
        };
        last = token as usize;
        if last >= shape.columns {
            return Err(format!("step {step} gave {token}, outside the row"));
        }
        let (own, own_tolerance) = score(last);
        let beats_it = |&column: &usize| {
            let (other, tolerance) = score(column);
            let is_twin = match own.is_finite() {
                true => {
                    logit(column) == logit(last)
                        && inputs.weights.row(column) == inputs.weights.row(last)
                }
                false => other == own || (other.is_nan() && own.is_nan()),
            };
            other - tolerance > own + own_tolerance
                || (own.is_nan() && !other.is_nan())
                || (is_twin && (noise(column), last) > (noise(last), column))
        };
        if let Some(better) = (0..shape.columns).find(beats_it) {
            return Err(format!("step {step} gave {token}, but {better} ranks before it"));
        }
    }
    Ok(())
}

pub fn attention(inputs: &AttentionInputs, queries: &[f32], output: &[f32]) -> Verdict {
    let AttentionInputs { shape, kv, sinks, .. } = inputs;
    let ([start, count], width) = (inputs.ring.map(|value| value as usize), shape.width);
    has_length(output.len(), shape.tokens * shape.heads * width)?;
    let value = |row: usize, i: usize| f64::from(kv[(start + row) % shape.capacity * width + i]);
    for (place, query) in queries.chunks(width).enumerate() {
        let terms = |row| {
            (0..width).map(move |i| f64::from(query[i]) * value(row, i) / (width as f64).sqrt())
        };
        let scores: Vec<f64> = (0..count).map(|row| terms(row).sum()).collect();
        let sizes = (0..count).map(|row| terms(row).map(f64::abs).sum::<f64>());
        let relative = 2.0 * (slack(count) + slack(width) * sizes.fold(0.0, f64::max));

        let sink = f64::from(sinks[place % shape.heads]).clamp(f64::NEG_INFINITY, 1e300);
        let top = scores.iter().fold(sink, |top, &score| top.max(score));
        let weights: Vec<_> = scores.iter().map(|score| (score - top).exp()).collect();
        let total = (sink - top).exp() + weights.iter().sum::<f64>();
        for i in 0..width {
            let expected = (0..count).map(|row| weights[row] * value(row, i)).sum::<f64>() / total;
            let largest = (0..count).map(|row| value(row, i).abs()).fold(0.0, f64::max);
            let what = || format!("value {i} of query {place}");
            near(what, output[place * width + i], expected, relative * largest + FLOOR)?;
        }
    }
    Ok(())
}
