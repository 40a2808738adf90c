//! The parts that a caller's buffers play.

/// An operation's kernels share one set of roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    TopK,
    Sample,
    Head,
    Markov,
    Attention,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Logits,
    Scratch,
    Starts,
    Lengths,
    Indices,
    Values,
    LogSumExp,
    Slots,
    Results,
    Masks,
    SlotMap,
    MaskMap,
    Drafts,
    Weights,
    Hidden,
    Output,
    Embeddings,
    FirstToken,
    Tokens,
    Status,
    Queries,
    Kv,
    Sinks,
    Ring,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Logits => "logits",
            Self::Scratch => "scratch",
            Self::Starts => "starts",
            Self::Lengths => "lengths",
            Self::Indices => "indices",
            Self::Values => "values",
            Self::LogSumExp => "log_sum_exp",
            Self::Slots => "slots",
            Self::Results => "results",
            Self::Masks => "masks",
            Self::SlotMap => "slot_map",
            Self::MaskMap => "mask_map",
            Self::Drafts => "drafts",
            Self::Weights => "weights",
            Self::Hidden => "hidden",
            Self::Output => "output",
            Self::Embeddings => "embeddings",
            Self::FirstToken => "first_token",
            Self::Tokens => "tokens",
            Self::Status => "status",
            Self::Queries => "queries",
            Self::Kv => "kv",
            Self::Sinks => "sinks",
            Self::Ring => "ring",
        }
    }

    pub fn is_written(self) -> bool {
        use Role::*;
        matches!(
            self,
            Scratch | Indices | Values | LogSumExp | Slots | Results | Output | Tokens | Status
        )
    }

    /// The widest type that a kernel reads it as, without first looking at its alignment, where
    /// that is the same in every operation.
    pub fn min_bytes(self) -> u64 {
        use Role::*;
        match self {
            Scratch | Slots | Hidden | Queries | Kv => 16,
            Logits | Weights | Embeddings => 2,
            _ => 4,
        }
    }
}
