//! Which calls of an automatic picker are worth a copy to its GPU.
//!
//! Most are not: a core reads a row about as fast as the bus carries it. So each kind of call starts
//! on the CPU, and is timed. Once the GPU could have saved as much as a compile costs, it is tried,
//! and it keeps that kind for as long as it is the faster.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
#[cfg(not(web))]
use std::time::Instant;

#[cfg(web)]
use web_time::Instant;

use crate::wait::Task;
use crate::{Result, Sampling, TopK};

/// The least that a call on an H100 was seen to cost, beyond its copy.
const ROUND_TRIP: Duration = Duration::from_micros(110);
/// The fastest that it was seen to copy.
const BYTES_A_NANOSECOND: usize = 8;
const COMPILE: Duration = Duration::from_secs(1);
/// The slow calls in a row that end the GPU's turn. Its first may compile.
const CHANCES: u32 = 3;

/// Calls that cost about the same for each byte, and share their kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    TopK { k_bits: Option<u32>, is_ranked: bool, sums: bool },
    Sample { filters: bool, adjusts: bool, has_extras: bool, reports: bool, verifies: bool },
    Score { transforms: bool },
}

impl Kind {
    pub fn top_k(options: &TopK) -> Self {
        let (is_ranked, sums) = (options.is_ranked(), options.log_sum_exp.is_some());
        Self::TopK { k_bits: options.k.checked_ilog2(), is_ranked, sums }
    }

    pub fn sample(requests: &[Sampling], verifies: bool) -> Self {
        let any = |has: fn(&Sampling) -> bool| requests.iter().any(has);
        Self::Sample {
            filters: any(Sampling::filters_by_probability),
            adjusts: any(Sampling::adjusts),
            has_extras: any(|own| own.is_ranged() || own.has_rules() || own.extras.transforms()),
            reports: any(|request| request.log_probs.is_some()),
            verifies,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Timings {
    /// The least, so that one stall decides nothing.
    on_cpu: Option<Duration>,
    /// The most that the GPU could have saved since its last turn.
    forgone: Duration,
    chances: u32,
}

impl Timings {
    fn note_cpu(&mut self, time: Duration, bytes: usize) {
        let on_cpu = *self.on_cpu.insert(self.on_cpu.map_or(time, |least| least.min(time)));
        let copy = Duration::from_nanos((bytes / BYTES_A_NANOSECOND) as u64);
        self.forgone += on_cpu.saturating_sub(ROUND_TRIP + copy);
        if self.forgone >= COMPILE {
            (self.forgone, self.chances) = (Duration::ZERO, CHANCES);
        }
    }

    fn note_gpu(&mut self, time: Duration) {
        let is_faster = self.on_cpu.is_some_and(|on_cpu| time < on_cpu);
        self.chances = if is_faster { CHANCES } else { self.chances.saturating_sub(1) };
    }
}

/// By a call's kind, and the bits of its size.
#[derive(Debug, Default)]
pub(super) struct Router(Mutex<HashMap<(Kind, Option<u32>), Timings>>);

impl Router {
    /// Runs a call on `bytes` of logits one way or the other.
    pub async fn run<'a, T>(
        &self,
        kind: Kind,
        bytes: usize,
        on_cpu: impl FnOnce() -> Result<T>,
        on_gpu: impl FnOnce() -> Task<'a, T>,
    ) -> Result<T> {
        let key = (kind, bytes.checked_ilog2());
        let (chances, start) = (self.with(key, |timings| timings.chances), Instant::now());
        if chances == 0 {
            let answer = on_cpu()?;
            self.with(key, |timings| timings.note_cpu(start.elapsed(), bytes));
            return Ok(answer);
        }
        let answer = on_gpu().await;
        let time = if answer.is_ok() { start.elapsed() } else { Duration::MAX };
        self.with(key, |timings| timings.note_gpu(time));
        // Calls like it have worked, so one that is too large for the GPU must not begin to fail.
        answer.or_else(|_| on_cpu())
    }

    fn with<T>(&self, key: (Kind, Option<u32>), change: impl FnOnce(&mut Timings) -> T) -> T {
        change(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;
    use crate::wait::block_on;

    const ROW_BYTES: usize = 4 * 151_936;

    /// Which of so many calls go to the GPU, if each takes these microseconds there and on the CPU.
    fn on_gpu(calls: usize, gpu: impl Fn(usize) -> u64, cpu: impl Fn(usize) -> u64) -> Vec<usize> {
        let (mut timings, mut sent) = (Timings::default(), Vec::new());
        for call in 0..calls {
            if timings.chances == 0 {
                timings.note_cpu(Duration::from_micros(cpu(call)), ROW_BYTES);
            } else {
                timings.note_gpu(Duration::from_micros(gpu(sent.len())));
                sent.push(call);
            }
        }
        sent
    }

    #[test]
    fn a_call_that_is_quicker_than_its_copy_stays_on_the_cpu_through_a_stall() {
        let stalls = |call| if call == 5 { 5_000_000 } else { 150 };
        assert_eq!(on_gpu(100_000, |_| 200, stalls), []);
    }

    #[test]
    fn a_slow_call_moves_once_it_has_paid_for_a_compile_and_only_if_that_helps() {
        let compiling = |then| move |call| if call == 0 { 900_000 } else { then };
        assert_eq!(on_gpu(150, compiling(300), |_| 10_200), Vec::from_iter(100..150));
        assert_eq!(on_gpu(150, compiling(20_000), |_| 10_200), [100, 101, 102]);
    }

    #[test]
    fn a_call_that_the_gpu_refuses_gets_the_answer_that_it_had_before() {
        let (router, kind) = (Router::default(), Kind::top_k(&TopK::new(5)));
        router.with((kind, Some(3)), |timings| timings.note_cpu(2 * COMPILE, 8));
        let refuse = || -> Task<_> { Box::pin(async { Err(Error::invalid("k", 5, "less")) }) };
        let accept = || -> Task<_> { Box::pin(async { Ok("gpu") }) };
        assert_eq!(block_on(router.run(kind, 8, || Ok("cpu"), accept)).unwrap(), "gpu");
        for _ in 0..CHANCES {
            assert_eq!(block_on(router.run(kind, 8, || Ok("cpu"), refuse)).unwrap(), "cpu");
        }
        assert_eq!(block_on(router.run(kind, 8, || Ok("cpu"), accept)).unwrap(), "cpu");
    }
}
