//! The output head and the Markov draft on host memory, with weights that a picker holds.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use wavepick::{ElementType, Logits};

use crate::buffers::wavepick_buffer;
use crate::enums;
use crate::error::{call, free, wavepick_code};
use crate::options::{wavepick_head_options, wavepick_shape, wavepick_weight_shape};
use crate::picker::wavepick_picker;
use crate::pointers::{copy_out, create, given, list, read};
use crate::request::{sampling, wavepick_request};

/// An output head whose weights a picker holds.
pub struct wavepick_head(wavepick::Head);

/// A Markov draft whose matrices a picker holds.
pub struct wavepick_markov(wavepick::Markov);

/// Copies an output head's weights, as they lie in a GGUF file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_head_load(
    picker: Option<&wavepick_picker>,
    shape: wavepick_weight_shape,
    weights: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut wavepick_head>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let weights = || unsafe { list("weights", weights.cast(), size) };
    call(|| {
        create(out, || {
            Ok(wavepick_head(given("picker", picker)?.0.load_head(shape.get()?, weights()?)?))
        })
    })
}

/// The same, with other products.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_head_load_with(
    picker: Option<&wavepick_picker>,
    shape: wavepick_weight_shape,
    weights: *const c_void,
    size: usize,
    options: *const wavepick_head_options,
    out: Option<&mut MaybeUninit<*mut wavepick_head>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let load = || unsafe {
        let (picker, options) = (&given("picker", picker)?.0, read("options", options)?.get()?);
        let weights = list("weights", weights.cast(), size)?;
        Ok(wavepick_head(picker.load_head_with(shape.get()?, weights, &options)?))
    };
    call(|| create(out, load))
}

/// The wavepick_products that it got.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_head_products(
    head: Option<&wavepick_head>,
    products: Option<&mut MaybeUninit<u32>>,
) -> wavepick_code {
    call(|| {
        let own = given("head", head)?.0.products();
        given("products", products)?.write(enums::number_of(enums::products, own));
        Ok(())
    })
}

/// A row of logits for each hidden state. Both sizes count floats.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_head_logits(
    head: Option<&wavepick_head>,
    hidden: *const f32,
    hidden_count: usize,
    logits: *mut f32,
    capacity: usize,
) -> wavepick_code {
    let element = enums::wavepick_element::WAVEPICK_F32 as u32;
    // SAFETY: By the header's contract.
    unsafe {
        wavepick_head_logits_from(head, element, hidden.cast(), hidden_count, logits, capacity)
    }
}

/// The same from hidden states of a wavepick_element, which hidden_count counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_head_logits_from(
    head: Option<&wavepick_head>,
    element: u32,
    hidden: *const c_void,
    hidden_count: usize,
    logits: *mut f32,
    capacity: usize,
) -> wavepick_code {
    // SAFETY: By the header's contract. The input is done with before the output is written.
    call(|| unsafe {
        let head = &given("head", head)?.0;
        let found = with_element!(element, T => {
            head.logits_from::<T>(list("hidden", hidden.cast(), hidden_count)?)?
        });
        copy_out("logits", &found, logits, capacity)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn wavepick_head_free(head: Option<Box<wavepick_head>>) {
    free(head);
}

/// Copies a Markov draft's two matrices, each of `size` bytes in Q8_0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_markov_load(
    picker: Option<&wavepick_picker>,
    shape: wavepick_weight_shape,
    embeddings: *const c_void,
    weights: *const c_void,
    size: usize,
    out: Option<&mut MaybeUninit<*mut wavepick_markov>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let bytes = |name, first: *const c_void| unsafe { list(name, first.cast(), size) };
    let load = || {
        let (embeddings, weights) = (bytes("embeddings", embeddings)?, bytes("weights", weights)?);
        Ok(wavepick_markov(given("picker", picker)?.0.load_markov(
            shape.get()?,
            embeddings,
            weights,
        )?))
    };
    call(|| create(out, load))
}

/// Drafts a token for each row of the logits, going on from `first_token`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_markov_draft(
    markov: Option<&wavepick_markov>,
    element: u32,
    logits: wavepick_buffer,
    shape: wavepick_shape,
    first_token: i32,
    tokens: *mut i32,
    capacity: usize,
) -> wavepick_code {
    // SAFETY: By the header's contract. The input is done with before the output is written.
    call(|| unsafe {
        let (markov, first_token) = (&given("markov", markov)?.0, first_token as u32);
        let draft = with_element!(element, T => {
            markov.draft(Logits::<T>::new(logits.values("logits")?, shape.into()), first_token)?
        });
        copy_out("tokens", &draft, tokens.cast(), capacity)
    })
}

/// The same at a request's temperature, with the noise of its next draws. Far more are then accepted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_markov_draft_with_noise_of(
    markov: Option<&wavepick_markov>,
    element: u32,
    logits: wavepick_buffer,
    shape: wavepick_shape,
    first_token: i32,
    request: Option<&wavepick_request>,
    tokens: *mut i32,
    capacity: usize,
) -> wavepick_code {
    // SAFETY: By the header's contract. The input is done with before the output is written.
    call(|| unsafe {
        let (markov, request) = (&given("markov", markov)?.0, sampling(request)?);
        let draft = with_element!(element, T => {
            let logits = Logits::<T>::new(logits.values("logits")?, shape.into());
            markov.draft_with_noise_of(logits, first_token as u32, request)?
        });
        copy_out("tokens", &draft, tokens.cast(), capacity)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn wavepick_markov_free(markov: Option<Box<wavepick_markov>>) {
    free(markov);
}
