//! Which role each of the shaders' bindings holds.

use super::role::View;
use super::{Constant, Family, Kernel, KernelId, Params, Role};

pub(crate) const PARAMS_BINDING: u32 = 0;
/// Where a kernel hands over. It follows the eight that every device has.
pub(crate) const TALLIES_BINDING: u32 = 9;
/// Where a kernel with four bindings has the roles that it [packs](super::wgsl::packed).
pub(crate) const PACKED_BINDING: u32 = 10;
/// A row's 64-bit words there. It uses two, and has a cache line to itself.
pub(crate) const ROW_TALLIES: u32 = 16;
pub(crate) const PARAMS_BYTES: u64 = size_of::<Params>() as u64;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Binding {
    pub number: u32,
    pub role: Role,
    /// The size of one element of `view`.
    pub min_bytes: u64,
    /// The widest that any of the family's kernels takes.
    pub(super) view: View,
}

impl Binding {
    /// The storage bindings of an operation's kernels, or of those among them that are [narrow](Kernel::is_narrow).
    pub fn all(family: Family, is_narrow: bool) -> impl Iterator<Item = Self> {
        use {Role::*, View::*};
        // The logits have two views: 16-byte loads cannot reach an unaligned row or a buffer's end.
        let by_turns = if is_narrow { (Drafts, Words) } else { (Logits, Quads) };
        #[rustfmt::skip]
        let roles = match family {
            Family::TopK => vec![
                (Logits, Words), (Logits, Quads), (Scratch, Quads), (Starts, SignedWords),
                (Lengths, SignedWords), (Indices, Words), (Values, Atomics), (LogSumExp, Words),
            ],
            Family::Paged => vec![
                (Logits, Words),
                if is_narrow { (TableMap, Words) } else { (Logits, Quads) },
                if is_narrow { (Scratch, Quads) } else { (TableMap, Words) },
                (Starts, SignedWords), (Lengths, SignedWords), (Indices, Words), (Status, Atomics),
                (PageTable, Words),
            ],
            Family::Sample => vec![
                (Logits, Words), by_turns, (Scratch, Quads), (Slots, Quads),
                (Results, Words), (Masks, Words), (SlotMap, Words), (MaskMap, Words),
            ],
            Family::Offer | Family::Probe | Family::Merge => vec![
                (if family == Family::Offer { Logits } else { Gathered }, Words),
                if family == Family::Offer { by_turns } else { (Drafts, Words) },
                (Scratch, Quads), (Slots, Quads),
                (if family == Family::Merge { Results } else { Record }, Words),
                (Masks, Words), (SlotMap, Words), (MaskMap, Words),
            ],
            Family::Winners => vec![
                (Gathered, Words), (Record, Words), (Indices, Words), (Values, Atomics),
                (LogSumExp, Words), (Status, Words),
            ],
            Family::Gather => vec![
                (Slots, Words), (IndexMap, Words), (Array0, Words), (Array1, Words),
                (Array2, Words), (Array3, Words), (Array4, Words), (Array5, Words),
            ],
            Family::Transform => vec![
                (Logits, Words), (Logits, Quads), (Scratch, Quads), (Slots, Quads),
                (Unconditional, Words), (SlotMap, Words), (RowMap, Words), (TokenMap, Words),
            ],
            Family::Drafts => vec![
                (Scratch, Quads), (Slots, Quads), (Results, Words), (SlotMap, Words),
                (Drafts, Words), (Parents, Words), (DraftProbs, Words),
            ],
            Family::Score => vec![
                (Logits, Words), (Logits, Quads), (Scratch, Quads), (Ids, Words),
                (LogProbs, Words), (Ranks, Words),
            ],
            Family::Head => vec![(Weights, Quads), (Hidden, FloatQuads), (Output, Floats)],
            Family::Markov => vec![
                (Weights, Quads), (Embeddings, Words), (Scratch, Quads), (Logits, Words),
                (FirstToken, Words), (Tokens, Words), (Status, Words), (Slots, Quads),
            ],
            Family::Attention => vec![
                (Queries, FloatQuads), (Kv, FloatQuads), (Scratch, Quads), (Ring, Words),
                (Sinks, Words), (Output, FloatQuads), (Status, Words),
            ],
        };
        (1..).zip(roles).map(|(number, (role, view))| {
            let min_bytes = if matches!(view, Quads | FloatQuads) { 16 } else { 4 };
            Self { number, role, min_bytes, view }
        })
    }
}

impl Kernel {
    pub fn bindings(&self) -> impl Iterator<Item = Binding> + use<> {
        Binding::all(self.roles(), self.is_narrow())
    }

    /// The family whose roles it has.
    pub fn roles(&self) -> Family {
        if self.has(Constant::PAGED) { Family::Paged } else { self.id.family() }
    }

    /// Whether it goes without the second view of the logits, to bind drafts, or both scratch and a
    /// table map. A kernel that has scratch reads little of the row.
    pub fn is_narrow(&self) -> bool {
        use KernelId::{ArgmaxFinish, RadixClear, WriteValues};
        let has_scratch = self.has(Constant::CHUNKED)
            || matches!(self.id, ArgmaxFinish | RadixClear | WriteValues);
        self.id.reads_drafts() || (self.has(Constant::PAGED) && has_scratch)
    }
}
