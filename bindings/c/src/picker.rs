//! The operations on host memory.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::LazyLock;

use wavepick::{
    AttentionInputs, AttentionShape, DeviceInfo, Draft, Element, ElementType, Logits, Picker,
    Ranked,
};

use crate::arrays::wavepick_setting_arrays;
use crate::buffers::{
    wavepick_attention_buffers, wavepick_buffer, wavepick_sampler_buffers, wavepick_top_k_buffers,
};
use crate::drafts::wavepick_draft;
use crate::draws::{self, wavepick_draws};
use crate::enums::{self, wavepick_bool};
use crate::error::{Result, call, free, holds, invalid, wavepick_code};
use crate::options::wavepick_top_k_options;
use crate::pointers::{create, given, list, read};
use crate::request::{Batch, wavepick_request};
use crate::settings::{sequences, wavepick_tokens};

pub const ON_HOST: &str = "only a device takes it";

/// A device that runs the operations on host memory.
pub struct wavepick_picker(pub Picker, CString);

static DEVICES: LazyLock<Vec<(CString, DeviceInfo)>> = LazyLock::new(|| {
    wavepick::devices().into_iter().map(|device| (name(&device), device)).collect()
});

fn name(device: &DeviceInfo) -> CString {
    CString::new(format!("{} ({})", device.name, device.backend)).unwrap_or_default()
}

impl From<Picker> for wavepick_picker {
    fn from(picker: Picker) -> Self {
        let name = name(picker.device());
        Self(picker, name)
    }
}

/// Evaluates an expression with `T` as the Rust type of a `wavepick_element`.
macro_rules! with_element {
    ($element:expr, $T:ident => $body:expr) => {
        match enums::element($element)? {
            ElementType::F16 => {
                type $T = wavepick::f16;
                $body
            }
            ElementType::Bf16 => {
                type $T = wavepick::bf16;
                $body
            }
            _ => {
                type $T = f32;
                $body
            }
        }
    };
}

/// Opens a wavepick_backend's best device. It never takes another backend's.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_picker_open(
    backend: u32,
    out: Option<&mut MaybeUninit<*mut wavepick_picker>>,
) -> wavepick_code {
    let open =
        || Ok(enums::backend(backend)?.map_or_else(|| Ok(Picker::auto()), Picker::open)?.into());
    call(|| create(out, open))
}

/// The name and backend of each device, best first, and null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_device_name(number: usize) -> *const c_char {
    let mut name = ptr::null();
    call(|| {
        name = DEVICES.get(number).map_or(name, |(name, _)| name.as_ptr());
        Ok(())
    });
    name
}

/// Opens the device of that number.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_picker_open_device(
    number: usize,
    out: Option<&mut MaybeUninit<*mut wavepick_picker>>,
) -> wavepick_code {
    let missing = || invalid("number", number, format!("below the count of {}", DEVICES.len()));
    call(|| create(out, || Ok(Picker::on(&DEVICES.get(number).ok_or_else(missing)?.1)?.into())))
}

