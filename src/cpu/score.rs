//! Scoring named tokens.

use multiversion::multiversion;

use super::cores::fill_each;
use super::log_probs::Softmax;
use super::row::Row;
use super::transform::as_f32;
use crate::error::zeros;
use crate::{Element, Logits, NONE, Result, Scores, Scoring};

pub(crate) fn score<T: Element>(
    logits: &Logits<T>,
    ids: &[u32],
    options: &Scoring,
) -> Result<Scores> {
    let mut pairs: Vec<[u32; 2]> = zeros("scores", ids.len())?;
    let transform = options.transform();
    fill_each(&mut pairs, options.tokens, logits.shape.columns, |row, own| {
        let mut values = as_f32(logits.row(row));
        if options.transforms() {
            values = values.iter().map(|&logit| transform.apply(logit)).collect();
        }
        let values = Row::new(values);
        let softmax = Softmax::of_row(&values, None, options.temperature);
        for (pair, &id) in own.iter_mut().zip(&ids[row * options.tokens..]) {
            *pair = values.logits.get(id as usize).map_or([NONE; 2], |&logit| {
                [softmax.log_prob(logit).to_bits(), rank(&values.logits, id as usize)]
            });
        }
        Ok(())
    })?;
    let mut scores = Scores::with_room(ids.len())?;
    scores.log_probs.extend(pairs.iter().map(|pair| f32::from_bits(pair[0])));
    scores.ranks.extend(pairs.iter().map(|pair| pair[1]));
    Ok(scores)
}

/// The token itself is counted, as a tie with an id that is no higher.
#[multiversion(targets("x86_64+avx2"))]
fn rank(logits: &[f32], token: usize) -> u32 {
    let (own, (through, after)) = (logits[token], logits.split_at(token + 1));
    let is_last = own.is_nan();
    let ties = through.iter().map(|&other| u32::from(is_last | (other >= own)));
    let better = after.iter().map(|&other| u32::from((other > own) | (is_last & !other.is_nan())));
    ties.sum::<u32>() + better.sum::<u32>()
}
