//! Every size that trades speed, as a function of the device and the shape. None affects a result.

use super::{Capabilities, Grid, Kernel};
use crate::Shape;

/// The values that one maximum stands for.
pub(crate) const RUN: u32 = 32;
/// Every device allows this workgroup, and streaming gains nothing from a larger one.
pub(crate) const STREAM_THREADS: u32 = 256;
/// Enough workgroups to fill any card several times over.
pub(crate) const MOST_STREAM_GROUPS: u32 = 4096;
/// The most octets that a thread holds: its marks fill one word.
pub(crate) const MAX_OCTETS: u32 = 4;
/// A reduction takes a row up to this long as one tile.
pub(crate) const SHORT_ROW: u32 = 8 * MAX_OCTETS * STREAM_THREADS;
/// One workgroup selects from a row up to this long without run maxima.
pub(crate) const LONGEST_DIRECT_ROW: u32 = 2 * SHORT_ROW;
/// Run maxima pay from this many columns for each of the k winners.
pub(crate) const COLUMNS_PER_WINNER: u32 = 3 * RUN;
/// Without run maxima, a row this long has its cut guessed from a sample, to save reading it twice.
pub(crate) const SHORTEST_SAMPLED_ROW: u32 = 2 * LONGEST_DIRECT_ROW;
/// The sample is large enough to hold about so many of the k winners.
pub(crate) const SAMPLED_WINNERS: u32 = 128;
/// Below this k, that would be over a quarter of the row.
pub(crate) const LEAST_SAMPLED_K: u32 = 4 * SAMPLED_WINNERS;
/// No device's workgroup memory holds the shortlist for a larger k.
const LARGEST_SHORTLIST_K: u32 = 4096;
/// Past this, one workgroup is too slow even for a row's maxima.
pub(crate) const LONGEST_FOR_RUNS: u32 = 1 << 23;
/// A list up to this long is ranked by comparing every pair.
pub(crate) const COUNTING_MAX: u32 = 64;
/// A longer one is ranked within bins of keys, unless one holds more than this.
pub(crate) const CROWDED_BIN: u32 = 64;
/// Then so many of its own entries divide it instead. The smallest workgroup has 32 bins.
pub(crate) const SPLITTERS: u32 = 31;
/// Up to this k, ranking by counting beats a sort, and the sampler gives each token a thread.
pub(crate) const SMALL_K: u32 = 256;
/// The winners that one workgroup sorts in the general top-k.
pub(crate) const SORT_BLOCK: u32 = 1024;
/// The largest workgroup that selects for top-k.
pub(crate) const MOST_TOP_K_THREADS: u32 = 1024;
/// The sampler's workgroups have a thread for each kept token, and for each bin of a survey.
pub(crate) const SAMPLER_THREADS: u32 = SMALL_K;

/// Up to this k, one native wave selects from a row that fits its registers.
pub(crate) const WAVE_K: u32 = 64;
/// The octets of a row that a native shortlist's thread has in flight.
pub(crate) const NATIVE_VALUE_SPAN: u32 = 2;
/// It leaves 8 of a workgroup's 64 KiB for the LDS that a native kernel declares itself.
pub(crate) const LONGEST_NATIVE_LIST: u32 = 7168;

/// The octets that each lane holds, where a wave can take a whole row of top-k.
pub(crate) fn octets_in_wave(shape: &Shape, k: u32, device: &Capabilities) -> Option<u32> {
    let octets = (shape.columns as u32).div_ceil(8 * device.max_lanes).next_power_of_two();
    (device.is_native && octets <= MAX_OCTETS && k.min(shape.columns as u32) <= WAVE_K)
        .then_some(octets)
}

/// How the streaming kernels cut a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    threads: u32,
    octets: u32,
}

impl Tiling {
    pub const LARGEST: Self = Self { threads: STREAM_THREADS, octets: MAX_OCTETS };

    const SMALLEST: Self = Self { threads: STREAM_THREADS, octets: 1 };

    /// Small tiles spread a small input over the device. Large ones keep more loads in flight.
    pub fn spread(shape: &Shape) -> Self {
        let octets = match shape.rows as u64 * shape.columns as u64 {
            ..0x10_0000 => 1,
            0x10_0000..0x40_0000 => 2,
            _ => MAX_OCTETS,
        };
        Self { threads: STREAM_THREADS, octets }
    }

