//! The constants that kernels read. They are spelt alike in Rust, WGSL and HIP.

macro_rules! constants {
    (
        sizes { $($(#[$size_doc:meta])* $size:ident,)* }
        switches { $($(#[$switch_doc:meta])* $switch:ident,)* }
    ) => {
        /// What a plan sets for each kernel. A switch is off unless it is set. A size that is not
        /// set is not declared, so WGSL that needs it does not compile.
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "as in the kernels")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Constant {
            $($(#[$size_doc])* $size,)*
            $($(#[$switch_doc])* $switch,)*
        }

        impl Constant {
            pub const ALL: &[Self] = &[$(Self::$size,)* $(Self::$switch,)*];

            pub(super) fn is_switch(self) -> bool {
                matches!(self, $(Self::$switch)|*)
            }
        }
    };
}

constants! {
    sizes {
        /// In a workgroup.
        THREADS,
        /// The octets that a thread streams in a tile.
        OCTETS,
        /// `OCTETS`, in fours.
        BATCHES,
        /// The values in a tile of the earlier dispatch whose results this one merges.
        TILE_VALUES,
        /// The most candidates in workgroup memory.
        CAPACITY,
        /// `CAPACITY` over `THREADS`.
        ITEMS_PER_THREAD,
        /// The octets of chunk maxima that a thread has in flight.
        CHUNK_SPAN,
        /// The same for the row's values.
        VALUE_SPAN,
        /// The larger of those two.
        SPAN,
        /// A row up to this long needs no chunk maxima.
        DIRECT_VALUES,
        /// The strided maxima that a thread keeps to guess a threshold from.
        BUCKETS,
        /// The most nominees of a row, if its tiles list any.
        NOMINEES,
        /// The quads of each kind of the chunks' records that a thread has in flight.
        RECORD_SPAN,
        /// The most chunks that the sampler lists. A short row has no more.
        LISTED_CHUNKS,
        /// The tokens that a shard's record has room to offer.
        MOST_OFFERS,
        /// The threads of a logical warp, which share four sums.
        WARP_LANES,
        /// Half of those.
        HALF_WARP,
        /// The tokens or queries that share one read of a matrix.
        TOKEN_TILE,
        /// The quads of workgroup memory for a product's inputs, and then for its sums.
        STAGED,
        /// The workgroups that stride over attention's ring, a slot or a history.
        STRIPES,
        /// The threads that share one query's softmax.
        READERS,
        /// Of the weights.
        FORMAT,
        /// The packed words of weights that a lane takes at a time.
        WORDS,
        /// `WORDS`, in fours.
        WORD_QUADS,
        /// The groups of weights, each with its own scale, that a packed word has a part of.
        GROUPS,
        /// The quads of the vectors that a thread stages in a round.
        FETCHES,
        /// The groups whose vector it sums in a round.
        SUM_TURNS,
        /// The matrices of f16s whose sum stands for the weights, and for the hidden states.
        WEIGHT_PLANES,
        HIDDEN_PLANES,
        /// The matrices along what is staged at once, and along a tile of tokens.
        SLICE_MATRICES,
        TOKEN_MATRICES,
        /// The rows of weights that a thread stages a part of.
        ROWS_EACH,
        /// The most units of 32 rows that a subgroup multiplies.
        UNITS_EACH,
    }
    switches {
        /// Top-k ranks the smallest first.
        SMALLEST,
        /// It writes each index as its place in a paged cache, and each row's status.
        PAGED,
        /// A reduction's row is one tile, so no second dispatch follows.
        ONE_TILE,
        /// The last of a row's workgroups finishes it, so no second dispatch follows.
        HANDS_OVER,
        /// The whole row is read once, and stays in registers.
        ONE_ROUND,
        /// Selection starts from chunk maxima, which an earlier dispatch wrote.
        CHUNKED,
        /// A threshold may be guessed from a sample of the row.
        SAMPLES,
        /// Top-k's candidates need not be in column order.
        ANY_ORDER,
        /// Its winners are ranked by counting those ahead.
        RANK_BY_COUNTING,
        /// Or by a bitonic sort. With neither they stay in the candidates' order.
        RANK_BY_SORTING,
        /// No promise rules out the sampler's filters.
        HAS_FILTERS,
        /// A promise rules out all but a top-k of up to `SMALL_K`. WGSL then has no race and no search,
        /// which are most of what there is to compile.
        ONLY_SMALL_K,
        /// The sampler's survey is a dispatch of its own, which spreads a row over tiles.
        LONG_ROWS,
        /// Every row's kept tokens are counted, so it needs its exact cutoff.
        COUNTS_KEPT,
        /// `sample/mass_histogram` has weighed the rows for that.
        HAS_HISTOGRAM,
        /// This kernel applies bias and penalties, so it cannot find them in scratch.
        ADJUSTS_HERE,
        /// Rows may reach their slots through a map.
        MAPPED,
        /// Rows may have masks.
        MASKED,
        /// Requests may have bias, penalties or a minimum length.
        ADJUSTED,
        /// Requests may have rules on their history.
        RULES,
        /// Requests may have the filters and draws that keep a range.
        RANGED,
        /// The flags of a slot that ask for a stage which the sampler lacks.
        MISSING_FLAGS,
        /// The logits are the f32s that `sample/transform` left in scratch.
        TRANSFORMED,
        /// `sample/transform` finds each row's logits through a map.
        ROW_MAP,
        /// It puts each logit at the token that a map gives its column.
        TOKEN_MAP,
        /// It has one of those maps, and notes the rows for which that is bad.
        REMAPPED,
        /// Drafts are trees, so a row's earlier tokens are those that `sample/path` noted.
        TREES,
        /// A row with a draft takes its token by rejection sampling.
        REJECTS,
        /// The row is one shard of a vocabulary, or is merged from the shards' candidates.
        SHARDED,
        /// The shards have a second round, in which they weigh their tokens.
        WEIGHS,
        /// Logits may be scaled and capped as they are scored.
        TRANSFORMS_HERE,
        /// Requests may ask for log-probabilities.
        LOG_PROBS,
        /// Weights and hidden states may be rounded to one plane.
        ROUNDED,
        /// A Markov draft draws with a slot's noise.
        SHARES_NOISE,
        /// A product is too long to unroll over its groups.
        LOOPS_OVER_GROUPS,
        /// A loop loads for several turns at once. RADV would wait for each.
        LOADS_AHEAD,
    }
}

/// The constants that every kernel has, in both languages.
pub(super) fn shared() -> Vec<(String, u32)> {
    use super::tuning::*;
    use crate::exact::rejection::RESIDUAL_HALVES;
    use crate::ops::ranges::{LENGTHS_ARE_ENDS, LENGTHS_ARE_WIDE, STARTS_ARE_WIDE};
    use crate::ops::record::*;
    use crate::ops::{attention::MAX_RING_COUNT, scoring::MAX_SCORED, verify::MAX_DRAFT};
    use crate::{NONE, Status};

    let sizes = named![NONE COUNTING_MAX CROWDED_BIN SPLITTERS SMALL_K LISTED_TOKENS
        EDGE EDGE_OCTAVES SPARE_NOMINEES SAMPLED_WINNERS SHORTEST_SAMPLED_ROW MOST_STREAM_GROUPS MAX_SCORED MAX_DRAFT MAX_RING_COUNT];
    let statuses = Status::NAMES
        .map(|(status, name)| (format!("STATUS_{}", name.to_uppercase()), status.bits()));
    let layouts = super::slot::constants().chain(super::extras::constants());
    let layouts = layouts.chain(super::edit::constants()).chain(super::gather::constants());
    let ranges = named![STARTS_ARE_WIDE LENGTHS_ARE_WIDE LENGTHS_ARE_ENDS];
    let noise = named![RESIDUAL_HALVES];
    let record = named![SENT_SETTINGS SENT_LISTS SENT_FIRST SENT_TOKENS SENT_REFUSAL SENT_FLAGS SENT_TOP
        SENT_FINITE SENT_OFFERS SENT_BEST SENT_EXP_SUM SENT_HEADER SAYS_NAN SAYS_OTHER SAYS_PART SAYS_SUMS
        TOP_K_HEADER LONGEST_FRONT SUM_WORDS];
    let layouts = layouts.chain(ranges).chain(record);
    sizes.into_iter().chain(statuses).chain(layouts).chain(noise).collect()
}

/// Rust's constants, each with its own name.
macro_rules! named {
    ($($name:ident)*) => { [$((stringify!($name).to_owned(), $name as u32)),*] };
}
pub(super) use named;
