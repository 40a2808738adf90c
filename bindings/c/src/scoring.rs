//! The log-probabilities and ranks of named tokens, on the host and on a device.

use std::mem::MaybeUninit;

use wavepick::dispatch::ScoreBuffers;
use wavepick::{ElementType, Logits, Scoring};

use crate::backend::Backend;
use crate::bound::wavepick_bound;
use crate::buffers::wavepick_buffer;
use crate::context::wavepick_context;
use crate::enums;
use crate::error::{Result, call, wavepick_code};
use crate::options::wavepick_shape;
use crate::picker::{ON_HOST, wavepick_picker};
use crate::pointers::{create, given, read};
use crate::prepared::{Operation, not_from, wavepick_prepared};

/// How many tokens are scored in each row, and under which softmax. By default it is the logits' own.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_scoring {
    pub struct_size: usize,
    /// Up to 256.
    pub tokens: usize,
    /// In these two, 0 is for 1.
    pub temperature: f32,
    pub logit_scale: f32,
    pub soft_cap: f32,
    /// It says whether the scale or the cap comes first.
    pub order: u32,
}

/// Scoring's buffers. All but the logits and the scratch are rows x tokens.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_score_buffers {
    pub struct_size: usize,
    pub logits: wavepick_buffer,
    pub shape: wavepick_shape,
    /// The int32_t tokens to score.
    pub ids: wavepick_buffer,
    /// Gets floats. An id outside the row has NaN.
    pub log_probs: wavepick_buffer,
    /// Gets int32_t places in the ranking, from 1. An id outside the row has -1.
    pub ranks: wavepick_buffer,
    /// On a device, wavepick_scratch_size() bytes from a multiple of 16.
    pub scratch: wavepick_buffer,
}

growable!(wavepick_scoring: order, wavepick_score_buffers: scratch);

impl wavepick_scoring {
    fn get(self) -> Result<Scoring> {
        let or_one = |factor: f32| if factor == 0.0 { 1.0 } else { factor };
        Ok(Scoring::new(self.tokens)
            .temperature(or_one(self.temperature))
            .logit_scale(or_one(self.logit_scale))
            .soft_cap(self.soft_cap)
            .order(enums::order(self.order)?))
    }
}

/// Scores tokens in host memory, as a prompt's log-probabilities and evaluation need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_picker_score(
    picker: Option<&wavepick_picker>,
    element: u32,
    options: *const wavepick_scoring,
    buffers: *const wavepick_score_buffers,
) -> wavepick_code {
    // SAFETY: By the header's contract. The inputs are done with before an output is written.
    call(|| unsafe {
        let (picker, options) = (&given("picker", picker)?.0, read("options", options)?);
        let wavepick_score_buffers { logits, shape, ids, log_probs, ranks, scratch, .. } =
            read("buffers", buffers)?;
        scratch.refuse("scratch", ON_HOST)?;
        let (ids, count) = (ids.values::<u32>("ids")?, shape.rows.saturating_mul(options.tokens));
        let scores = with_element!(element, T => {
            let logits = Logits::<T>::new(logits.values("logits")?, shape.into());
            picker.score(logits, ids.get(..count).unwrap_or(ids), &options.get()?)?
        });
        ranks.check_room::<u32>("ranks", count)?;
        log_probs.fill("log_probs", &scores.log_probs)?;
        ranks.fill("ranks", &scores.ranks)
    })
}

/// Prepares scoring for up to the rows and columns of `largest`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_prepare_scoring(
    context: Option<&wavepick_context>,
    element: u32,
    largest: wavepick_shape,
    options: *const wavepick_scoring,
    out: Option<&mut MaybeUninit<*mut wavepick_prepared>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let options = || unsafe { read("options", options) }?.get();
    prepare!(context, out, {
        Operation::Scoring(context.prepare_scoring(
            enums::element(element)?,
            largest.into(),
            &options()?,
        )?)
    })
}

/// # Safety
///
/// By the header's contract.
unsafe fn scoring<G: Backend>(
    operation: &Operation<G>,
    given: &wavepick_score_buffers,
) -> Result<G::Bound> {
    let Operation::Scoring(scoring) = operation else { return Err(not_from("scoring")) };
    wrap!(G, given, logits ids log_probs ranks scratch);
    let buffers = ScoreBuffers::new(
        logits.slice(),
        given.shape.into(),
        ids.slice(),
        log_probs.slice(),
        ranks.slice(),
    );
    Ok(scoring.bind(&scratch.add_to(buffers, ScoreBuffers::scratch))?)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_bind_scoring(
    prepared: Option<&wavepick_prepared>,
    buffers: *const wavepick_score_buffers,
    out: Option<&mut MaybeUninit<*mut wavepick_bound>>,
) -> wavepick_code {
    bind!(scoring, prepared, buffers, out)
}