    /// Bias and penalties take a word of workgroup memory for each token of a tile. Larger tiles
    /// read the history less often, but lose more than that in occupancy. On a short row, a large
    /// tile would waste scratch.
    pub fn for_sampler(shape: &Shape, patches: bool) -> Self {
        let is_short = shape.columns as u32 <= LONGEST_DIRECT_ROW;
        if patches || is_short { Self::SMALLEST } else { Self::spread(shape) }
    }

    /// One tile for a short row, so that it takes one dispatch.
    pub fn for_reduction(shape: &Shape, device: &Capabilities) -> Self {
        let octets = (shape.columns as u32).div_ceil(8).next_power_of_two();
        if shape.columns as u32 > SHORT_ROW {
            return Self::spread(shape);
        }
        let threads = octets.clamp(smallest_workgroup(device), STREAM_THREADS);
        Self { threads, octets: octets.div_ceil(threads) }
    }

    pub fn values(self) -> u32 {
        8 * self.octets * self.threads
    }

    pub fn count(self, shape: &Shape) -> u32 {
        (shape.columns as u32).div_ceil(self.values())
    }

    pub fn grid(self) -> Grid {
        Grid::Tiles(self.values())
    }

    pub fn kernel(self, name: &'static str) -> Kernel {
        Kernel::new(name, self.threads).with("OCTETS", self.octets)
    }

    /// A kernel in which one workgroup merges a row's tiles.
    pub fn finisher(self, name: &'static str, shape: &Shape, device: &Capabilities) -> Kernel {
        let threads = self.count(shape).next_power_of_two();
        Kernel::new(name, threads.clamp(smallest_workgroup(device), STREAM_THREADS))
            .with("TILE_VALUES", self.values())
    }
}

/// One whole subgroup, and no fewer than 32 threads, so that a histogram takes five bits.
fn smallest_workgroup(device: &Capabilities) -> u32 {
    device.max_lanes.next_power_of_two().max(32)
}

/// The shape of the workgroup that makes a row's shortlist.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selection {
    pub threads: u32,
    /// The longest list.
    capacity: u32,
    /// The octets of run maxima that a thread has in flight.
    run_span: u32,
    /// The same for the row's values, which take much more code than maxima do.
    value_span: u32,
    /// Whether the whole row stays in registers.
    one_round: bool,
    /// The maxima that a thread keeps to guess a cut from.
    buckets: u32,
    /// Whether it starts from run maxima, which another dispatch writes.
    pub runs: bool,
    /// Whether it may guess from a sample of the row.
    samples: bool,
}

impl Selection {
    /// For top-k, or `None` when k or the row is too large for one workgroup.
    pub fn for_top_k(shape: &Shape, k: u32, device: &Capabilities) -> Option<Self> {
        let columns = shape.columns as u32;
        if columns > LONGEST_FOR_RUNS || k > LARGEST_SHORTLIST_K {
            return None;
        }
        // Runs save nothing once the best k of them are much of the row.
        let runs = columns > LONGEST_DIRECT_ROW && columns / COLUMNS_PER_WINNER >= k;
        // A large batch fills the device anyway, and small workgroups spend less on barriers. In a
        // small one, ranking is worth two threads for each winner, and no fewer than for a counted list.
        let (octets_each, for_ranking) = if shape.rows >= 512 { (MAX_OCTETS, 0) } else { (3, 2) };
        let winners = k.min(columns);
        let for_reading = match device.is_native && shape.rows < 512 {
            true => native_readers(columns, k, runs),
            false => busiest_source(columns, k, runs) / octets_each,
        };
        let threads = for_reading
            .max(winners.div_ceil(2))
            .max(for_ranking * winners.clamp(COUNTING_MAX, SMALL_K))
            .next_power_of_two()
            .clamp(smallest_workgroup(device), largest_workgroup(device));

        // Twice k leaves room for a guessed cut. Runs give more when winners crowd together.
        let needed = (2 * k).min(columns).next_power_of_two().max(threads);
        let wanted = if runs { needed.max(2 * SMALL_K) } else { needed };
        let fits = |capacity: &u32| {
            *capacity <= 8 * threads
                && shortlist_bytes(threads, *capacity) <= device.workgroup_bytes
        };
        let capacity = match device.is_native {
            true => wanted.min(LONGEST_NATIVE_LIST),
            false => [wanted, needed].into_iter().find(fits)?,
        };
        Some(Self::new(threads, capacity, columns, k, runs))
    }

