//! The steps of a split vocabulary on host memory.

use std::mem::MaybeUninit;

use wavepick::{Element, ElementType, Exchange};

use crate::buffers::{wavepick_buffer, wavepick_sampler_buffers, wavepick_top_k_buffers};
use crate::drafts::wavepick_draft;
use crate::draws::{self, wavepick_draws};
use crate::enums::{self, wavepick_bool};
use crate::error::{Result, call, wavepick_code};
use crate::options::{wavepick_shard, wavepick_top_k_options};
use crate::picker::{check_ranked, to_rank, to_sample, write_ranked};
use crate::pointers::{given, list, read};
use crate::request::{Batch, sampling, wavepick_request};

/// The least wavepick_exchange that serves a request, with or without a count of its kept tokens. A batch takes
/// the greatest of these, and rejection sampling takes WAVEPICK_EXCHANGE_LOGITS.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_least_exchange(
    request: Option<&wavepick_request>,
    vocabulary: usize,
    count_kept: wavepick_bool,
    exchange: Option<&mut MaybeUninit<u32>>,
) -> wavepick_code {
    call(|| {
        let least = Exchange::least_for(sampling(request)?, vocabulary, count_kept != 0);
        given("exchange", exchange)?.write(enums::number_of(enums::exchange, least));
        Ok(())
    })
}

/// # Safety
///
/// By the header's contract. The inputs are done with.
unsafe fn write_record(
    words: &[u32],
    record: wavepick_buffer,
    size: Option<&mut MaybeUninit<u64>>,
) -> Result<()> {
    if let Some(size) = size {
        size.write(size_of_val(words) as u64);
        if !record.is_passed() {
            return Ok(());
        }
    }
    // SAFETY: By this function's contract.
    unsafe { record.fill("record", words) }
}

/// # Safety
///
/// By the header's contract.
unsafe fn top_k<T: Element>(
    options: wavepick_top_k_options,
    buffers: &wavepick_top_k_buffers,
    size: Option<&mut MaybeUninit<u64>>,
) -> Result<()> {
    let shard = options.shard.get();
    // SAFETY: By this function's contract.
    unsafe {
        let logits = to_rank::<T>(buffers)?;
        if !buffers.merges()? {
            return write_record(
                &shard.offer_top_k(logits, &options.into())?,
                buffers.record,
                size,
            );
        }
        check_ranked::<T>(&options, buffers)?;
        let gathered = buffers.gathered.values("gathered")?;
        write_ranked(
            buffers,
            shard.merge_top_k::<T>(buffers.shape.rows, &options.into(), gathered)?,
        )
    }
}

/// One step of top-k for the options' shard, on the CPU. The buffers' record and gathered choose it, and gathered
/// is exactly as long as all the records.
///
/// An offer sets `record_size`, unless that is null. With no record it does no more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_shard_top_k(
    element: u32,
    options: *const wavepick_top_k_options,
    buffers: *const wavepick_top_k_buffers,
    record_size: Option<&mut MaybeUninit<u64>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        let (options, buffers) = (read("options", options)?, read("buffers", buffers)?);
        with_element!(element, T => top_k::<T>(options, &buffers, record_size))
    })
}

/// Likewise one step of sampling, or with a draft for each request, of verifying. `drafts` may be null. Only a
/// merge uses `advance` and `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_shard_sample(
    shard: wavepick_shard,
    element: u32,
    buffers: *const wavepick_sampler_buffers,
    requests: *const *mut wavepick_request,
    drafts: *const wavepick_draft,
    request_count: usize,
    advance: wavepick_bool,
    record_size: Option<&mut MaybeUninit<u64>>,
    out: *mut wavepick_draws,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        let (exchange, shard) = (enums::exchange(shard.exchange)?, shard.get());
        let (buffers, mut batch) =
            (read("buffers", buffers)?, Batch::new(requests, request_count)?);
        let (requests, verifies) = (&mut batch.requests, !drafts.is_null());
        let drafts = list("drafts", drafts, if verifies { request_count } else { 0 })?;
        let drafts = drafts.iter().map(|draft| draft.get()).collect::<Result<Vec<_>>>()?;
        let gathered = buffers.gathered.optional("gathered")?;
        let record = with_element!(element, T => {
            let logits = to_sample::<T>(&buffers)?;
            let steps = match verifies {
                true => shard.verifying(logits, &*requests, &drafts, exchange),
                false => shard.sampling(logits, &*requests, exchange),
            }?;
            match gathered {
                None => steps.offer()?,
                Some(all) if buffers.record.is_passed() => steps.weigh(all)?,
                Some(all) if verifies => {
                    return draws::give_sequences(out, &steps.merge_drafts(all)?, requests, advance);
                }
                Some(all) => return draws::give_rows(out, &steps.merge(all)?, requests, advance),
            }
        });
        write_record(&record, buffers.record, record_size)
    })
}