/// The name and backend of the device that it opened, or null for no picker.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_picker_device_name(picker: Option<&wavepick_picker>) -> *const c_char {
    picker.map_or(ptr::null(), |picker| picker.1.as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavepick_picker_free(picker: Option<Box<wavepick_picker>>) {
    free(picker);
}

/// Checks the outputs, before any work is done.
pub fn check_ranked<T>(
    options: &wavepick_top_k_options,
    buffers: &wavepick_top_k_buffers,
) -> Result<()> {
    let wavepick_top_k_buffers { indices, values, log_sum_exp, shape, .. } = buffers;
    let (entries, unasked) =
        (shape.rows.saturating_mul(options.k), "the options do not ask for it");
    match buffers.i64_indices {
        0 => indices.check_room::<u32>("indices", entries)?,
        _ => indices.check_room::<i64>("indices", entries)?,
    }
    match options.values {
        0 => values.refuse("values", unasked)?,
        _ => values.check_room::<T>("values", entries)?,
    }
    match options.log_sum_exp_temperature {
        0.0 => log_sum_exp.refuse("log_sum_exp", unasked)?,
        _ => log_sum_exp.check_room::<wavepick::LogSumExp>("log_sum_exp", shape.rows)?,
    }
    Ok(())
}

/// # Safety
///
/// By the header's contract, for `'a`.
pub unsafe fn to_rank<'a, T: Element>(buffers: &wavepick_top_k_buffers) -> Result<Logits<'a, T>> {
    buffers.scratch.refuse("scratch", ON_HOST)?;
    buffers.status.refuse("status", ON_HOST)?;
    // SAFETY: By this function's contract.
    unsafe {
        let mut logits = Logits::<T>::new(buffers.logits.values("logits")?, buffers.shape.into());
        let (wavepick_top_k_buffers { starts, lengths, ends, .. }, (rows_each, compression)) =
            (buffers, buffers.sequences()?);
        if starts.is_passed() {
            logits = match buffers.i64_starts {
                0 => logits.starts(starts.values("starts")?),
                _ => logits.starts_i64(starts.values("starts")?),
            };
        }
        logits = match (lengths.is_passed(), ends.is_passed(), buffers.i64_lengths) {
            (true, _, 0) => {
                logits.sequence_lengths(lengths.values("lengths")?, rows_each, compression)
            }
            (true, ..) => {
                logits.sequence_lengths_i64(lengths.values("lengths")?, rows_each, compression)
            }
            (_, true, 0) => logits.ends(ends.values("ends")?),
            (_, true, _) => logits.ends_i64(ends.values("ends")?),
            _ => logits,
        };
        let lists =
            [buffers.page_table.values("page_table")?, buffers.table_map.values("table_map")?];
        Ok(buffers.page_table(lists).into_iter().fold(logits, Logits::page_table))
    }
}

/// # Safety
///
/// By the header's contract. The inputs are done with.
pub unsafe fn write_ranked<T: Element>(
    buffers: &wavepick_top_k_buffers,
    ranked: Ranked<T>,
) -> Result<()> {
    let wavepick_top_k_buffers { indices, values, log_sum_exp, .. } = buffers;
    // SAFETY: By this function's contract.
    unsafe {
        match buffers.i64_indices {
            0 => indices.fill("indices", &ranked.indices)?,
            _ => indices.fill(
                "indices",
                &Vec::from_iter(ranked.indices.iter().map(|&index| i64::from(index as i32))),
            )?,
        }
        values.fill("values", &ranked.values)?;
        log_sum_exp.fill("log_sum_exp", &ranked.log_sum_exp)
    }
}

/// The best entries of each row. `element` is a wavepick_element, here and elsewhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_picker_top_k(
    picker: Option<&wavepick_picker>,
    element: u32,
    options: *const wavepick_top_k_options,
    buffers: *const wavepick_top_k_buffers,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        let (picker, options) = (&given("picker", picker)?.0, read("options", options)?);
        let buffers = read("buffers", buffers)?;
        if options.shard.if_split().is_some() {
            return Err(invalid("shard", "set", "left out, or passed to wavepick_shard_top_k"));
        }
        refuse_steps(buffers.record, buffers.gathered)?;
        with_element!(element, T => {
            check_ranked::<T>(&options, &buffers)?;
            write_ranked(&buffers, picker.top_k(to_rank::<T>(&buffers)?, &options.into())?)
        })
    })
}

fn refuse_steps(record: wavepick_buffer, gathered: wavepick_buffer) -> Result<()> {
    let reason = "a picker has the whole vocabulary";
    record.refuse("record", reason).and(gathered.refuse("gathered", reason))
}

/// # Safety
///
/// By the header's contract, for `'a`.
unsafe fn whole_rows<'a, T: Element>(
    buffers: *const wavepick_sampler_buffers,
) -> Result<Logits<'a, T>> {
    // SAFETY: By this function's contract.
    unsafe {
        let buffers = read("buffers", buffers)?;
        refuse_steps(buffers.record, buffers.gathered)?;
        to_sample(&buffers)
    }
}

/// # Safety
///
/// By the header's contract, for `'a`.
pub unsafe fn to_sample<'a, T: Element>(
    buffers: &wavepick_sampler_buffers,
) -> Result<Logits<'a, T>> {
    // SAFETY: By this function's contract.
    unsafe {
        for (name, buffer) in [
            ("results", buffers.results),
            ("scratch", buffers.scratch),
            ("slot_map", buffers.slot_map),
            ("drafts", buffers.drafts),
            ("parents", buffers.parents),
            ("draft_probs", buffers.draft_probs),
        ] {
            buffer.refuse(name, ON_HOST)?;
        }
        let mut logits = Logits::new(buffers.logits.values("logits")?, buffers.shape.into());
        if buffers.has_masks() {
            logits = logits.masks(buffers.masks.values("masks")?, buffers.mask_shape.into());
        }
        if buffers.has_row_map()? {
            let (map, rows) = (buffers.row_map.values("row_map")?, buffers.batch_rows);
            holds("row_map", map.len(), rows, "entries")?;
            logits = logits.row_map(&map[..rows]);
        }
        if buffers.has_token_map() {
            logits = logits.token_map(buffers.token_map.values("token_map")?, buffers.vocabulary);
        }
        logits = buffers
            .unconditional
            .optional("unconditional")?
            .into_iter()
            .fold(logits, Logits::unconditional);
        Ok(buffers.mask_map.optional("mask_map")?.into_iter().fold(logits, Logits::mask_map))
    }
}

