//! How a workgroup, a quad or a native wave is sized to select from a row.

use super::Capabilities;
use super::tuning::{
    CHUNK, COLUMNS_PER_WINNER, COUNTING_MAX, LARGE_BATCH, LARGEST_NOMINATED_K, LARGEST_WORKGROUP_K,
    LEAST_SAMPLED_K, LONGEST_DIRECT_ROW, LONGEST_FOR_CHUNKS, LONGEST_QUAD_ROW, MAX_OCTETS,
    MOST_BUCKETS, MOST_NATIVE_CANDIDATES, MOST_NOMINEE_THREADS, MOST_TOP_K_THREADS,
    MOST_VALUES_TO_NOMINATE, NATIVE_VALUE_SPAN, QUAD_K, QUAD_ROWS_PER_WINNER, SHORTEST_SAMPLED_ROW,
    SMALL_BATCH_OCTETS, SMALL_K, STREAM_THREADS, WAVE_K,
};
use crate::kernel::{Constant::*, Kernel, KernelId};
use crate::{Shape, TopK};

/// The octets that each thread watches, where four can take a whole row of top-k. Their rounds give
/// the winners by rank.
pub(crate) fn octets_in_quad(shape: &Shape, options: &TopK) -> Option<u32> {
    let most_k = if options.index_order { 1 } else { QUAD_K };
    let fits = shape.columns <= LONGEST_QUAD_ROW && (1..=most_k).contains(&options.k);
    let octets = (shape.columns as u32).div_ceil(CHUNK).next_power_of_two().max(MAX_OCTETS);
    (fits && shape.rows >= QUAD_ROWS_PER_WINNER * options.k.max(2)).then_some(octets)
}

/// The octets that each lane holds, where a wave can take a whole row of top-k.
pub(crate) fn octets_in_wave(shape: &Shape, k: u32, device: &Capabilities) -> Option<u32> {
    let octets = (shape.columns as u32).div_ceil(8 * device.max_lanes).next_power_of_two();
    (device.is_native && octets <= MAX_OCTETS && k.min(shape.columns as u32) <= WAVE_K)
        .then_some(octets)
}

/// The shape of the workgroup that selects from a row.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Selection {
    pub threads: u32,
    /// The most candidates.
    capacity: u32,
    /// The octets of chunk maxima that a thread has in flight.
    chunk_span: u32,
    /// The same for the row's values, which take much more code than maxima do.
    value_span: u32,
    /// Whether the whole row stays in registers.
    one_round: bool,
    /// The maxima that a thread keeps to guess a threshold from.
    buckets: u32,
    /// Whether it starts from chunk maxima, which another dispatch writes.
    pub chunks: bool,
    /// Whether it may guess from a sample of the row.
    samples: bool,
    /// The most that its row's tiles may nominate for it, or 0.
    pub nominees: u32,
}

impl Selection {
    /// For top-k, or `None` when k or the row is too large for one workgroup.
    pub fn for_top_k(shape: &Shape, options: &TopK, device: &Capabilities) -> Option<Self> {
        let (columns, k) = (shape.columns as u32, options.k as u32);
        if columns > LONGEST_FOR_CHUNKS || k > LARGEST_WORKGROUP_K {
            return None;
        }
        // Chunks save nothing once the best k of them are much of the row.
        let chunks = columns > LONGEST_DIRECT_ROW && columns / COLUMNS_PER_WINNER >= k;
        // A large batch fills the device anyway, and small workgroups spend less on barriers. In a
        // small one, ranking is worth two threads for each winner, and no fewer than for counting
        // all pairs.
        let is_large = shape.rows >= LARGE_BATCH;
        let (octets_each, for_ranking) =
            if is_large { (MAX_OCTETS, 0) } else { (SMALL_BATCH_OCTETS, 2) };
        let winners = k.min(columns);
        let for_reading = match device.is_native && !is_large {
            true => native_readers(columns, k, chunks),
            false => busiest_source(columns, k, chunks) / octets_each,
        };
        let threads = for_reading
            .max(winners.div_ceil(2))
            .max(for_ranking * winners.clamp(COUNTING_MAX, SMALL_K))
            .next_power_of_two()
            .clamp(device.smallest_workgroup(), largest_workgroup(device));
        let nominates = chunks
            && !options.index_order
            && (SMALL_K + 1..=LARGEST_NOMINATED_K).contains(&k)
            && shape.rows as u64 * u64::from(columns) <= MOST_VALUES_TO_NOMINATE;
        let threads = if nominates { threads.min(MOST_NOMINEE_THREADS) } else { threads };

        // Twice k leaves room for a guessed threshold. Chunks give more when winners crowd
        // together.
        let needed = (2 * k).min(columns).next_power_of_two().max(threads);
        let wanted = if chunks { needed.max(2 * SMALL_K) } else { needed };
        let fits = |capacity: &u32| {
            *capacity <= 8 * threads
                && workgroup_bytes(threads, *capacity) <= device.workgroup_bytes
        };
        let capacity = match device.is_native {
            true => wanted.min(MOST_NATIVE_CANDIDATES),
            false => [wanted, needed].into_iter().find(fits)?,
        };
        let nominees = if nominates { 8 * threads } else { 0 };
        Some(Self { nominees, ..Self::new(threads, capacity, columns, k, chunks) })
    }

