//! The one table of sizes that trade speed. The planner applies it to a shape and to what a
//! device reports, and kernels read a few as constants.
//!
//! None affects a selection or a draw. Those of the float kernels set the order of sums, and so may
//! move a result within its tolerance. The token tile does not.

use crate::BlockFormat::{self, *};

/// The values that one maximum stands for.
pub(crate) const CHUNK: u32 = 32;
/// Every device allows this workgroup, and streaming gains nothing from a larger one.
pub(crate) const STREAM_THREADS: u32 = 256;
/// Enough workgroups to fill any card several times over.
pub(crate) const MOST_STREAM_GROUPS: u32 = 4096;
/// The most octets that a thread holds: its flags fill one word.
pub(crate) const MAX_OCTETS: u32 = 4;
pub(crate) const LARGEST_TILE: u32 = 8 * MAX_OCTETS * STREAM_THREADS;
/// From so many values in a batch, a streaming thread takes two octets, and then the most.
pub(crate) const LARGER_TILES_FROM: [u64; 2] = [1 << 20, 1 << 24];
/// The bits that count the workgroups which hand a row over. Its columns get the rest of a word.
pub(crate) const COUNT_BITS: u32 = 10;
/// So many rows fill a device with one workgroup each.
pub(crate) const LARGE_BATCH: usize = 512;
/// In a smaller batch, a thread that selects reads about so many octets.
pub(crate) const SMALL_BATCH_OCTETS: u32 = 3;
/// A reduction or the sampler takes a row up to this long in one workgroup.
pub(crate) const SHORT_ROW: u32 = LARGEST_TILE;
/// One workgroup selects from a row up to this long without chunk maxima.
pub(crate) const LONGEST_DIRECT_ROW: u32 = 2 * SHORT_ROW;
/// Chunk maxima pay from this many columns for each of the k winners.
pub(crate) const COLUMNS_PER_WINNER: u32 = 3 * CHUNK;
/// Without them, a row this long has its threshold guessed from a sample, to save reading it twice.
pub(crate) const SHORTEST_SAMPLED_ROW: u32 = 2 * LONGEST_DIRECT_ROW;
/// The sample is large enough to hold about so many of the k winners.
pub(crate) const SAMPLED_WINNERS: u32 = 128;
/// Below this k, that would be over a quarter of the row.
pub(crate) const LEAST_SAMPLED_K: u32 = 4 * SAMPLED_WINNERS;
/// Up to so many values in a batch and this k, tiles nominate winners. In a larger batch, that would
/// slow a pass that is bound by memory.
pub(crate) const MOST_VALUES_TO_NOMINATE: u64 = 1 << 23;
pub(crate) const LARGEST_NOMINATED_K: u32 = 1024;
/// A tile has room for twice its share of the winners, and at least so many more.
pub(crate) const SPARE_NOMINEES: u32 = 24;
/// The largest workgroup that selects among nominees, which are too few to keep more threads busy.
pub(crate) const MOST_NOMINEE_THREADS: u32 = 512;
/// No device's workgroup memory holds the candidates for a larger k.
pub(crate) const LARGEST_WORKGROUP_K: u32 = 4096;
/// Past this, one workgroup is too slow even for a row's maxima.
pub(crate) const LONGEST_FOR_CHUNKS: u32 = 1 << 23;
/// The most strided maxima that a thread keeps to guess a threshold from: an octet's worth.
pub(crate) const MOST_BUCKETS: u32 = 8;
/// Up to so many candidates are ranked by comparing every pair.
pub(crate) const COUNTING_MAX: u32 = 64;
/// More are ranked within bins of keys, unless one holds more than this.
pub(crate) const CROWDED_BIN: u32 = 64;
/// Then so many of the candidates divide them instead. The smallest workgroup has 32 bins.
pub(crate) const SPLITTERS: u32 = 31;
/// For a larger k, so many keys around the k-th are ranked by counting, in place of more radix passes.
pub(crate) const EDGE: u32 = 64;
/// A short row's first pass spreads so many powers of two below its best value over the bins.
pub(crate) const EDGE_OCTAVES: u32 = 4;
/// Up to this k, ranking by counting beats a sort, and the sampler gives each token a thread.
pub(crate) const SMALL_K: u32 = 256;
/// The winners that one workgroup sorts in the device-wide top-k.
pub(crate) const SORT_BLOCK: u32 = 1024;
/// The largest workgroup that selects for top-k.
pub(crate) const MOST_TOP_K_THREADS: u32 = 1024;
/// The sampler's workgroups have a thread for each kept token, and for each bin of mass.
pub(crate) const SAMPLER_THREADS: u32 = SMALL_K;
/// The most tokens that the sampler lists, to rank them or to bin them again.
pub(crate) const LISTED_TOKENS: u32 = SMALL_K + SMALL_K / 2;
/// The most chunks that it lists, and the most in 16 KiB of workgroup memory. Past that it reads the
/// whole row.
pub(crate) const MOST_LISTED_CHUNKS: u32 = 3072;
pub(crate) const FEWEST_LISTED_CHUNKS: u32 = 1024;
/// The quads of records that a thread has in flight: a row of 163,840 takes one round.
pub(crate) const RECORD_QUADS: u32 = 5;
/// A soft cap is dear, so a row is spread over more workgroups than streaming takes.
pub(crate) const TRANSFORM_TILE: u32 = 2 * STREAM_THREADS;

