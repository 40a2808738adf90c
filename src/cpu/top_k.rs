//! Top-k and log-sum-exp.

use super::cores::fill_each;
use super::ranking::try_best_of_row;
use crate::{Element, LogSumExp, Logits, NONE, Ranked, Result, Shape, TopK};

pub(crate) fn top_k<T: Element>(logits: &Logits<T>, options: &TopK) -> Result<Ranked<T>> {
    let Shape { rows, columns, .. } = logits.shape;
    let mut ranked = Ranked::<T>::with_room(rows, options)?;
    ranked.indices.resize(rows * options.k, NONE);
    fill_each(&mut ranked.indices, options.k, columns, |row, indices| {
        let mut winners = try_best_of_row(logits.row(row), options.k, options.smallest)?;
        if options.index_order {
            winners.sort_unstable_by_key(|entry| entry.index);
        } else if options.is_ranked() {
            winners.sort_unstable();
        }
        indices.iter_mut().zip(winners).for_each(|(index, entry)| *index = entry.index);
        Ok(())
    })?;
    if let Some(temperature) = options.log_sum_exp {
        ranked.log_sum_exp.resize(rows, bytemuck::Zeroable::zeroed());
        fill_each(&mut ranked.log_sum_exp, 1, columns, |row, own| {
            own[0] = log_sum_exp(logits.row(row).iter().map(|&x| (x.into(), 1.0)), temperature);
            Ok(())
        })?;
    }
    ranked.completed(logits, options)
}

/// Of the shards of a row.
pub(super) fn joined(
    parts: impl Iterator<Item = LogSumExp> + Clone,
    temperature: f32,
) -> LogSumExp {
    log_sum_exp(parts.map(|part| (part.max, f64::from(part.log_sum).exp())), temperature)
}

/// Each value has a weight.
fn log_sum_exp(row: impl Iterator<Item = (f32, f64)> + Clone, temperature: f32) -> LogSumExp {
    let values = row.filter(|&(value, _)| value > f32::NEG_INFINITY);
    // Adding +0 turns −0 into +0, as the keys do.
    let max = values.clone().map(|(value, _)| value).fold(f32::NEG_INFINITY, f32::max) + 0.0;
    let below_max = |x: f32| if x == max { 0.0 } else { f64::from(x) - f64::from(max) };
    let sum: f64 =
        values.map(|(x, weight)| weight * (below_max(x) / f64::from(temperature)).exp()).sum();
    LogSumExp { max, log_sum: sum.abs().ln() as f32 }
}
