//! What the sampler gives the host.

use std::ptr;

use wavepick::{Draw, Sampling, Verified};

use crate::enums::wavepick_bool;
use crate::error::Result;
use crate::pointers::{self, check_room, copy_out};

/// One of a row's likeliest tokens.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_candidate {
    pub token: i32,
    pub logit: f32,
    pub log_prob: f32,
}

/// What the sampler gave for one row.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_draw {
    /// Or -1, with a status that says why.
    pub token: i32,
    /// Flags of wavepick_status.
    pub status: u32,
    /// How many tokens passed the filters, or -1 from a sampler that does not count them.
    pub kept: i32,
    /// NaN unless it was asked for.
    pub log_prob: f32,
    /// In verification, how many drafts its sequence accepted. A sequence has one draw more.
    pub accepted: u32,
    pub best_count: u32,
    /// The likeliest tokens, best first, in the `best` of its wavepick_draws.
    pub best: *const wavepick_candidate,
}

/// Your room for a call's draws. One for each row is always enough.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct wavepick_draws {
    pub struct_size: usize,
    pub draws: *mut wavepick_draw,
    pub capacity: usize,
    /// For all the best tokens that the requests ask for.
    pub best: *mut wavepick_candidate,
    pub best_capacity: usize,
    /// The call sets it to the draws that it wrote.
    pub count: usize,
    /// Unless it is null, gets a float for each draw: the state of its mirostat or adaptive-p, or NaN.
    pub states: *mut f32,
    /// Unless it is null, gets an int32_t for each draw: the number of the draft's token that it
    /// accepted, or -1. So each sequence has its path, and then -1.
    pub path: *mut i32,
}

growable!(wavepick_draws: count);

/// A draw, its sequence's count of accepted drafts, and the one of those that it accepted.
type Step<'a> = (&'a Draw, usize, Option<u32>);

pub fn of_rows(draws: &[Draw]) -> impl Iterator<Item = Step<'_>> + Clone {
    draws.iter().map(|draw| (draw, 0, None))
}

pub fn of_sequences(sequences: &[Verified]) -> impl Iterator<Item = Step<'_>> + Clone {
    sequences.iter().flat_map(|own| {
        let steps = own.draws.iter().enumerate();
        steps.map(|(step, draw)| (draw, own.accepted, own.path.get(step).copied()))
    })
}

/// Writes draws. If they do not fit, it writes nothing.
///
/// # Safety
///
/// By the header's contract.
pub unsafe fn write<'a>(
    out: *mut wavepick_draws,
    draws: impl Iterator<Item = Step<'a>> + Clone,
) -> Result<()> {
    // SAFETY: By this function's contract.
    let room = unsafe { pointers::read("out", out) }?;
    let (count, best) =
        (draws.clone().count(), draws.clone().map(|(draw, ..)| draw.best.len()).sum());
    check_room("out->draws", room.draws, room.capacity, count)?;
    check_room("out->best", room.best, room.best_capacity, best)?;
    if !room.states.is_null() {
        let states = Vec::from_iter(draws.clone().map(|(draw, ..)| draw.state.unwrap_or(f32::NAN)));
        // SAFETY: By this function's contract.
        unsafe { copy_out("out->states", &states, room.states, room.capacity) }?;
    }
    if !room.path.is_null() {
        let path = Vec::from_iter(draws.clone().map(|(.., node)| or_none(node)));
        // SAFETY: By this function's contract.
        unsafe { copy_out("out->path", &path, room.path, room.capacity) }?;
    }
    let mut used = 0;
    for (place, (draw, accepted, _)) in draws.enumerate() {
        let best = draw.best.iter().map(|own| wavepick_candidate {
            token: own.token as i32,
            logit: own.logit,
            log_prob: own.log_prob,
        });
        let (best, first) = (Vec::from_iter(best), room.best.wrapping_add(used));
        let draw = wavepick_draw {
            token: or_none(draw.token),
            status: draw.status.bits(),
            kept: or_none(draw.kept),
            log_prob: draw.log_prob.unwrap_or(f32::NAN),
            accepted: accepted as u32,
            best_count: best.len() as u32,
            best: if best.is_empty() { ptr::null() } else { first },
        };
        // SAFETY: Both lists have room for all.
        unsafe {
            copy_out("out->best", &best, first, best.len())?;
            room.draws.add(place).write(draw);
        }
        used += best.len();
    }
    // SAFETY: Its size passed `read`.
    unsafe { pointers::write(out, room.struct_size, &wavepick_draws { count, ..room }) };
    Ok(())
}

/// Writes a draw for each request, and with `advance` adds it.
///
/// # Safety
///
/// By the header's contract.
pub unsafe fn give_rows(
    out: *mut wavepick_draws,
    draws: &[Draw],
    requests: &mut [Sampling],
    advance: wavepick_bool,
) -> Result<()> {
    // SAFETY: By this function's contract.
    unsafe { write(out, of_rows(draws)) }?;
    let advanced = requests.iter_mut().zip(draws).filter(|_| advance != 0);
    advanced.for_each(|(request, draw)| request.advance(draw));
    Ok(())
}

/// The same for a sequence of draws.
///
/// # Safety
///
/// By the header's contract.
pub unsafe fn give_sequences(
    out: *mut wavepick_draws,
    sequences: &[Verified],
    requests: &mut [Sampling],
    advance: wavepick_bool,
) -> Result<()> {
    // SAFETY: By this function's contract.
    unsafe { write(out, of_sequences(sequences)) }?;
    for (request, sequence) in requests.iter_mut().zip(sequences).filter(|_| advance != 0) {
        sequence.draws.iter().for_each(|draw| request.advance(draw));
    }
    Ok(())
}

pub fn or_none(value: Option<u32>) -> i32 {
    value.map_or(-1, u32::cast_signed)
}
