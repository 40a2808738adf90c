//! How a workgroup, a quad or a native wave is sized to select from a row.

use super::tuning::{
    COLUMNS_PER_WINNER, COUNTING_MAX, LARGE_BATCH, LARGEST_SHORTLIST_K, LEAST_SAMPLED_K,
    LONGEST_DIRECT_ROW, LONGEST_FOR_RUNS, LONGEST_NATIVE_LIST, LONGEST_QUAD_ROW, MAX_OCTETS,
    MOST_BUCKETS, MOST_TOP_K_THREADS, NATIVE_VALUE_SPAN, OVERLAID_VALUE_SPAN, PREFIX_SPANS, QUAD_K,
    QUAD_ROWS_PER_WINNER, RUN, SAMPLER_THREADS, SHORTEST_SAMPLED_ROW, SMALL_BATCH_OCTETS, SMALL_K,
    STREAM_THREADS, WAVE_K,
};
use super::{Capabilities, Kernel};
use crate::{Shape, TopK};

/// The octets that each thread watches, where four can take a whole row of top-k. Their rounds give
/// the winners by rank.
pub(crate) fn octets_in_quad(shape: &Shape, options: &TopK) -> Option<u32> {
    let most_k = if options.index_order { 1 } else { QUAD_K };
    let fits = shape.columns <= LONGEST_QUAD_ROW && (1..=most_k).contains(&options.k);
    let octets = (shape.columns as u32).div_ceil(RUN).next_power_of_two().max(MAX_OCTETS);
    (fits && shape.rows >= QUAD_ROWS_PER_WINNER * options.k.max(2)).then_some(octets)
}

/// The octets that each lane holds, where a wave can take a whole row of top-k.
pub(crate) fn octets_in_wave(shape: &Shape, k: u32, device: &Capabilities) -> Option<u32> {
    let octets = (shape.columns as u32).div_ceil(8 * device.max_lanes).next_power_of_two();
    (device.is_native && octets <= MAX_OCTETS && k.min(shape.columns as u32) <= WAVE_K)
        .then_some(octets)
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
        let is_large = shape.rows >= LARGE_BATCH;
        let (octets_each, for_ranking) =
            if is_large { (MAX_OCTETS, 0) } else { (SMALL_BATCH_OCTETS, 2) };
        let winners = k.min(columns);
        let for_reading = match device.is_native && !is_large {
            true => native_readers(columns, k, runs),
            false => busiest_source(columns, k, runs) / octets_each,
        };
        let threads = for_reading
            .max(winners.div_ceil(2))
            .max(for_ranking * winners.clamp(COUNTING_MAX, SMALL_K))
            .next_power_of_two()
            .clamp(device.smallest_workgroup(), largest_workgroup(device));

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

    /// The same, for logits that have a mask or patches over them.
    pub fn overlaid(self, device: &Capabilities) -> Self {
        let most = if device.is_rdna && !self.one_round { OVERLAID_VALUE_SPAN } else { MAX_OCTETS };
        Self { value_span: self.value_span.min(most), ..self }
    }

    /// For finding where a row's kept prefix ends.
    pub fn for_prefix(shape: &Shape) -> Self {
        let selection = Self::for_sampler(shape, 1);
        let [run_span, value_span] = PREFIX_SPANS;
        Self { run_span, value_span, one_round: false, buckets: 1, ..selection }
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
        let buckets = if samples { MOST_BUCKETS } else { (per_winner * k).div_ceil(busy_threads) };
        let buckets = buckets.next_power_of_two().min(MOST_BUCKETS);
        let one_round = !runs && columns <= (8 * value_span * threads).min(LONGEST_DIRECT_ROW);
        Self { threads, capacity, run_span, value_span, one_round, buckets, runs, samples }
    }

    /// A row up to this long needs no run maxima.
    pub fn direct_values(self) -> u32 {
        8 * self.value_span * self.threads
    }

    pub fn kernel(self, name: &'static str) -> Kernel {
        Kernel::new(name, self.threads)
            .with("BINS", self.threads)
            .with("CAPACITY", self.capacity)
            .with("HELD", self.capacity / self.threads)
            .with("SPAN", self.run_span.max(self.value_span))
            .with("RUN_SPAN", self.run_span)
            .with("VALUE_SPAN", self.value_span)
            .with("DIRECT_VALUES", self.direct_values())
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