/// Up to this length and this k, four threads can hold a tournament in a row.
pub(crate) const LONGEST_QUAD_ROW: usize = 512;
pub(crate) const QUAD_K: usize = 16;
/// Its k rounds wait on each other, so it pays only with so many rows for each, and for two
/// at least.
pub(crate) const QUAD_ROWS_PER_WINNER: usize = 768;

/// Up to this k, one native wave selects from a row that fits its registers.
pub(crate) const WAVE_K: u32 = 64;
/// The octets of a row that a native selecting thread has in flight, unless top-k needs more.
pub(crate) const NATIVE_VALUE_SPAN: u32 = 2;
/// It leaves 8 of a workgroup's 64 KiB for the LDS that a native kernel declares itself.
pub(crate) const MOST_NATIVE_CANDIDATES: u32 = 7168;

/// The float kernels' workgroup. Small ones wait less at their barriers.
pub(crate) const MATVEC_THREADS: u32 = 128;
/// The tokens that can share one read of the weights.
pub(crate) const TOKEN_TILES: [u32; 5] = [1, 2, 4, 6, 8];
/// The same with matrix instructions. The native kernel has one tile, and skips its empty part.
pub(crate) const MATRIX_TILES: [u32; 3] = [32, 64, 128];
pub(crate) const NATIVE_MATRIX_TILE: u32 = 64;
/// The workgroup memory that holds the first of those tiles in any format.
pub(crate) const LEAST_MATRIX_BYTES: u32 = 19 << 10;
/// Past this many products for each row of a piece, unrolled code outgrows the instruction cache.
pub(crate) const MOST_UNROLLED_PRODUCTS: u32 = 192;
/// The lanes that share attention's sums, when it scores and when it mixes.
pub(crate) const SCORE_LANES: u32 = 16;
pub(crate) const MIX_LANES: u32 = 8;
/// The queries that share one read of the ring.
pub(crate) const ATTENTION_TILE: u32 = 4;
/// The ring's count is on the device, so a short one leaves up to this many workgroups idle.
pub(crate) const MOST_STRIPES: u32 = 16;

/// The lanes that share a row of weights, and the packed words that each takes at a time.
pub(crate) struct Sharing {
    pub lanes: u32,
    pub words_on_rdna: u32,
    pub words_elsewhere: u32,
}

/// RDNA's words for Q4_K to Q8_0 are those published for an RX 7900 XTX. The rest were measured on an H100.
pub(crate) fn head_sharing(format: BlockFormat) -> Sharing {
    match format {
        Q4K | Q5K => Sharing { lanes: 8, words_on_rdna: 4, words_elsewhere: 8 },
        Q6K => Sharing { lanes: 16, words_on_rdna: 2, words_elsewhere: 4 },
        Q8_0 => Sharing { lanes: 16, words_on_rdna: 4, words_elsewhere: 8 },
        Q4_0 => Sharing { lanes: 16, words_on_rdna: 4, words_elsewhere: 4 },
        F16 | Bf16 => Sharing { lanes: 16, words_on_rdna: 2, words_elsewhere: 2 },
    }
}

/// The sums that a thread has registers for. RDNA 3's operands take twice as many as NVIDIA's.
pub(crate) fn most_matrix_sums(is_rdna: bool) -> u32 {
    if is_rdna { 64 } else { 128 }
}

/// The words that a thread stages for cooperative matrices. More share the work of a scale, and fewer
/// touch fewer cache lines in a load.
pub(crate) fn matrix_words(format: BlockFormat) -> u32 {
    match format {
        Q4K | Q5K | Q6K => 4,
        Q8_0 | Q4_0 | F16 | Bf16 => 2,
    }
}

/// The Markov draft's rows are short, so fewer lanes share one.
pub(crate) const MARKOV_SHARING: Sharing =
    Sharing { lanes: 8, words_on_rdna: 4, words_elsewhere: 8 };

/// A longer append takes several dispatches. Every set of slots has room for so many.
pub(crate) const TOKENS_AN_EDIT: usize = 4096;
/// The most workgroups that share a fork, or the copy of a history. The other edits start them too.
pub(crate) const MOST_EDIT_GROUPS: u32 = 64;
