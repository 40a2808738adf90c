//! A request's seed: the one that it was given, or a random one whose noise is never used twice.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
pub(crate) enum Seed {
    Given(u64),
    Random(Mutex<RandomSeed>),
}

#[derive(Debug)]
pub(crate) struct RandomSeed {
    value: u64,
    /// No draw has had its noise at this position or a later one.
    unused_from: u64,
}

impl RandomSeed {
    fn new() -> Self {
        Self { value: random_bits(), unused_from: 0 }
    }
}

/// 53 bits survive any JSON reader.
#[cfg(not(web))]
fn random_bits() -> u64 {
    use std::hash::{BuildHasher, RandomState};
    // A forked process has its parent's keys, but not its id.
    RandomState::new().hash_one(cfg!(unix).then(std::process::id)) >> 11
}

/// The standard library has no source of randomness here.
#[cfg(web)]
fn random_bits() -> u64 {
    (js_sys::Math::random() * (1_u64 << 53) as f64) as u64
}

impl Seed {
    pub fn random() -> Self {
        Self::Random(Mutex::new(RandomSeed::new()))
    }

    pub fn is_random(&self) -> bool {
        matches!(self, Self::Random(_))
    }

    pub fn current(&self) -> u64 {
        match self {
            Self::Given(value) => *value,
            Self::Random(seed) => lock(seed).value,
        }
    }

    /// The seed for draws at `positions`. A random one stays for as long as its text moves on, so
    /// that one number repeats a run, and is replaced where it would give the same noise again.
    pub fn spend(&self, positions: std::ops::Range<u64>) -> u64 {
        let Self::Random(seed) = self else { return self.current() };
        let mut seed = lock(seed);
        if positions.start < seed.unused_from {
            *seed = RandomSeed::new();
        }
        seed.unused_from = positions.end;
        seed.value
    }

    /// Its text is known to end before `position`, so no token came from the noise from there on.
    pub fn release_from(&self, position: u32) {
        if let Self::Random(seed) = self {
            lock(seed).unused_from = position.into();
        }
    }
}

fn lock(seed: &Mutex<RandomSeed>) -> MutexGuard<'_, RandomSeed> {
    seed.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Clone for Seed {
    fn clone(&self) -> Self {
        match self {
            Self::Given(value) => Self::Given(*value),
            Self::Random(_) => Self::random(),
        }
    }
}

/// As settings, all random seeds are the same.
impl PartialEq for Seed {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Given(own), Self::Given(others)) => own == others,
            _ => self.is_random() && other.is_random(),
        }
    }
}
