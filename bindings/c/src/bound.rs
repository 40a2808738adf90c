//! Binding the caller's buffers, and recording.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use wavepick::dispatch::{AttentionBuffers, HeadBuffers, MarkovBuffers, SamplerBuffers, Slots};
use wavepick::vulkan;

use crate::arrays::wavepick_setting_arrays;
use crate::backend::{Backend, On, Wrapped, with_top_k_buffers};
use crate::buffers::*;
use crate::context::handle;
use crate::enums::wavepick_bool;
use crate::error::{Result, call, free, invalid, wavepick_code};
use crate::pointers::{create, given, list, read};
use crate::prepared::{Operation, not_from, wavepick_prepared};
use crate::slots::wavepick_slots;

#[cfg(feature = "hip")]
pub type HipBound = wavepick::hip::Bound;
#[cfg(not(feature = "hip"))]
pub type HipBound = vulkan::Bound;

/// An operation with its buffers and shape, ready to record any number of times. Buffers and slots
/// are read when the work runs.
pub struct wavepick_bound(pub On<vulkan::Bound, HipBound>);

enum Requests<'a, G: Backend> {
    Slots(&'a Slots<G>),
    Arrays(&'a wavepick_setting_arrays),
}

// The contract of each of these is the header's.

unsafe fn top_k<G: Backend>(
    operation: &Operation<G>,
    given: &wavepick_top_k_buffers,
) -> Result<G::Bound> {
    let Operation::TopK(top_k) = operation else { return Err(not_from("top_k")) };
    // SAFETY: By this function's contract.
    unsafe { with_top_k_buffers::<G, _>(given, |buffers| top_k.bind(&buffers)) }
}

unsafe fn sampler<G: Backend>(
    operation: &Operation<G>,
    requests: Requests<G>,
    given: &wavepick_sampler_buffers,
) -> Result<G::Bound> {
    wrap!(G, given, logits results scratch masks mask_map slot_map drafts unconditional);
    wrap!(G, given, row_map token_map parents draft_probs record gathered);
    let (logits, shape, results) = (logits.slice(), given.shape.into(), results.slice());
    let mut buffers = match requests {
        Requests::Slots(slots) => SamplerBuffers::new(logits, shape, slots, results),
        Requests::Arrays(_) => SamplerBuffers::without_slots(logits, shape, results),
    };
    if given.has_masks() {
        buffers = buffers.masks(masks.slice(), given.mask_shape.into());
    }
    if given.has_row_map()? {
        buffers = buffers.row_map(row_map.slice(), given.batch_rows);
    }
    if given.has_token_map() {
        buffers = buffers.token_map(token_map.slice(), given.vocabulary);
    }
    buffers = match given.record.is_passed() {
        true => gathered
            .add_to(buffers.offer(record.slice()), |own, all| own.weigh(record.slice(), all)),
        false => gathered.add_to(buffers, SamplerBuffers::merge),
    };
    buffers = parents.add_to(buffers, SamplerBuffers::parents);
    buffers = draft_probs.add_to(buffers, SamplerBuffers::draft_probs);
    buffers = scratch.add_to(buffers, SamplerBuffers::scratch);
    buffers = mask_map.add_to(buffers, SamplerBuffers::mask_map);
    buffers = unconditional.add_to(buffers, SamplerBuffers::unconditional);
    buffers = slot_map.add_to(buffers, SamplerBuffers::slot_map);
    let (sampler, buffers) = (operation.sampler()?, drafts.add_to(buffers, SamplerBuffers::drafts));
    let Requests::Arrays(arrays) = requests else { return Ok(sampler.bind(&buffers)?) };
    // SAFETY: By this function's contract.
    unsafe {
        let lists = arrays.open(|name, buffer| G::wrap(name, buffer))?;
        Ok(sampler.bind_arrays(&buffers, &arrays.with(lists.iter().map(Wrapped::slice))?)?)
    }
}

unsafe fn head<G: Backend>(
    operation: &Operation<G>,
    given: &wavepick_head_buffers,
) -> Result<G::Bound> {
    let head = operation.head()?;
    wrap!(G, given, hidden output);
    // SAFETY: By this function's contract.
    let weights: Vec<_> = unsafe {
        let ranges = list("weights", given.weights, given.weight_count)?.iter();
        ranges.map(|range| G::wrap("weights", range)).collect::<Result<_>>()?
    };
    let weights = weights.iter().map(Wrapped::slice);
    Ok(head.bind(&HeadBuffers::new(weights, hidden.slice(), output.slice(), given.shape.into()))?)
}

unsafe fn markov<G: Backend>(
    operation: &Operation<G>,
    given: &wavepick_markov_buffers,
) -> Result<G::Bound> {
    // SAFETY: By this function's contract.
    unsafe { markov_with(operation, given, None) }
}

unsafe fn markov_with<G: Backend>(
    operation: &Operation<G>,
    given: &wavepick_markov_buffers,
    noise: Option<(&Slots<G>, usize)>,
) -> Result<G::Bound> {
    let Operation::Markov(markov) = operation else { return Err(not_from("markov")) };
    wrap!(G, given, embeddings weights logits tokens status scratch first_token_buffer);
    let [embeddings, weights, logits, tokens, status, scratch] =
        [&embeddings, &weights, &logits, &tokens, &status, &scratch].map(Wrapped::slice);
    let shape = given.shape.into();
    macro_rules! with {
        ($first_token:expr) => {
            &MarkovBuffers {
                embeddings,
                weights,
                logits,
                shape,
                first_token: $first_token,
                tokens,
                status,
                scratch,
            }
        };
    }
    let (buffer, value) = (first_token_buffer.slice(), given.first_token as u32);
    Ok(match (given.first_token_buffer.is_passed(), noise) {
        (true, None) => markov.bind(with!(buffer)),
        (false, None) => markov.bind_by_value(with!(value)),
        (true, Some((slots, slot))) => markov.bind_with_noise_of(with!(buffer), slots, slot),
        (false, Some((slots, slot))) => {
            markov.bind_by_value_with_noise_of(with!(value), slots, slot)
        }
    }?)
}

unsafe fn attention<G: Backend>(
    operation: &Operation<G>,
    given: &wavepick_attention_buffers,
) -> Result<G::Bound> {
    let Operation::Attention(attention) = operation else { return Err(not_from("attention")) };
    wrap!(G, given, queries kv sinks output status scratch ring_buffer);
    let [queries, kv, sinks, output, status, scratch] =
        [&queries, &kv, &sinks, &output, &status, &scratch].map(Wrapped::slice);
    let shape = given.shape.into();
    macro_rules! with {
        ($ring:expr) => {
            &AttentionBuffers { shape, queries, kv, sinks, ring: $ring, output, status, scratch }
        };
    }
    Ok(match given.ring_buffer.is_passed() {
        true => attention.bind(with!(ring_buffer.slice())),
        false => attention.bind_by_value(with!([given.ring_start, given.ring_count])),
    }?)
}

/// The body of a function that binds with one of those.
macro_rules! bind {
    ($bind:ident, $prepared:ident, $buffers:ident, $out:ident) => {{
        // SAFETY: By the header's contract.
        let bind = || unsafe {
            let (prepared, buffers) = (&given("prepared", $prepared)?.0, read("buffers", $buffers)?);
            Ok(wavepick_bound(map_either!(prepared, any => $bind(any, &buffers)?)))
        };
        call(|| create($out, bind))
    }};
}

/// Checks the buffers against their shape, and binds them. A VkBuffer needs STORAGE_BUFFER usage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_bind_top_k(
    prepared: Option<&wavepick_prepared>,
    buffers: *const wavepick_top_k_buffers,
    out: Option<&mut MaybeUninit<*mut wavepick_bound>>,
) -> wavepick_code {
    bind!(top_k, prepared, buffers, out)
}

