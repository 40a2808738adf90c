//! Times a workload, after checking its answer: by a GPU's own clock, or the host's.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use wavepick::wgpu31::ContextOptions;
use wavepick::{Backend, DeviceInfo, DeviceKind};

use super::floats::Inputs;
use super::sweeps::time_points;
use super::{Kind, Sweep, Workload, on_wgpu};

const BATCH: Duration = Duration::from_millis(2);
pub(super) const BUSY_FOR: Duration = Duration::from_secs(1);
// These two bound the size of a command buffer or a graph.
const MOST_CALLS_A_BATCH: u64 = 200;
pub(super) const MOST_BATCHES: usize = 1000;
/// Twice the largest cache of a card, which is the MI300's. A software driver's is far smaller.
const FLUSH_BYTES: usize = 512 << 20;
const SOFTWARE_FLUSH_BYTES: usize = 4 << 20;

/// So many turns of a loaded job, back to back. A job is a call, perhaps after a flush of the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Batch {
    pub job: usize,
    pub turns: u64,
}

impl Batch {
    /// As many turns as fill a batch, for a job that took so long once.
    pub fn filled(job: usize, once: Duration) -> Self {
        Self { job, turns: how_many(BATCH, once, 1, MOST_CALLS_A_BATCH as usize) as u64 }
    }
}

/// Runs batches, all at once, and returns each one's time.
pub(super) type Batches<'a> = Box<dyn Fn(&[Batch]) -> Result<Vec<Duration>> + 'a>;

/// One call, which gives the words of its answer.
pub(super) type Call<'a> = Box<dyn Fn() -> wavepick::Result<Vec<u32>> + 'a>;

pub(super) trait OnDevice {
    fn load(&self, workload: &Workload) -> Result<Batches<'_>>;
    fn load_sweep(&self, sweep: &Sweep, flush_bytes: usize) -> Result<Batches<'_>>;
    /// How long preparing took, and a call that records, submits and reads the answer back.
    fn load_for_host(&self, workload: &Workload) -> Result<(Duration, Call<'_>)>;
}

/// A device that workloads can be timed on.
pub struct Bench {
    gpu: Option<Box<dyn OnDevice>>,
    flush_bytes: usize,
}

/// A workload that gave the reference's answer, with its input resident on the device.
pub struct Timer<'a>(Runner<'a>);

