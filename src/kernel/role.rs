//! The parts that a caller's buffers play.

/// An operation's kernels share one set of roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    TopK,
    /// Only a set of roles: that of top-k's kernels which write places in a cache.
    Paged,
    Sample,
    Gather,
    Transform,
    Drafts,
    /// A shard's own steps, and those that read every shard's record.
    Offer,
    Probe,
    Merge,
    /// Both of those for top-k.
    Winners,
    Score,
    Head,
    Markov,
    Attention,
}

/// The element of the array that WGSL sees a buffer as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Words,
    SignedWords,
    Atomics,
    Floats,
    Pairs,
    Quads,
    FloatQuads,
}

impl View {
    pub fn element(self) -> &'static str {
        match self {
            Self::Words => "u32",
            Self::SignedWords => "i32",
            Self::Atomics => "atomic<u32>",
            Self::Floats => "f32",
            Self::Pairs => "vec2<u32>",
            Self::Quads => "vec4<u32>",
            Self::FloatQuads => "vec4<f32>",
        }
    }
}

macro_rules! roles {
    ($($role:ident $name:literal $is_written:literal $min_bytes:literal $pointee:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Role {
            $($role,)*
        }

        impl Role {
            pub const ALL: &[Self] = &[$(Self::$role),*];

            /// In errors, and in the kernels.
            pub fn name(self) -> &'static str {
                match self { $(Self::$role => $name,)* }
            }

            pub fn is_written(self) -> bool {
                match self { $(Self::$role => $is_written,)* }
            }

            /// The widest type that a kernel reads it as, without first looking at its alignment,
            /// where that is the same in every operation.
            pub fn min_bytes(self) -> u64 {
                match self { $(Self::$role => $min_bytes,)* }
            }

            /// What its pointer is to in HIP.
            #[cfg(test)]
            pub(super) fn pointee(self) -> &'static str {
                match self { $(Self::$role => $pointee,)* }
            }
        }
    };
}

roles! {
    // role    name          written bytes in HIP
    Logits     "logits"      false   2     "u8"
    Scratch    "scratch"     true    16    "u32"
    Starts     "starts"      false   4     "i32"
    Lengths    "lengths"     false   4     "i32"
    Indices    "indices"     true    4     "u32"
    Values     "values"      true    4     "u8"
    LogSumExp  "log_sum_exp" true    4     "u32"
    Slots      "slots"       true    16    "u32"
    Results    "results"     true    4     "u32"
    Masks      "masks"       false   4     "u32"
    SlotMap    "slot_map"    false   4     "u32"
    MaskMap    "mask_map"    false   4     "u32"
    Drafts     "drafts"      false   4     "u32"
    Unconditional "unconditional" false 2  "u8"
    RowMap     "row_map"     false   4     "u32"
    TokenMap   "token_map"   false   4     "u32"
    Parents    "parents"     false   4     "u32"
    DraftProbs "draft_probs" false   4     "u32"
    Ids        "ids"         false   4     "u32"
    LogProbs   "log_probs"   true    4     "u32"
    Ranks      "ranks"       true    4     "u32"
    Weights    "weights"     false   2     "u8"
    Hidden     "hidden"      false   16    "u8"
    Output     "output"      true    4     "float"
    Embeddings "embeddings"  false   2     "u8"
    FirstToken "first_token" false   4     "u32"
    Tokens     "tokens"      true    4     "u32"
    Status     "status"      true    4     "u32"
    Queries    "queries"     false   16    "float"
    Kv         "kv"          false   16    "float"
    Sinks      "sinks"       false   4     "float"
    Ring       "ring"        false   4     "u32"
    PageTable  "page_table"  false   4     "u32"
    TableMap   "table_map"   false   4     "u32"
    IndexMap   "index_map"   false   4     "u32"
    Array0     "array_0"     false   4     "u32"
    Array1     "array_1"     false   4     "u32"
    Array2     "array_2"     false   4     "u32"
    Array3     "array_3"     false   4     "u32"
    Array4     "array_4"     false   4     "u32"
    Array5     "array_5"     false   4     "u32"
    Record     "record"      true    4     "u32"
    Gathered   "gathered"    false   4     "u32"
}