/// Row r uses slot r, unless there is a slot map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_bind_sampler(
    prepared: Option<&wavepick_prepared>,
    slots: Option<&wavepick_slots>,
    buffers: *const wavepick_sampler_buffers,
    out: Option<&mut MaybeUninit<*mut wavepick_bound>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let bind = || unsafe {
        let buffers = &read("buffers", buffers)?;
        Ok(wavepick_bound(match (&given("prepared", prepared)?.0, &given("slots", slots)?.0) {
            (On::Vulkan(any), On::Vulkan(slots)) => {
                On::Vulkan(sampler(any, Requests::Slots(slots), buffers)?)
            }
            (On::Hip(any), On::Hip(slots)) => {
                On::Hip(sampler(any, Requests::Slots(slots), buffers)?)
            }
            _ => return Err(invalid("slots", "on another backend", "on the sampler's")),
        }))
    };
    call(|| create(out, bind))
}

/// The same with no slots, for a sampler from wavepick_prepare_sampler_for_arrays().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_bind_sampler_to_arrays(
    prepared: Option<&wavepick_prepared>,
    arrays: *const wavepick_setting_arrays,
    buffers: *const wavepick_sampler_buffers,
    out: Option<&mut MaybeUninit<*mut wavepick_bound>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let bind = || unsafe {
        let (prepared, buffers) = (&given("prepared", prepared)?.0, read("buffers", buffers)?);
        let arrays = read("arrays", arrays)?;
        Ok(wavepick_bound(
            map_either!(prepared, any => sampler(any, Requests::Arrays(&arrays), &buffers)?),
        ))
    };
    call(|| create(out, bind))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_bind_head(
    prepared: Option<&wavepick_prepared>,
    buffers: *const wavepick_head_buffers,
    out: Option<&mut MaybeUninit<*mut wavepick_bound>>,
) -> wavepick_code {
    bind!(head, prepared, buffers, out)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_bind_markov(
    prepared: Option<&wavepick_prepared>,
    buffers: *const wavepick_markov_buffers,
    out: Option<&mut MaybeUninit<*mut wavepick_bound>>,
) -> wavepick_code {
    bind!(markov, prepared, buffers, out)
}

/// The same at a slot's temperature, with the noise of its next draws. The slot is left as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_bind_markov_with_noise_of(
    prepared: Option<&wavepick_prepared>,
    buffers: *const wavepick_markov_buffers,
    slots: Option<&wavepick_slots>,
    slot: usize,
    out: Option<&mut MaybeUninit<*mut wavepick_bound>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let bind = || unsafe {
        let buffers = &read("buffers", buffers)?;
        Ok(wavepick_bound(match (&given("prepared", prepared)?.0, &given("slots", slots)?.0) {
            (On::Vulkan(any), On::Vulkan(slots)) => {
                On::Vulkan(markov_with(any, buffers, Some((slots, slot)))?)
            }
            (On::Hip(any), On::Hip(slots)) => {
                On::Hip(markov_with(any, buffers, Some((slots, slot)))?)
            }
            _ => return Err(invalid("slots", "on another backend", "on the draft's")),
        }))
    };
    call(|| create(out, bind))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_bind_attention(
    prepared: Option<&wavepick_prepared>,
    buffers: *const wavepick_attention_buffers,
    out: Option<&mut MaybeUninit<*mut wavepick_bound>>,
) -> wavepick_code {
    bind!(attention, prepared, buffers, out)
}

/// Records into your open VkCommandBuffer, outside a render pass. Keep `bound` until that has run,
/// and let no other queue use its buffers or slots meanwhile.
/// It replaces the compute pipeline and descriptor set 0, and disturbs other sets and push constants.
///
/// It is recorded between two barriers, which order it against all else and the host. With
/// `own_barriers` yours do that, for COMPUTE_SHADER with SHADER_READ and SHADER_WRITE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_record_vulkan(
    bound: Option<&wavepick_bound>,
    commands: *mut c_void,
    own_barriers: wavepick_bool,
) -> wavepick_code {
    call(|| {
        let On::Vulkan(bound) = &given("bound", bound)?.0 else {
            return Err(invalid("bound", "on HIP", "on Vulkan"));
        };
        let commands = handle("commands", commands)?;
        // SAFETY: By the header's contract.
        unsafe {
            if own_barriers != 0 {
                bound.record_without_barriers(commands)
            } else {
                bound.record(commands)
            }
        }
        Ok(())
    })
}

/// Launches on a hipStream_t of the context's card, which may be capturing. `bound` can be freed at
/// once, but its slots live until the work has run. Work that shares buffers or slots must not be
/// enqueued from two threads at once, and you order it between streams.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_record_hip(
    bound: Option<&wavepick_bound>,
    stream: *mut c_void,
) -> wavepick_code {
    call(|| match &given("bound", bound)?.0 {
        // SAFETY: By the header's contract.
        On::Hip(bound) => unsafe { crate::hip::record(bound, stream) },
        On::Vulkan(_) => Err(invalid("bound", "on Vulkan", "on HIP")),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn wavepick_bound_free(bound: Option<Box<wavepick_bound>>) {
    free(bound);
}