    /// For the sampler's draw, whose rows keep at most `most_kept` tokens.
    pub fn for_sampler(shape: &Shape, most_kept: u32) -> Self {
        let runs = shape.columns as u32 > LONGEST_DIRECT_ROW;
        let selection = Self::in_sampler(shape, most_kept.min(SMALL_K), runs);
        // With no promise, a k that needs a longer span is rare, and its code is slow to compile.
        let value_span = if runs && most_kept > SMALL_K { 1 } else { selection.value_span };
        Self { value_span, ..selection }
    }

    /// For finding where a row's kept prefix ends.
    pub fn for_prefix(shape: &Shape) -> Self {
        let selection = Self::for_sampler(shape, 1);
        Self { run_span: 4, value_span: 2, one_round: false, buckets: 1, ..selection }
    }

    /// For the best tokens that come with log-probabilities. Their sum's pass writes run maxima.
    pub fn for_report(shape: &Shape, most_best: u32) -> Self {
        Self::in_sampler(shape, most_best.max(1), true)
    }

    fn in_sampler(shape: &Shape, k: u32, runs: bool) -> Self {
        Self::new(SAMPLER_THREADS, 2 * SAMPLER_THREADS, shape.columns as u32, k, runs)
    }

    fn new(threads: u32, capacity: u32, columns: u32, k: u32, runs: bool) -> Self {
        let span_for = |octets: u32| octets.div_ceil(threads).next_power_of_two().min(MAX_OCTETS);
        let run_span = span_for(maxima_octets(columns, runs));
        let value_span = span_for(value_octets(columns, k, runs));
        // Winners that share a bucket lower the guessed cut, and each extra run costs 32 values.
        let (first_source, per_winner) =
            if runs { (columns.div_ceil(RUN), 8) } else { (columns, 2) };
        let busy_threads = first_source.div_ceil(8).clamp(1, threads);
        let samples = !runs && columns >= SHORTEST_SAMPLED_ROW && k >= LEAST_SAMPLED_K;
        // A sample has no margin to spare for a sorted row, whose winners would share buckets.
        let buckets = if samples { 8 } else { (per_winner * k).div_ceil(busy_threads) };
        let buckets = buckets.next_power_of_two().min(8);
        let one_round = !runs && columns <= (8 * value_span * threads).min(LONGEST_DIRECT_ROW);
        Self { threads, capacity, run_span, value_span, one_round, buckets, runs, samples }
    }

    pub fn kernel(self, name: &'static str) -> Kernel {
        Kernel::new(name, self.threads)
            .with("BINS", self.threads)
            .with("CAPACITY", self.capacity)
            .with("HELD", self.capacity / self.threads)
            .with("SPAN", self.run_span.max(self.value_span))
            .with("RUN_SPAN", self.run_span)
            .with("VALUE_SPAN", self.value_span)
            .with("ONE_ROUND", self.one_round)
            .with("BUCKETS", self.buckets)
            .with("RUNS", self.runs)
            .with("SAMPLES", self.samples)
    }
}

fn largest_workgroup(device: &Capabilities) -> u32 {
    1 << device.max_threads.min(MOST_TOP_K_THREADS).ilog2()
}

/// The octets of the row that a shortlist expects to read.
fn value_octets(columns: u32, k: u32, runs: bool) -> u32 {
    (if runs { (k + k / 4) * RUN } else { columns }).div_ceil(8)
}

/// Every native wave repeats the search of a histogram, so past a point more rounds are cheaper than
/// more waves.
fn native_readers(columns: u32, k: u32, runs: bool) -> u32 {
    let values = value_octets(columns, k, runs);
    let for_values = (values / NATIVE_VALUE_SPAN).min(STREAM_THREADS).max(values / 5);
    for_values.max(maxima_octets(columns, runs) / MAX_OCTETS)
}

/// The octets of the larger of the two things that a shortlist reads.
fn busiest_source(columns: u32, k: u32, runs: bool) -> u32 {
    value_octets(columns, k, runs).max(maxima_octets(columns, runs))
}

fn maxima_octets(columns: u32, runs: bool) -> u32 {
    if runs { (columns / RUN).div_ceil(8) } else { 0 }
}

/// The two lists, then the bins, the dealt bits, and the cells or emulated lanes.
fn shortlist_bytes(threads: u32, capacity: u32) -> u32 {
    8 * capacity + 14 * threads + 64
}
