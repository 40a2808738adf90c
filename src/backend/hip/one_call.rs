//! Top-k in one call, for an engine that has a pointer and a stream and keeps nothing.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use super::api::{Device, Platform::Rocm};
use super::rocm::current_device;
use super::{Buffer, Context, PreparedTopK, Stream, TopKBuffers, devices};
use crate::{ElementType, Result, Shape, TopK};

/// The device, the element type, the largest rows and columns, and the options.
type Call = (i32, ElementType, [usize; 2], usize, [bool; 5], Option<u32>);

/// Calls that run one after another, and so can share their scratch: those of a device, a stream
/// and a capture. One stream's handle means another on each thread.
type Sequence = (i32, usize, Option<u64>, Option<ThreadId>);

static PREPARED: Shared<Call, PreparedTopK> = LazyLock::new(Mutex::default);
/// The last is the largest. Queued work or a graph may still use the others.
static SCRATCH: Shared<Sequence, Mutex<Vec<Buffer>>> = LazyLock::new(Mutex::default);

type Shared<Key, Value> = LazyLock<Mutex<HashMap<Key, Arc<Value>>>>;

/// Launches top-k on the thread's current device, with no context.
///
/// It keeps what it prepared for shapes of about this size, and unless you pass scratch, some for each
/// stream and each capture. So it never waits, threads may call it at once, and a graph can be replayed anywhere.
pub fn top_k(
    element: ElementType,
    options: &TopK,
    buffers: TopKBuffers<'_>,
    stream: Stream,
) -> Result<()> {
    buffers.shape.validate()?;
    // Where there is no card, say that.
    let device = current_device().or_else(|error| devices::count(Rocm).and(Err(error)))?;
    let [rows, columns] = [buffers.shape.rows, buffers.shape.columns].map(rounded_up);
    let TopK { k, smallest, index_order, any_order, values, paged, log_sum_exp } = *options;
    let switches = [smallest, index_order, any_order, values, paged];
    let call = (device, element, [rows, columns], k, switches, log_sum_exp.map(f32::to_bits));
    let prepared = cached(&PREPARED, call, || {
        let context = Context::new(device as usize, Stream::DEFAULT)?;
        context.prepare_top_k(element, Shape::new(rows, columns), options)
    })?;
    let needed = prepared.scratch_bytes();
    if needed == 0 || buffers.scratch.is_some() {
        return prepared.bind(&buffers)?.record(stream);
    }
    let thread = stream.is_per_thread().then(|| thread::current().id());
    let sequence = (device, stream.raw().addr(), stream.capture()?, thread);
    let scratch = cached(&SCRATCH, sequence, || Ok(Mutex::default()))?;
    // Held until the last launch, so that no other call's come between.
    let mut scratch = lock(&scratch);
    if scratch.last().is_none_or(|largest| largest.size() < needed) {
        scratch.push(Buffer::allocate(
            Device { platform: Rocm, number: device },
            needed.next_power_of_two(),
        )?);
    }
    prepared.bind(&buffers.scratch(scratch[scratch.len() - 1].slice(..)))?.record(stream)
}

/// Frees what [`top_k`] has kept, which waits for the devices. No graph that captured a call may
/// run again.
pub fn release_top_k() {
    let kept = (std::mem::take(&mut *lock(&PREPARED)), std::mem::take(&mut *lock(&SCRATCH)));
    drop(kept);
}

/// By at most an eighth, so that a length that grows by the step is seldom prepared for.
fn rounded_up(size: usize) -> usize {
    size.next_multiple_of((size.next_power_of_two() / 16).max(1))
}

fn cached<Key: Eq + Hash, Value>(
    all: &Shared<Key, Value>,
    key: Key,
    make: impl FnOnce() -> Result<Value>,
) -> Result<Arc<Value>> {
    if let Some(known) = lock(all).get(&key) {
        return Ok(known.clone());
    }
    let new = make()?;
    Ok(lock(all).entry(key).or_insert(new.into()).clone())
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
