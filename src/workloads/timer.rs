//! Times a workload, after checking its answer: by a GPU's own clock, or the host's.

use std::hint::black_box;
use std::time::{Duration, Instant};

use super::floats::Inputs;
use super::{Kind, Workload, on_wgpu};
use crate::{Backend, DeviceInfo, Result};

const BATCH: Duration = Duration::from_millis(2);
const BUSY_FOR: Duration = Duration::from_secs(1);
// These two bound the size of a command buffer or a graph.
const MOST_CALLS_A_BATCH: u64 = 200;
const MOST_BATCHES: usize = 1000;

/// Runs a batch of so many calls for each size, all at once, and returns each batch's time.
pub(super) type Batches<'a> = Box<dyn Fn(&[u64]) -> Result<Vec<Duration>> + 'a>;

/// One call on the CPU, which gives the words of its answer.
pub(super) type Call<'a> = Box<dyn Fn() -> Result<Vec<u32>> + 'a>;

pub(super) trait Gpu {
    fn load(&self, workload: &Workload) -> Result<Batches<'_>>;
}

/// A device that workloads can be timed on.
pub struct Bench(Option<Box<dyn Gpu>>);

/// A workload that gave the reference's answer, with its input resident on the device.
pub struct Timer<'a>(Subject<'a>);

enum Subject<'a> {
    Cpu(Call<'a>),
    Gpu(Batches<'a>),
}

impl Bench {
    /// Opens a device with all that it offers. On wgpu it must have timestamp queries.
    pub fn new(device: &DeviceInfo) -> Result<Self> {
        Ok(Self(match device.backend {
            Backend::Wgpu => Some(Box::new(on_wgpu::open(device)?)),
            #[cfg(feature = "hip")]
            Backend::Hip => Some(Box::new(crate::hip::Context::open(device)?)),
            _ => None,
        }))
    }

    /// Makes the input, and runs the workload once to check it against the reference.
    pub fn load<'a>(&'a self, workload: &'a Workload) -> Result<Timer<'a>> {
        Ok(Timer(match &self.0 {
            Some(gpu) => Subject::Gpu(gpu.load(workload)?),
            None => Subject::Cpu(match &workload.kind {
                Kind::Selection(selection) => {
                    let logits = selection.logits();
                    Box::new(move || selection.on_cpu(black_box(&logits)))
                }
                Kind::Floats(task) => Inputs::new(*task, workload.shape).on_cpu(workload.shape)?,
            }),
        }))
    }
}

impl Timer<'_> {
    /// The time of back-to-back calls. They share one output and scratch, so they cannot overlap.
    pub fn time(&self, calls: u64) -> Result<Duration> {
        match &self.0 {
            Subject::Cpu(call) => {
                let start = Instant::now();
                for _ in 0..calls {
                    black_box(call()?);
                }
                Ok(start.elapsed())
            }
            Subject::Gpu(time_batches) => {
                let batches = calls.div_ceil(MOST_CALLS_A_BATCH).max(1);
                let sizes: Vec<_> = (0..batches).map(|batch| (calls + batch) / batches).collect();
                let submits = sizes.chunks(MOST_BATCHES).map(time_batches);
                submits.map(|times| Ok(times?.iter().sum::<Duration>())).sum()
            }
        }
    }

    /// The median time of a call.
    ///
    /// A GPU slows its clock whenever it waits for the host. So it gets up to a second of batches
    /// in one submit, and the first two thirds are warm-up. The CPU times 3 to 21 single calls.
    pub fn median(&self) -> Result<Duration> {
        let how_many = |budget: Duration, each: Duration, least: f64, most: f64| {
            budget.div_duration_f64(each).clamp(least, most) as usize
        };
        let once = self.time(1)?.max(Duration::from_micros(1));
        let (mut times, calls) = match &self.0 {
            Subject::Cpu(..) => {
                let runs = 0..how_many(BUSY_FOR, once, 3.0, 21.0);
                (runs.map(|_| self.time(1)).collect::<Result<_>>()?, 1)
            }
            Subject::Gpu(time_batches) => {
                let calls = how_many(BATCH, once, 1.0, MOST_CALLS_A_BATCH as f64) as u64;
                let batch = self.time(calls)?.max(once);
                let batches = how_many(BUSY_FOR, batch, 6.0, MOST_BATCHES as f64);
                let mut times = time_batches(&vec![calls; batches])?;
                (times.split_off(batches * 2 / 3), calls)
            }
        };
        times.sort_unstable();
        Ok(times[times.len() / 2] / calls as u32)
    }
}
