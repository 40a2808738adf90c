//! One call on a GPU: the card's context, what was prepared on it, and the call's memory.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use pyo3::prelude::*;
use wavepick::hip::{Buffer, Context, Stream};

use crate::error::{Result, wrong_value};
use crate::kind::Kind;
use crate::output::Output;
use crate::tensor::{Place, Tensor, Type};

pub struct Cache<Key, Value>(LazyLock<Mutex<HashMap<Key, Arc<Value>>>>);

impl<Key: Eq + Hash, Value: Send> Cache<Key, Value> {
    /// Past this it starts again, as preparing a kernel that is loaded takes microseconds.
    const MOST: usize = 4096;

    pub const fn new() -> Self {
        Self(LazyLock::new(Mutex::default))
    }

    pub fn get(
        &self,
        py: Python,
        key: Key,
        make: impl FnOnce() -> wavepick::Result<Value> + Send,
    ) -> Result<Arc<Value>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(&key) {
            return Ok(known.clone());
        }
        let (new, mut all) = (Arc::new(py.detach(make)?), lock());
        if all.len() >= Self::MOST {
            all.clear();
        }
        Ok(all.entry(key).or_insert(new).clone())
    }
}

pub struct Card<'a, 'py> {
    kind: &'a Kind<'a, 'py>,
    place: Place,
    pub context: Context,
    pub stream: Stream,
    /// What the call has allocated. Torch reuses it only for later work on this stream.
    held: Vec<Output<'py>>,
}

impl<'a, 'py> Card<'a, 'py> {
    /// `None` for the host.
    pub fn open(kind: &'a Kind<'a, 'py>, place: Place) -> Result<Option<Self>> {
        static CONTEXTS: Cache<Place, Context> = Cache::new();
        let (open, number): (fn(_, _) -> _, _) = match place {
            Place::Host => return Ok(None),
            Place::Rocm(number) => (Context::new, number),
            Place::Cuda(number) => (Context::on_cuda, number),
        };
        let context = CONTEXTS.get(kind.0.py(), place, || open(number, Stream::DEFAULT))?;
        let stream = kind.stream()?;
        Ok(Some(Self { kind, place, context: context.on_stream(stream), stream, held: Vec::new() }))
    }

    /// For a call that only a card can take.
    pub fn on(kind: &'a Kind<'a, 'py>, place: Place) -> Result<Self> {
        Self::open(kind, place)?.ok_or_else(|| wrong_value("device", place, "a card"))
    }

    /// An argument's memory. One on the host is copied, in stream order.
    pub fn input(&mut self, tensor: &Tensor) -> Result<Buffer> {
        if tensor.place != Place::Host {
            return self.buffer(tensor);
        }
        let copy = self.hold(self.kind.empty(&[tensor.byte_count().div_ceil(4)], Type::I32)?);
        self.context.write(copy.slice(..), tensor.values::<u8>()?)?;
        Ok(copy)
    }

    pub fn buffer(&self, tensor: &Tensor) -> Result<Buffer> {
        tensor.require_on(self.place)?;
        // SAFETY: The tensor is on this card and has these bytes. Its library frees them in stream order.
        Ok(unsafe { Buffer::from_raw(tensor.first.cast(), tensor.byte_count() as u64) })
    }

    pub fn scratch(&mut self, bytes: u64) -> Result<Buffer> {
        if bytes == 0 {
            // SAFETY: It has no bytes.
            return Ok(unsafe { Buffer::from_raw(std::ptr::null_mut(), 0) });
        }
        Ok(self.hold(self.kind.scratch(bytes as usize)?))
    }

    fn hold(&mut self, memory: Output<'py>) -> Buffer {
        let buffer = memory.buffer();
        self.held.push(memory);
        buffer
    }
}
