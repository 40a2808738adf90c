//! The best k of a row are among the best k of each shard.

use super::gathered::{by_shard, disagreement, tokens_of};
use crate::cpu::ranking::Entry;
use crate::cpu::top_k::{joined, top_k};
use crate::error::{reserve, zeros};
use crate::ops::record::*;
use crate::ops::shard::validate_tiling;
use crate::{Element, LogSumExp, Logits, NONE, Ranked, Result, Shard, TopK};

/// The logits are without their padding.
pub(crate) fn offer<T: Element>(
    shard: &Shard,
    logits: &Logits<T>,
    options: &TopK,
) -> Result<Vec<u32>> {
    let layout = TopKLayout::new(shard, T::TYPE, logits.shape.rows, options);
    let own = top_k(logits, &TopKLayout::options(shard, options))?;
    let mut record = zeros::<u32>("record", layout.words as usize)?;
    let tokens = shard.tokens(logits.shape.columns);
    let header = [layout.agreed, 0, tokens.start as u32, tokens.len() as u32];
    for (start, bytes) in [
        (0, bytemuck::cast_slice::<_, u8>(&header)),
        (TOP_K_HEADER as u64, bytemuck::cast_slice(&own.indices)),
        (layout.values, bytemuck::cast_slice(&own.values)),
        (layout.log_sum_exp.min(layout.words), bytemuck::cast_slice(&own.log_sum_exp)),
    ] {
        bytemuck::cast_slice_mut(&mut record[start as usize..])[..bytes.len()]
            .copy_from_slice(bytes);
    }
    Ok(record)
}

pub(crate) fn merge<T: Element>(
    shard: &Shard,
    rows: usize,
    options: &TopK,
    gathered: &[u32],
) -> Result<Ranked<T>> {
    let layout = TopKLayout::new(shard, T::TYPE, rows, options);
    let records = by_shard(gathered, shard.shards, layout.words)?;
    if let Some(other) = records.iter().position(|own| own[SENT_SETTINGS] != layout.agreed) {
        return Err(disagreement(other, "the rows, the type, the options or the vocabulary"));
    }
    validate_tiling(&Vec::from_iter(records.iter().map(|own| tokens_of(own))), shard.vocabulary)?;

    let mut ranked = Ranked::<T>::with_room(rows, options)?;
    ranked.values = reserve("values", if options.values { rows * options.k } else { 0 })?;
    let spare = (NONE, T::from_word(T::TYPE.worst_bits(options.smallest)));
    let mut offers = reserve("selecting", shard.shards * layout.k)?;
    for row in 0..rows {
        for own in &records {
            let values: &[T] = bytemuck::cast_slice(&own[layout.values as usize..]);
            let entries = own[TOP_K_HEADER..].iter().zip(values).skip(row * layout.k);
            let entries = entries.take(layout.k.min(own[SENT_TOKENS] as usize));
            offers.extend(
                entries.map(|(index, &value)| (index.wrapping_add(own[SENT_FIRST]), value)),
            );
        }
        offers.sort_unstable_by_key(|&(token, value)| Entry::new(value, token, options.smallest));
        for (token, value) in offers.drain(..).chain(std::iter::repeat(spare)).take(options.k) {
            ranked.indices.push(token);
            ranked.values.extend(options.values.then_some(value));
        }
        let part = |own: &&[u32]| -> LogSumExp {
            bytemuck::cast_slice(&own[layout.log_sum_exp as usize + 2 * row..][..2])[0]
        };
        ranked
            .log_sum_exp
            .extend(options.log_sum_exp.map(|at| joined(records.iter().map(part), at)));
    }
    Ok(ranked)
}
