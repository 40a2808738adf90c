//! A request on the host: its progress and its edits.

use std::mem::MaybeUninit;

use wavepick::{Progress, Sampling, Status};

use crate::draws::or_none;
use crate::enums::wavepick_bool;
use crate::error::{Result, call, free, invalid, wavepick_code};
use crate::pointers::{self, copy_out, create, given, list, read, tokens};
use crate::settings::wavepick_sampling;

/// A request's settings and its text so far.
pub struct wavepick_request(Option<Sampling>);

/// How far a request has come. You set its first three fields, and a call the rest.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_progress {
    pub struct_size: usize,
    /// Unless it is null, gets all the tokens that are held, oldest first. If it is too short, the call
    /// fails and still sets the rest.
    pub history: *mut i32,
    pub history_capacity: usize,
    pub history_count: usize,
    /// How many earlier tokens its slot had no room for.
    pub dropped: usize,
    /// How many tokens follow its prompt.
    pub generated: usize,
    pub seed: u64,
    pub position: u32,
    /// The stop token that ended it, or the last of the stop sequence, or -1.
    pub stopped_at: i32,
    /// The wavepick_status for which it draws no more, or 0.
    pub ended: u32,
    /// Whether it is a fork, and then its stream.
    pub is_fork: wavepick_bool,
    pub fork_stream: u32,
    /// Whether mirostat or adaptive-p has drawn, and then its state.
    pub has_state: wavepick_bool,
    pub state: f32,
    /// It is adaptive-p's, and not mirostat's.
    pub state_is_mean: wavepick_bool,
}

growable!(wavepick_progress: state_is_mean);

pub fn sampling(request: Option<&wavepick_request>) -> Result<&Sampling> {
    given("request", request.and_then(|request| request.0.as_ref()))
}

fn sampling_mut(request: Option<&mut wavepick_request>) -> Result<&mut Sampling> {
    given("request", request.and_then(|request| request.0.as_mut()))
}

/// Requests that are taken out of their handles to lie side by side, until this is dropped.
pub struct Batch<'a> {
    handles: &'a [*mut wavepick_request],
    pub requests: Vec<Sampling>,
}

impl Batch<'_> {
    /// # Safety
    ///
    /// By the header's contract, for as long as the batch lives.
    pub unsafe fn new(first: *const *mut wavepick_request, count: usize) -> Result<Self> {
        // SAFETY: By this function's contract.
        let handles = unsafe { list("requests", first, count) }?;
        let mut batch = Self { handles, requests: Vec::new() };
        for (place, handle) in handles.iter().enumerate() {
            let refusal =
                |what| invalid(&format!("requests[{place}]"), what, "a request of its own");
            // SAFETY: By this function's contract.
            let handle = unsafe { handle.as_mut() }.ok_or_else(|| refusal("null"))?;
            batch.requests.push(handle.0.take().ok_or_else(|| refusal("in the list twice"))?);
        }
        Ok(batch)
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        for (&handle, request) in self.handles.iter().zip(self.requests.drain(..)) {
            // SAFETY: `new` took this request from this handle, which is still live.
            unsafe { (*handle).0 = Some(request) };
        }
    }
}

/// # Safety
///
/// By the header's contract.
pub unsafe fn write_progress(out: *mut wavepick_progress, progress: &Progress) -> Result<()> {
    // SAFETY: By this function's contract.
    let room = unsafe { read("out", out) }?;
    let filled = wavepick_progress {
        history_count: progress.history.len(),
        dropped: progress.dropped,
        generated: progress.generated,
        seed: progress.seed,
        position: progress.position,
        stopped_at: or_none(progress.stopped_at),
        ended: progress.ended.map_or(0, |status| status.bits()),
        is_fork: progress.fork_stream.is_some().into(),
        fork_stream: progress.fork_stream.unwrap_or(0),
        has_state: progress.state.is_some().into(),
        state: progress.state.unwrap_or(0.0),
        state_is_mean: progress.state_is_mean.into(),
        ..room
    };
    // SAFETY: By this function's contract, and its size passed `read`.
    unsafe {
        pointers::write(out, room.struct_size, &filled);
        if !room.history.is_null() {
            copy_out(
                "out->history",
                &progress.history,
                room.history.cast(),
                room.history_capacity,
            )?;
        }
    }
    Ok(())
}

/// Checks the settings, and copies them and their lists.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_request_create(
    settings: *const wavepick_sampling,
    out: Option<&mut MaybeUninit<*mut wavepick_request>>,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let request = || unsafe { read("settings", settings)?.get() };
    call(|| create(out, || Ok(wavepick_request(Some(request()?)))))
}

/// Changes all of it but its position, its history, its count of tokens and a fork's stream. A random
/// seed stays too, unless the settings have a seed, and so does the state of a sampler that stays on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_request_write_settings(
    request: Option<&mut wavepick_request>,
    settings: *const wavepick_sampling,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    let settings = || unsafe { read("settings", settings)?.get() };
    call(|| Ok(sampling_mut(request)?.write_settings(&settings()?)?))
}

/// A copy that goes on by itself, on this stream. Without a seed it takes other noise on any.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_request_fork(
    request: Option<&wavepick_request>,
    stream: u32,
    out: Option<&mut MaybeUninit<*mut wavepick_request>>,
) -> wavepick_code {
    call(|| create(out, || Ok(wavepick_request(Some(sampling(request)?.fork(stream))))))
}

/// Adds tokens that the sampler did not draw. It has then stopped exactly if the last is a stop
/// token, or ends a stop sequence, and follows the prompt.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_request_append(
    request: Option<&mut wavepick_request>,
    tokens: *const i32,
    count: usize,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| Ok(sampling_mut(request)?.append(unsafe { self::tokens("tokens", tokens, count) }?)?))
}

/// Rolls back to the first `length` tokens of the text, which include all of the prompt.
#[unsafe(no_mangle)]
pub extern "C" fn wavepick_request_truncate(
    request: Option<&mut wavepick_request>,
    length: usize,
) -> wavepick_code {
    call(|| Ok(sampling_mut(request)?.truncate(length)?))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_request_progress(
    request: Option<&wavepick_request>,
    out: *mut wavepick_progress,
) -> wavepick_code {
    // SAFETY: By the header's contract.
    call(|| unsafe { write_progress(out, &sampling(request)?.progress()) })
}

/// Goes on from where a slot or another request was, with its own settings. It takes the position as it
/// is given, and stopped_at only if `ended` is WAVEPICK_STATUS_STOPPED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavepick_request_resume(
    request: Option<&mut wavepick_request>,
    progress: *const wavepick_progress,
) -> wavepick_code {
    call(|| {
        let request = sampling_mut(request)?;
        // SAFETY: By the header's contract.
        let from = unsafe { read("progress", progress) }?;
        Sampling::validate_lengths(from.history_count, 0, 0)?;
        let mut progress = Sampling::new().progress();
        // SAFETY: By the header's contract.
        progress.history = unsafe { tokens("history", from.history, from.history_count) }?.to_vec();
        (progress.dropped, progress.generated) = (from.dropped, from.generated);
        progress.position = from.position;
        progress.stopped_at =
            from.stopped_at.try_into().ok().filter(|_| from.ended == Status::STOPPED.bits());
        progress.fork_stream = (from.is_fork != 0).then_some(from.fork_stream);
        progress.state = (from.has_state != 0).then_some(from.state);
        progress.state_is_mean = from.state_is_mean != 0;
        let resumed = request.clone().resume(&progress);
        Ok(resumed.validate().map(|()| *request = resumed)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn wavepick_request_free(request: Option<Box<wavepick_request>>) {
    free(request);
}
