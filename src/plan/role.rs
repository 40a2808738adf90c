//! The parts that a caller's buffers play.

/// An operation's kernels share one set of roles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    TopK,
    Sample,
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
        }
    }

    pub fn is_written(self) -> bool {
        use Role::*;
        matches!(self, Scratch | Indices | Values | LogSumExp | Slots | Results)
    }

    /// The widest type that a kernel reads it as, without first looking at its alignment.
    pub fn min_bytes(self) -> u64 {
        if matches!(self, Self::Scratch | Self::Slots) { 16 } else { 4 }
    }
}
