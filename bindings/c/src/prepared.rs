//! Preparing an operation on a device, and reading the sampler's results.

use std::mem::MaybeUninit;

use wavepick::dispatch::{
    Gpu, PreparedAttention, PreparedHead, PreparedMarkov, PreparedSampler, PreparedScoring,
    PreparedTopK,
};
use wavepick::vulkan::Vulkan;

use crate::backend::{Backend, Hip, On};
use crate::buffers::wavepick_buffer;
use crate::context::wavepick_context;
use crate::draws::{self, wavepick_draws};
use crate::enums;
use crate::error::{Failure, Result, call, free, invalid, wavepick_code};
use crate::options::*;
use crate::pointers::{create, given, read};

/// An operation that is ready for shapes up to a largest one.
pub struct wavepick_prepared(pub On<Operation<Vulkan>, Operation<Hip>>);

#[allow(clippy::large_enum_variant, reason = "its handle is a box")]
pub enum Operation<G: Gpu> {
    TopK(PreparedTopK<G>),
    /// And whether it verifies.
    Sampler(PreparedSampler<G>, bool),
    Scoring(PreparedScoring<G>),
    Head(PreparedHead<G>),
    Markov(PreparedMarkov<G>),
    Attention(PreparedAttention<G>),
}

pub fn not_from(function: &str) -> Failure {
    invalid("prepared", "another operation", format!("from wavepick_prepare_{function}"))
}

impl<G: Gpu> Operation<G> {
    pub fn sampler(&self) -> Result<&PreparedSampler<G>> {
        if let Self::Sampler(sampler, _) = self { Ok(sampler) } else { Err(not_from("sampler")) }
    }

    pub fn head(&self) -> Result<&PreparedHead<G>> {
        if let Self::Head(head) = self { Ok(head) } else { Err(not_from("head")) }
    }

    fn record_bytes(&self, rows: usize) -> u64 {
        match self {
            Self::TopK(top_k) => top_k.record_bytes(rows),
            Self::Sampler(sampler, _) => sampler.record_bytes(rows),
            _ => 0,
        }
    }

    fn scratch_bytes(&self) -> u64 {
        match self {
            Self::TopK(top_k) => top_k.scratch_bytes(),
            Self::Sampler(sampler, _) => sampler.scratch_bytes(),
            Self::Scoring(scoring) => scoring.scratch_bytes(),
            Self::Head(_) => 0,
            Self::Markov(markov) => markov.scratch_bytes(),
            Self::Attention(attention) => attention.scratch_bytes(),
        }
    }
}

/// The body of a function that prepares.
macro_rules! prepare {
    ($context:ident, $out:ident, $operation:expr) => {
        call(|| {
            create($out, || Ok(wavepick_prepared(map_either!(&given("context", $context)?.0, $context => $operation))))
        })
    };
}

/// Prepares top-k for up to the rows and columns of `largest`, and tunes it for that shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_prepare_top_k(
    context: Option<&wavepick_context>,
    element: u32,
    largest: wavepick_shape,
    options: *const wavepick_top_k_options,
    out: Option<&mut MaybeUninit<*mut wavepick_prepared>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let options = || unsafe { read("options", options) };
    prepare!(context, out, {
        let (element, largest, options) = (enums::element(element)?, largest.into(), options()?);
        Operation::TopK(match options.shard.if_split() {
            None => context.prepare_top_k(element, largest, &options.into()),
            Some(shard) => context.prepare_shard_top_k(element, largest, &options.into(), shard),
        }?)
    })
}

/// Likewise the sampler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_prepare_sampler(
    context: Option<&wavepick_context>,
    element: u32,
    largest: wavepick_shape,
    options: *const wavepick_sampler_options,
    out: Option<&mut MaybeUninit<*mut wavepick_prepared>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let options =
        || unsafe { read("options", options).and_then(|own| Ok((own.get()?, own.verify))) };
    prepare!(context, out, {
        let (element, (options, verify)) = (enums::element(element)?, options()?);
        Operation::Sampler(context.prepare_sampler(element, largest.into(), &options)?, verify != 0)
    })
}

/// The sampler for wavepick_setting_arrays in place of slots, with lists as wide as `widest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_prepare_sampler_for_arrays(
    context: Option<&wavepick_context>,
    element: u32,
    largest: wavepick_shape,
    options: *const wavepick_sampler_options,
    widest: *const wavepick_slot_capacity,
    out: Option<&mut MaybeUninit<*mut wavepick_prepared>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let (options, widest) =
        (|| unsafe { read("options", options)?.get() }, || unsafe { read("widest", widest) });
    prepare!(context, out, {
        let (element, options) = (enums::element(element)?, options()?);
        let sampler =
            context.prepare_sampler_for_arrays(element, largest.into(), &options, widest()?.into());
        Operation::Sampler(sampler?, false)
    })
}

/// Prepares the output head for up to `most_tokens`.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_prepare_head(
    context: Option<&wavepick_context>,
    weights: wavepick_weight_shape,
    most_tokens: usize,
    out: Option<&mut MaybeUninit<*mut wavepick_prepared>>,
) -> wavepick_code {
    prepare!(context, out, Operation::Head(context.prepare_head(weights.get()?, most_tokens)?))
}

