//! What a sampling case does: its requests, and the steps that one submit takes them through.

use std::ops::Range;

use wavepick::Shape;

use super::arrays::Layout;
use super::matrix::{Matrix, rows_of};
use crate::conformance::settings::{SamplerOptions, Sampling, SlotCapacity};

/// Lists that have an entry for each row count the rows of all the steps. Without a row map, those are
/// the rows of the case's matrix.
#[derive(Clone, Debug)]
pub(super) struct Script {
    /// One for each slot.
    pub requests: Vec<Sampling>,
    /// With this, the requests are arrays, and there are no slots.
    pub arrays: Option<Layout>,
    pub options: SamplerOptions,
    pub capacity: SlotCapacity,
    /// The rows of each step, in turn.
    pub steps: Vec<Range<usize>>,
    /// Each comes before the step of its number, or after the last step.
    pub edits: Vec<(usize, Edit)>,
    pub slot_map: Option<Vec<u32>>,
    pub masks: Option<(Vec<u32>, Shape)>,
    pub mask_map: Option<Vec<u32>>,
    pub drafts: Option<Vec<u32>>,
    pub parents: Option<Vec<u32>>,
    /// A row of the vocabulary for each row.
    pub draft_probs: Option<Vec<f32>>,
    pub row_map: Option<Vec<u32>>,
    /// With the size of the vocabulary.
    pub token_map: Option<(Vec<u32>, usize)>,
    /// Of the type and the shape of the case's own logits.
    pub unconditional: Option<Matrix>,
    /// (slot, word, value) written over the slots. Each must spoil its slot's rows and no other.
    pub garbage: Vec<(usize, usize, u32)>,
    /// The same, with values that no check can tell from good ones. Such a slot's rows may give
    /// anything, and no other may change.
    pub noise: Vec<(usize, usize, u32)>,
}

#[derive(Clone, Debug)]
pub(super) enum Edit {
    Append { slot: usize, tokens: Vec<u32> },
    Truncate { slot: usize, length: usize },
    Fork { from: usize, to: usize, stream: u32 },
}

impl Script {
    /// One unchained step, in which each request has a row, with the stages that they need.
    pub fn new(requests: Vec<Sampling>) -> Self {
        let best = requests.iter().filter_map(|request| request.log_probs.map(|(_, best)| best));
        let options = SamplerOptions::new().chain(false).count_kept(true);
        let any = |has: fn(&Sampling) -> bool| requests.iter().any(has);
        let options = options
            .bias_and_penalties(any(Sampling::adjusts))
            .transforms(any(Sampling::transforms))
            .history_rules(any(Sampling::has_rules))
            .extra_samplers(any(Sampling::has_extra_samplers));
        Self {
            options: SamplerOptions { log_probs: best.max(), ..options },
            capacity: SlotCapacity::least_for(&requests),
            steps: std::iter::once(0..requests.len()).collect(),
            requests,
            arrays: None,
            edits: Vec::new(),
            slot_map: None,
            masks: None,
            mask_map: None,
            drafts: None,
            parents: None,
            draft_probs: None,
            row_map: None,
            token_map: None,
            unconditional: None,
            garbage: Vec::new(),
            noise: Vec::new(),
        }
    }

    pub fn most_rows(&self) -> usize {
        self.steps.iter().map(Range::len).max().unwrap_or(0)
    }

    pub fn built_requests(&self) -> Vec<wavepick::Sampling> {
        self.requests.iter().map(Sampling::build).collect()
    }

    /// Which of the masks a row uses.
    pub fn mask_of(&self, row: usize) -> u32 {
        self.mask_map.as_ref().map_or(row as u32, |map| map[row])
    }

    /// The slot that a row of a step names.
    pub fn slot_of(&self, step: &Range<usize>, row: usize) -> u32 {
        self.slot_map.as_ref().map_or((row - step.start) as u32, |map| map[row])
    }

    /// A step's sequences, each with its slot. Without drafts, every row is one.
    pub fn sequences(&self, step: &Range<usize>) -> Vec<(u32, Range<usize>)> {
        let mut sequences = Vec::<(u32, Range<usize>)>::new();
        for row in step.clone() {
            let slot = self.slot_of(step, row);
            match sequences.last_mut() {
                Some((last, rows)) if self.options.verify && *last == slot => rows.end += 1,
                _ => sequences.push((slot, row..row + 1)),
            }
        }
        sequences
    }

    pub fn draft(&self, rows: &Range<usize>) -> &[u32] {
        self.drafts.as_ref().map_or(&[], |drafts| &drafts[rows.start..rows.end - 1])
    }

    /// Those of a sequence's draft, if it is a tree.
    pub fn parents(&self, rows: &Range<usize>) -> Option<&[u32]> {
        self.parents.as_ref().map(|parents| &parents[rows.start..rows.end - 1])
    }

    /// The rows of probabilities of a sequence's draft, if it has them.
    pub fn draft_probs(&self, rows: &Range<usize>, vocabulary: usize) -> Option<&[f32]> {
        let all = self.draft_probs.as_ref()?;
        Some(&all[rows.start * vocabulary..(rows.end - 1) * vocabulary])
    }

    pub fn vocabulary(&self, matrix: &Matrix) -> usize {
        self.token_map.as_ref().map_or(matrix.shape.columns, |&(_, vocabulary)| vocabulary)
    }

    /// The logits that some rows are given.
    pub fn logits_of(&self, matrix: &Matrix, rows: &Range<usize>) -> Shape {
        if self.row_map.is_some() { matrix.shape } else { rows_of(matrix.shape, rows.clone()) }
    }

    pub fn edits_before(&self, step: usize) -> impl Iterator<Item = &Edit> {
        self.edits.iter().filter(move |(own, _)| *own == step).map(|(_, edit)| edit)
    }

    pub fn is_spoiled(&self, slot: usize) -> bool {
        self.garbage.iter().chain(&self.noise).any(|(spoiled, ..)| *spoiled == slot)
    }

    /// The slots whose progress is part of the answer. Reading one back is slow, so a large batch
    /// has only its first ones watched.
    pub fn watched_slots(&self) -> impl Iterator<Item = usize> {
        let most = if self.options.chain { 64 } else { self.arrays.is_none().into() };
        (0..self.requests.len().min(most)).filter(|&slot| !self.is_spoiled(slot))
    }

    /// The rows whose slots have noise.
    pub fn unpredictable_rows(&self) -> Vec<usize> {
        let rows = self.steps.iter().flat_map(|step| step.clone().map(move |row| (step, row)));
        let noisy = |slot: u32| self.noise.iter().any(|(noisy, ..)| *noisy == slot as usize);
        rows.filter(|&(step, row)| noisy(self.slot_of(step, row))).map(|(_, row)| row).collect()
    }
}