/// Draws a token from each row, with a request for each. With `advance`, it adds the token to its
/// request, which is a step of decoding.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_picker_sample(
    picker: Option<&wavepick_picker>,
    element: u32,
    buffers: *const wavepick_sampler_buffers,
    requests: *const *mut wavepick_request,
    request_count: usize,
    advance: wavepick_bool,
    out: *mut wavepick_draws,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        let (picker, mut batch) =
            (&given("picker", picker)?.0, Batch::new(requests, request_count)?);
        let draws =
            with_element!(element, T => picker.sample(whole_rows::<T>(buffers)?, &batch.requests)?);
        draws::give_rows(out, &draws, &mut batch.requests, advance)
    })
}

/// Draws a token from each row, with requests that lie in arrays on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_picker_sample_arrays(
    picker: Option<&wavepick_picker>,
    element: u32,
    buffers: *const wavepick_sampler_buffers,
    arrays: *const wavepick_setting_arrays,
    out: *mut wavepick_draws,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        let (picker, arrays) = (&given("picker", picker)?.0, read("arrays", arrays)?);
        let arrays = arrays.with(arrays.open(|name, buffer| buffer.values::<u8>(name))?)?;
        let own = read("buffers", buffers)?;
        let requests =
            arrays.requests(if own.has_row_map()? { own.batch_rows } else { own.shape.rows })?;
        let draws =
            with_element!(element, T => picker.sample(whole_rows::<T>(buffers)?, &requests)?);
        draws::write(out, draws::of_rows(&draws))
    })
}

/// # Safety
///
/// By the header's contract.
unsafe fn verify(
    picker: &Picker,
    element: u32,
    buffers: *const wavepick_sampler_buffers,
    mut batch: Batch,
    drafts: &[Draft],
    advance: wavepick_bool,
    out: *mut wavepick_draws,
) -> Result<()> {
    let requests = &mut batch.requests;
    // SAFETY: By this function's contract.
    unsafe {
        let verified = with_element!(element, T => picker.verify_drafts(whole_rows::<T>(buffers)?, requests, drafts)?);
        draws::give_sequences(out, &verified, requests, advance)
    }
}

/// Verifies a draft for each request. The logits hold each one's rows in turn: one for each token of
/// its draft, and one more. It writes each sequence's draws in turn, and with `advance` adds them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_picker_verify(
    picker: Option<&wavepick_picker>,
    element: u32,
    buffers: *const wavepick_sampler_buffers,
    requests: *const *mut wavepick_request,
    drafts: *const wavepick_tokens,
    request_count: usize,
    advance: wavepick_bool,
    out: *mut wavepick_draws,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        let (picker, batch) = (&given("picker", picker)?.0, Batch::new(requests, request_count)?);
        let chains = sequences("drafts", drafts, request_count)?.into_iter().map(Draft::new);
        verify(picker, element, buffers, batch, &Vec::from_iter(chains), advance, out)
    })
}

/// The same, for drafts that may be trees or have probabilities.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_picker_verify_drafts(
    picker: Option<&wavepick_picker>,
    element: u32,
    buffers: *const wavepick_sampler_buffers,
    requests: *const *mut wavepick_request,
    drafts: *const wavepick_draft,
    request_count: usize,
    advance: wavepick_bool,
    out: *mut wavepick_draws,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe {
        let (picker, batch) = (&given("picker", picker)?.0, Batch::new(requests, request_count)?);
        let drafts = list("drafts", drafts, request_count)?.iter().map(|draft| draft.get());
        verify(picker, element, buffers, batch, &drafts.collect::<Result<Vec<_>>>()?, advance, out)
    })
}

/// Non-causal attention of each query to ring_count rows of the ring, from ring_start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_picker_attention(
    picker: Option<&wavepick_picker>,
    buffers: *const wavepick_attention_buffers,
) -> wavepick_code {
    // SAFETY: By the header's contract. The inputs are done with before the output is written.
    call(|| unsafe {
        let (picker, buffers) = (&given("picker", picker)?.0, read("buffers", buffers)?);
        let wavepick_attention_buffers { queries, kv, sinks, status, scratch, ring_buffer, .. } =
            buffers;
        for (name, buffer) in
            [("status", status), ("scratch", scratch), ("ring_buffer", ring_buffer)]
        {
            buffer.refuse(name, ON_HOST)?;
        }
        let shape = AttentionShape::from(buffers.shape);
        let inputs = AttentionInputs::new(
            shape,
            queries.values("queries")?,
            kv.values("kv")?,
            sinks.values("sinks")?,
        );
        let inputs = inputs.ring(buffers.ring_start as usize, buffers.ring_count as usize);
        buffers.output.fill("output", &picker.attention(&inputs)?)
    })
}