/// The same, for other hidden states or other products.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_prepare_head_with(
    context: Option<&wavepick_context>,
    weights: wavepick_weight_shape,
    most_tokens: usize,
    options: *const wavepick_head_options,
    out: Option<&mut MaybeUninit<*mut wavepick_prepared>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let options = || unsafe { read("options", options)?.get() };
    prepare!(context, out, {
        Operation::Head(context.prepare_head_with(weights.get()?, most_tokens, &options()?)?)
    })
}

/// The wavepick_products that a prepared head got.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_prepared_products(
    prepared: Option<&wavepick_prepared>,
    products: Option<&mut MaybeUninit<u32>>,
) -> wavepick_code {
    call(|| {
        let own = on_either!(&given("prepared", prepared)?.0, any => any.head()?.products());
        given("products", products)?.write(enums::number_of(enums::products, own));
        Ok(())
    })
}

/// Prepares Markov drafts of up to `most_steps`. Both matrices have this shape, in Q8_0.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_prepare_markov(
    context: Option<&wavepick_context>,
    element: u32,
    weights: wavepick_weight_shape,
    most_steps: usize,
    out: Option<&mut MaybeUninit<*mut wavepick_prepared>>,
) -> wavepick_code {
    prepare!(context, out, {
        Operation::Markov(context.prepare_markov(
            enums::element(element)?,
            weights.get()?,
            most_steps,
        )?)
    })
}

/// Prepares ring attention for up to each of the sizes of `largest`.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_prepare_attention(
    context: Option<&wavepick_context>,
    largest: wavepick_attention_shape,
    out: Option<&mut MaybeUninit<*mut wavepick_prepared>>,
) -> wavepick_code {
    prepare!(context, out, Operation::Attention(context.prepare_attention(largest.into())?))
}

/// The bytes of scratch that the largest shape needs. It may be 0, and needs no initialising.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_scratch_size(
    prepared: Option<&wavepick_prepared>,
    size: Option<&mut MaybeUninit<u64>>,
) -> wavepick_code {
    call(|| {
        given("size", size)?
            .write(on_either!(&given("prepared", prepared)?.0, any => any.scratch_bytes()));
        Ok(())
    })
}

/// The bytes of a shard's record of so many rows, a multiple of 16. It is 0 without a shard.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_shard_record_size(
    prepared: Option<&wavepick_prepared>,
    rows: usize,
    size: Option<&mut MaybeUninit<u64>>,
) -> wavepick_code {
    call(|| {
        given("size", size)?
            .write(on_either!(&given("prepared", prepared)?.0, any => any.record_bytes(rows)));
        Ok(())
    })
}

/// The bytes of a sampler's results, however many rows are bound.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_results_size(
    prepared: Option<&wavepick_prepared>,
    size: Option<&mut MaybeUninit<u64>>,
) -> wavepick_code {
    call(|| {
        let bytes =
            on_either!(&given("prepared", prepared)?.0, any => any.sampler()?.result_bytes());
        given("size", size)?.write(bytes);
        Ok(())
    })
}

/// The byte of a sampler's results at which a wavepick_result_array starts.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_results_offset(
    prepared: Option<&wavepick_prepared>,
    array: u32,
    offset: Option<&mut MaybeUninit<u64>>,
) -> wavepick_code {
    call(|| {
        let array = enums::array(array)?;
        let range =
            on_either!(&given("prepared", prepared)?.0, any => any.sampler()?.result_range(array));
        let missing = || invalid("array", format!("{array:?}"), "one that the options ask for");
        given("offset", offset)?.write(range.ok_or_else(missing)?.start);
        Ok(())
    })
}

/// # Safety
///
/// By the header's contract.
unsafe fn read_draws<G: Backend>(
    operation: &Operation<G>,
    results: &wavepick_buffer,
    rows: usize,
    out: *mut wavepick_draws,
) -> Result<()> {
    let Operation::Sampler(sampler, verifies) = operation else { return Err(not_from("sampler")) };
    // SAFETY: By this function's contract.
    unsafe {
        let results = G::wrap("results", results)?;
        match verifies {
            true => draws::write(
                out,
                draws::of_sequences(&sampler.read_verified(results.slice(), rows)?),
            ),
            false => draws::write(out, draws::of_rows(&sampler.read_draws(results.slice(), rows)?)),
        }
    }
}

/// Waits for the context's queue or stream, and reads back the first `rows` rows. A sampler that
/// verifies gives each sequence's draws in turn. A VkBuffer needs TRANSFER_SRC usage for this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_results_read(
    prepared: Option<&wavepick_prepared>,
    results: wavepick_buffer,
    rows: usize,
    out: *mut wavepick_draws,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        on_either!(&given("prepared", prepared)?.0, any => read_draws(any, &results, rows, out))
    })
}

/// What was bound from it stays usable.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_prepared_free(prepared: Option<Box<wavepick_prepared>>) {
    free(prepared);
}
