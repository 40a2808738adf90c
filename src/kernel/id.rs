//! The list of kernels.

use super::Family;
use super::role::View;

macro_rules! kernels {
    ($($id:ident $path:literal $family:ident $scratch:ident [$($variant:ident)*])*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum KernelId {
            $($id,)*
        }

        impl KernelId {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$id),*];

            /// Its file in `shaders/` and in `hip/`, without the extension.
            pub fn path(self) -> &'static str {
                match self { $(Self::$id => $path,)* }
            }

            pub fn family(self) -> Family {
                match self { $(Self::$id => Family::$family,)* }
            }

            /// What WGSL sees its scratch as.
            pub(super) fn scratch(self) -> View {
                match self { $(Self::$id => View::$scratch,)* }
            }

            /// Its template arguments in HIP: the constants that size arrays in registers.
            pub(super) fn template(self) -> &'static [super::Constant] {
                match self { $(Self::$id => &[$(super::Constant::$variant),*],)* }
            }
        }
    };
}

kernels! {
    // id           path                       family    scratch    HIP's template
    ArgmaxReduce    "top_k/argmax_reduce"      TopK      Pairs      [OCTETS PAGED]
    ArgmaxFinish    "top_k/argmax_finish"      TopK      Pairs      [PAGED]
    LogSumExpReduce "top_k/log_sum_exp_reduce" TopK      Words      [OCTETS]
    LogSumExpFinish "top_k/log_sum_exp_finish" TopK      Words      []
    TopKQuad        "top_k/quad"               TopK      Words      [OCTETS PAGED]
    TopKWave        "top_k/wave"               TopK      Words      [OCTETS PAGED]
    TopKChunkMax    "top_k/chunk_max"          TopK      Words      [OCTETS]
    TopKNominate    "top_k/nominate"           TopK      Words      []
    TopKSelect      "top_k/select"             TopK      Quads      [CHUNKED RANK_BY_COUNTING PAGED]
    RadixClear      "top_k/radix_clear"        TopK      Atomics    [PAGED]
    RadixHistogram  "top_k/radix_histogram"    TopK      Atomics    []
    RadixCount      "top_k/radix_count"        TopK      Atomics    []
    RadixScan       "top_k/radix_scan"         TopK      Atomics    []
    RadixScatter    "top_k/radix_scatter"      TopK      Atomics    []
    SortBlocks      "top_k/sort_blocks"        TopK      Atomics    []
    SortMerge       "top_k/sort_merge"         TopK      Atomics    []
    WriteValues     "top_k/write_values"       TopK      Atomics    [PAGED]

    Blank           "sample/blank"             Transform Quads      []
    Transform       "sample/transform"         Transform Words      [ROW_MAP TOKEN_MAP]
    Path            "sample/path"              Drafts    Words      []
    DraftProbs      "sample/draft_probs"       Drafts    Words      []
    Rules           "sample/rules"             Sample    Atomics    []
    Penalties       "sample/penalties"         Sample    Words      []
    Survey          "sample/survey"            Sample    Words      [OCTETS ADJUSTS_HERE LOG_PROBS RANGED]
    MassHistogram   "sample/mass_histogram"    Sample    Atomics    []
    Draw            "sample/draw"              Sample    Quads      [LONG_ROWS RANGED]
    Verify          "sample/verify"            Sample    Words      []
    VerifyTree      "sample/verify_tree"       Drafts    Words      []
    Edit            "sample/edit"              Drafts    Words      []
    Gather          "sample/gather"            Gather    Words      []
    GatherExtras    "sample/gather_extras"     Gather    Words      []

    Offer           "shard/offer"              Offer     Quads      []
    Probe           "shard/probe"              Probe     Words      []
    Weigh           "shard/weigh"              Offer     Quads      []
    Merge           "shard/merge"              Merge     Quads      [RANGED]
    Send            "shard/send"               Offer     Words      []
    Join            "shard/join"               Merge     Words      []
    Label           "shard/label"              Winners   Words      []
    MergeTopK       "shard/merge_top_k"        Winners   Words      []

    ScoreReduce     "score/reduce"             Score     Words      [OCTETS]
    ScoreFinish     "score/finish"             Score     Words      []

    HeadMatvec      "head/matvec"              Head      Words      [FORMAT WARP_LANES TOKEN_TILE]
    HeadMatmul      "head/matmul"              Head      Words      [FORMAT]

    MarkovPick      "draft/markov_pick"        Markov    Quads      [SHARES_NOISE]
    MarkovScore     "draft/markov_score"       Markov    Quads      [SHARES_NOISE]
    AttentionScore  "draft/attention_score"    Attention FloatQuads []
    AttentionMix    "draft/attention_mix"      Attention FloatQuads []
}

impl KernelId {
    /// Its label in a profiler, and its function in HIP.
    pub fn name(self) -> String {
        self.path().replace('/', "_")
    }

    /// The sampler has no binding to spare, so these go without the second view of the logits.
    pub fn reads_drafts(self) -> bool {
        matches!(self, Self::Rules | Self::Penalties | Self::Verify | Self::Offer | Self::Send)
    }
}