enum Runner<'a> {
    Host(Call<'a>),
    Gpu(Batches<'a>),
}

impl Bench {
    /// Opens a device with all that it offers. On wgpu it must have timestamp queries.
    pub fn new(device: &DeviceInfo) -> wavepick::Result<Self> {
        let gpu: Option<Box<dyn OnDevice>> = match device.backend {
            Backend::Wgpu => Some(Box::new(on_wgpu::open(device, &ContextOptions::new())?)),
            #[cfg(feature = "hip")]
            Backend::Hip | Backend::Cuda => {
                // SAFETY: A bench stays on one thread.
                Some(Box::new(unsafe { wavepick::probe::hip::open(device) }?))
            }
            #[cfg(feature = "vulkan")]
            Backend::Vulkan => Some(Box::new(wavepick::probe::vulkan::open(device, true)?)),
            _ => None,
        };
        Ok(Self::on(device, gpu))
    }

    /// One of wgpu's devices, with the kernels of the APIs other than Vulkan.
    pub fn portable(device: &DeviceInfo) -> wavepick::Result<Self> {
        let context = on_wgpu::open(device, &ContextOptions::new().portable())?;
        Ok(Self::on(device, Some(Box::new(context))))
    }

    fn on(device: &DeviceInfo, gpu: Option<Box<dyn OnDevice>>) -> Self {
        let is_software = device.kind == DeviceKind::Software;
        Self { gpu, flush_bytes: if is_software { SOFTWARE_FLUSH_BYTES } else { FLUSH_BYTES } }
    }

    /// Makes the input, and runs the workload once to check it against the reference.
    pub fn load<'a>(&'a self, workload: &'a Workload) -> Result<Timer<'a>> {
        Ok(Timer(match &self.gpu {
            Some(gpu) => Runner::Gpu(gpu.load(workload)?),
            None => Runner::Host(match &workload.kind {
                Kind::Selection(selection) => {
                    let logits = selection.logits();
                    Box::new(move || selection.on_cpu(black_box(&logits)))
                }
                Kind::Floats(task) => Inputs::new(*task, workload.shape).on_cpu(workload.shape)?,
                Kind::Shard(_) => bail!("only a GPU's shards are timed"),
            }),
        }))
    }

    /// The median time of each of a sweep's points, after their answers are checked.
    pub fn sweep(&self, sweep: &Sweep) -> Result<Vec<Duration>> {
        let flushed: Vec<_> = sweep.points.iter().map(|point| point.is_flushed).collect();
        time_points(&self.gpu()?.load_sweep(sweep, self.flush_bytes)?, &flushed)
    }

    /// The median time from recording a call to its answer on the host, by the host's clock.
    pub fn round_trip(&self, workload: &Workload) -> Result<Duration> {
        let call = Timer(Runner::Host(self.gpu()?.load_for_host(workload)?.1));
        let (start, mut times) = (Instant::now(), Vec::new());
        while times.len() < 3 || start.elapsed() < BUSY_FOR {
            times.push(call.time(1)?);
        }
        Ok(median(times.split_off(times.len() * 2 / 3)))
    }

    /// The time that preparing takes. It is cold only on a new bench, whose driver keeps no cache.
    pub fn preparing(&self, workload: &Workload) -> Result<Duration> {
        Ok(self.gpu()?.load_for_host(workload)?.0)
    }

    fn gpu(&self) -> Result<&dyn OnDevice> {
        self.gpu.as_deref().context("only a GPU can be timed so")
    }
}

/// Runs batches in as few submits as stay under amdgpu's watchdog of 2 s, by each one's likely time.
pub(super) fn in_safe_submits(
    run: &Batches,
    mut batches: &[Batch],
    likely: impl Fn(&Batch) -> Duration,
) -> Result<Vec<Duration>> {
    const LONGEST_SUBMIT: Duration = Duration::from_millis(1500);
    let mut times = Vec::new();
    while !batches.is_empty() {
        let mut spent = Duration::ZERO;
        let fits = |batch: &&Batch| {
            spent += likely(batch);
            spent <= LONGEST_SUBMIT
        };
        let (own, later) = batches.split_at(batches.iter().take_while(fits).count().max(1));
        times.append(&mut run(own)?);
        batches = later;
    }
    Ok(times)
}

pub(super) fn how_many(budget: Duration, each: Duration, least: usize, most: usize) -> usize {
    (budget.div_duration_f64(each) as usize).clamp(least, most)
}

pub(super) fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

impl Timer<'_> {
    /// The time of back-to-back calls. They share one output and scratch, so they cannot overlap.
    pub fn time(&self, calls: u64) -> Result<Duration> {
        match &self.0 {
            Runner::Host(call) => {
                let start = Instant::now();
                for _ in 0..calls {
                    black_box(call()?);
                }
                Ok(start.elapsed())
            }
            Runner::Gpu(time_batches) => {
                let batches = calls.div_ceil(MOST_CALLS_A_BATCH).max(1);
                let batch = |place| Batch { job: 0, turns: (calls + place) / batches };
                let batches: Vec<_> = (0..batches).map(batch).collect();
                let submits = batches.chunks(MOST_BATCHES).map(time_batches);
                submits.map(|times| Ok(times?.iter().sum::<Duration>())).sum()
            }
        }
    }

    /// The median time of a call.
    ///
    /// A GPU slows its clock whenever it waits for the host. So it gets up to a second of batches
    /// in one submit, and the first two thirds are warm-up. The CPU times 3 to 21 single calls.
    pub fn median(&self) -> Result<Duration> {
        let once = self.time(1)?.max(Duration::from_micros(1));
        let (times, calls) = match &self.0 {
            Runner::Host(..) => {
                let runs = 0..how_many(BUSY_FOR, once, 3, 21);
                (runs.map(|_| self.time(1)).collect::<Result<_>>()?, 1)
            }
            Runner::Gpu(time_batches) => {
                let batch = Batch::filled(0, once);
                let each = self.time(batch.turns)?.max(once);
                let batches = how_many(BUSY_FOR, each, 6, MOST_BATCHES);
                let mut times = in_safe_submits(time_batches, &vec![batch; batches], |_| each)?;
                (times.split_off(batches * 2 / 3), batch.turns)
            }
        };
        Ok(median(times) / calls as u32)
    }
}
