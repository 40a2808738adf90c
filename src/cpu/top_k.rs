//! Top-k and log-sum-exp.

use super::ranking::try_best_of_row;
use crate::{Element, LogSumExp, Logits, NONE, Ranked, Result, TopK};

pub(crate) fn top_k<T: Element>(logits: &Logits<T>, options: &TopK) -> Result<Ranked<T>> {
    let mut ranked = Ranked::<T>::with_room(logits.shape.rows, options)?;
    for row in (0..logits.shape.rows).map(|row| logits.row(row)) {
        let mut winners = try_best_of_row(row, options.k, options.smallest)?;
        if options.index_order {
            winners.sort_unstable_by_key(|entry| entry.index);
        } else {
            winners.sort_unstable();
        }
        let end = ranked.indices.len() + options.k;
        ranked.indices.extend(winners.iter().map(|entry| entry.index));
        ranked.indices.resize(end, NONE);
        if let Some(temperature) = options.log_sum_exp {
            ranked.log_sum_exp.push(log_sum_exp(row.iter().map(|&x| x.into()), temperature));
        }
    }
    ranked.with_values(logits, options)
}

pub(super) fn log_sum_exp(row: impl Iterator<Item = f32> + Clone, temperature: f32) -> LogSumExp {
    let values = row.filter(|&value| value > f32::NEG_INFINITY);
    // Adding +0 turns −0 into +0, as the keys do.
    let max = values.clone().fold(f32::NEG_INFINITY, f32::max) + 0.0;
    let below_max = values.map(|x| if x == max { 0.0 } else { f64::from(x) - f64::from(max) });
    let sum: f64 = below_max.map(|gap| (gap / f64::from(temperature)).exp()).sum();
    LogSumExp { max, log_sum: sum.abs().ln() as f32 }
}
