//! The Markov draft, one step at a time.

use std::cmp::Reverse;

use super::dequantise::dequantise;
use super::{gumbel_max::noise_of, head, ranking::best_of_row};
use crate::exact::{gumbel::gumbel, score::Scale};
use crate::{Element, Logits, NONE, Result, Sampling, WeightShape};

pub(crate) fn markov<T: Element>(
    shape: &WeightShape,
    embeddings: &[u8],
    weights: &[u8],
    logits: &Logits<T>,
    first_token: u32,
    request: Option<&Sampling>,
) -> Result<Vec<u32>> {
    let (mut token, mut embedding) = (first_token, vec![0.0; shape.width]);
    let step = |step| {
        let blocks = &embeddings[token as usize * shape.row_bytes()..];
        dequantise(shape.format, blocks, &mut embedding);
        let row = logits.row(step);
        let products = head(shape, weights, &embedding)?;
        let scores: Vec<f32> =
            row.iter().zip(products).map(|(&logit, product)| logit.into() + product).collect();
        let best = || best_of_row(&scores, 1, false).first().map_or(NONE, |best| best.index);
        token = request.and_then(|request| draw(&scores, request, step)).unwrap_or_else(best);
        Ok(token)
    };
    (0..logits.shape.rows).map(step).collect()
}

/// The plain sampler's token, so many steps on. `None` if it is greedy, or no token can be drawn.
fn draw(scores: &[f32], request: &Sampling, step: usize) -> Option<u32> {
    let scale = (request.temperature > 0.0).then(|| Scale::new(request.temperature))?;
    let mut noise = noise_of(request);
    noise.position = noise.position.wrapping_add(step as u32);
    let possible = (0..).zip(scores).filter(|&(_, &score)| score > f32::NEG_INFINITY);
    let ranks = possible.map(|(token, &score)| {
        (scale.score(score) + i64::from(gumbel(noise.word(token))), Reverse(token))
    });
    ranks.max().map(|(_, Reverse(token))| token)
}