    fn new(threads: u32, capacity: u32, columns: u32, k: u32, chunks: bool) -> Self {
        let span_for = |octets: u32| octets.div_ceil(threads).next_power_of_two().min(MAX_OCTETS);
        let chunk_span = span_for(maxima_octets(columns, chunks));
        let value_span = span_for(value_octets(columns, k, chunks));
        // Winners that share a bucket lower the guessed threshold, and each extra chunk costs 32
        // values.
        let (first_source, per_winner) =
            if chunks { (columns.div_ceil(CHUNK), 8) } else { (columns, 2) };
        let busy_threads = first_source.div_ceil(8).clamp(1, threads);
        let samples = !chunks && columns >= SHORTEST_SAMPLED_ROW && k >= LEAST_SAMPLED_K;
        // A sample has no margin to spare for a sorted row, whose winners would share buckets.
        let buckets = if samples { MOST_BUCKETS } else { (per_winner * k).div_ceil(busy_threads) };
        let buckets = buckets.next_power_of_two().min(MOST_BUCKETS);
        let one_round = !chunks && columns <= (8 * value_span * threads).min(LONGEST_DIRECT_ROW);
        Self {
            threads,
            capacity,
            chunk_span,
            value_span,
            one_round,
            buckets,
            chunks,
            samples,
            nominees: 0,
        }
    }

    /// A row up to this long needs no chunk maxima.
    pub fn direct_values(self) -> u32 {
        8 * self.value_span * self.threads
    }

    pub fn kernel(self, id: KernelId) -> Kernel {
        Kernel::new(id, self.threads)
            .with(CAPACITY, self.capacity)
            .with(ITEMS_PER_THREAD, self.capacity / self.threads)
            .with(SPAN, self.chunk_span.max(self.value_span))
            .with(CHUNK_SPAN, self.chunk_span)
            .with(VALUE_SPAN, self.value_span)
            .with(DIRECT_VALUES, self.direct_values())
            .with(ONE_ROUND, self.one_round)
            .with(BUCKETS, self.buckets)
            .with(CHUNKED, self.chunks)
            .with(SAMPLES, self.samples)
    }
}

fn largest_workgroup(device: &Capabilities) -> u32 {
    1 << device.max_threads.min(MOST_TOP_K_THREADS).ilog2()
}

/// The octets of the row that a workgroup expects to read.
fn value_octets(columns: u32, k: u32, chunks: bool) -> u32 {
    (if chunks { (k + k / 4) * CHUNK } else { columns }).div_ceil(8)
}

/// Every native wave repeats the search of a histogram, so past a point more rounds are cheaper
/// than more waves.
fn native_readers(columns: u32, k: u32, chunks: bool) -> u32 {
    let values = value_octets(columns, k, chunks);
    let for_values = (values / NATIVE_VALUE_SPAN).min(STREAM_THREADS).max(values / 5);
    for_values.max(maxima_octets(columns, chunks) / MAX_OCTETS)
}

/// The octets of the larger of the two things that a workgroup reads.
fn busiest_source(columns: u32, k: u32, chunks: bool) -> u32 {
    value_octets(columns, k, chunks).max(maxima_octets(columns, chunks))
}

fn maxima_octets(columns: u32, chunks: bool) -> u32 {
    if chunks { (columns / CHUNK).div_ceil(8) } else { 0 }
}

/// The two lists, then the bins, the exchanged flags, and the cells or emulated lanes.
fn workgroup_bytes(threads: u32, capacity: u32) -> u32 {
    8 * capacity + 14 * threads + 64
}
