//! A case: an input, an operation, and what a right answer looks like.

use wavepick::{NONE, PageTable, Shape, Status};

use super::answer::Answer;
use super::floats::{AttentionInputs, HeadInputs, MarkovInputs};
use super::matrix::Matrix;
use super::script::Script;
use super::split::Split;
use crate::conformance::settings::{SamplerOptions, Sampling, Scoring, Sequences, TopK};

#[derive(Clone, Debug)]
pub(super) enum Operation {
    TopK(TopK),
    Sample(Box<Script>),
    /// With the ids.
    Score(Scoring, Vec<u32>),
    Head(Box<HeadInputs>),
    Markov(Box<MarkovInputs>),
    Attention(Box<AttentionInputs>),
}

impl Operation {
    /// The k of a top-k whose entries may come in any order.
    pub fn unordered_k(&self) -> Option<usize> {
        match self {
            Self::TopK(options) if options.any_order && !options.index_order => Some(options.k),
            _ => None,
        }
    }
}

type Statement = Box<dyn Fn(&Answer) -> bool + Send + Sync>;

pub(super) struct Case {
    pub name: String,
    pub matrix: Matrix,
    pub operation: Operation,
    pub starts: Option<Vec<i32>>,
    pub lengths: Option<Vec<i32>>,
    pub sequences: Sequences,
    pub spelling: Spelling,
    pub pages: Option<Pages>,
    pub split: Option<Split>,
    /// The case is an error, which its statement describes.
    pub refused: bool,
    pub device: OnDevice,
    pub statement: Option<Statement>,
}

/// How a case's starts and lengths are passed.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Spelling {
    /// Whether each is of 64 bits.
    pub wide: [bool; 2],
    /// Whether the lengths count from the row's first column.
    pub has_ends: bool,
}

/// A top-k's page table.
#[derive(Clone, Debug)]
pub(super) struct Pages {
    pub entries: Vec<u32>,
    pub shape: Shape,
    pub page_size: usize,
    pub page_count: usize,
    pub map: Option<Vec<u32>>,
}

impl Pages {
    /// With its two lists where a backend has them.
    pub fn table<List>(&self, entries: List, map: List) -> PageTable<List> {
        let table = PageTable::new(entries, self.shape, self.page_size, self.page_count);
        if self.map.is_some() { table.table_map(map) } else { table }
    }
}

/// The extremes become numbers that mean the same, and whose low words do not.
pub(super) fn widened(list: &[i32]) -> Vec<i64> {
    let widen = |(place, &entry): (usize, &i32)| match entry {
        i32::MAX => [(1 << 32) + 1, 1 << 31][place % 2],
        i32::MIN => 3 - (1 << 32),
        _ => entry.into(),
    };
    list.iter().enumerate().map(widen).collect()
}

/// What only a device can be put through. The CPU runs the case without it.
#[derive(Default)]
pub(super) struct OnDevice {
    pub prepared_for: Option<Shape>,
    pub binding_limit: Option<u64>,
    pub grid_limit: Option<u32>,
    /// Lengths that the same binding and scratch run with first.
    pub earlier_lengths: Vec<Vec<i32>>,
    /// The CPU has no such case, and leaves it out.
    pub only: bool,
}

impl Case {
    pub fn new(name: impl Into<String>, matrix: Matrix, operation: Operation) -> Self {
        Self {
            name: name.into(),
            matrix,
            operation,
            starts: None,
            lengths: None,
            sequences: Sequences::OF_ONE_ROW,
            spelling: Spelling::default(),
            pages: None,
            split: None,
            refused: false,
            device: OnDevice::default(),
            statement: None,
        }
    }

    pub fn top_k(name: impl Into<String>, matrix: Matrix, options: TopK) -> Self {
        Self::new(name, matrix, Operation::TopK(options))
    }

    pub fn sample(name: impl Into<String>, matrix: Matrix, requests: Vec<Sampling>) -> Self {
        Self::script(name, matrix, Script::new(requests))
    }

    pub fn script(name: impl Into<String>, matrix: Matrix, script: Script) -> Self {
        Self::new(name, matrix, Operation::Sample(Box::new(script)))
    }

    /// Whether a device writes its indices or tokens as `i64`. Half of all cases do, by their names.
    pub fn has_i64_ids(&self) -> bool {
        self.name.bytes().fold(0, |sum, byte| sum ^ byte).count_ones() % 2 == 1
    }

    /// Changes a sampling case's script.
    pub fn with(mut self, change: impl FnOnce(&mut Script)) -> Self {
        let Operation::Sample(script) = &mut self.operation else {
            panic!("{} has no script", self.name)
        };
        change(script);
        self
    }

    pub fn with_options(self, options: SamplerOptions) -> Self {
        self.with(|script| script.options = options)
    }

    /// Gives row `r` the mask of `width` words at `r × width`.
    pub fn with_masks(self, words: &[u32], width: usize) -> Self {
        let shape = Shape::new(self.matrix.shape.rows, width);
        self.with(|script| {
            script.masks = Some((words.to_vec(), shape));
            script.options.masks = true;
        })
    }

    pub fn with_unconditional(self, logits: Matrix) -> Self {
        self.with(|script| {
            script.unconditional = Some(logits);
            script.options.guidance = true;
        })
    }

    pub fn with_lengths(self, lengths: Vec<i32>) -> Self {
        Self { lengths: Some(lengths), ..self }
    }

    /// Prepares for a larger shape, which takes another path, or shares another case's kernels.
    pub fn prepared_for(mut self, rows: usize, columns: usize) -> Self {
        let (own_rows, own_columns) = match &self.operation {
            Operation::Sample(script) => (script.most_rows(), script.vocabulary(&self.matrix)),
            _ => (self.matrix.shape.rows, self.matrix.shape.columns),
        };
        let columns = columns.max(own_columns);
        self.device.prepared_for = Some(Shape::new(rows.max(own_rows), columns));
        self
    }

    /// States something about the answer that does not come from the oracle.
    pub fn where_answer(self, holds: impl Fn(&Answer) -> bool + Send + Sync + 'static) -> Self {
        assert!(self.statement.is_none(), "{} has a statement already", self.name);
        Self { statement: Some(Box::new(holds)), ..self }
    }

    pub fn gives_indices(self, indices: impl IntoIterator<Item = u32>) -> Self {
        let indices: Vec<_> = indices.into_iter().collect();
        self.where_answer(move |answer| answer.indices == indices)
    }

    pub fn gives_tokens(self, tokens: impl IntoIterator<Item = u32>) -> Self {
        let tokens: Vec<_> = tokens.into_iter().map(Some).collect();
        self.where_answer(move |answer| answer.tokens() == tokens)
    }

    /// The case is an error that names this argument.
    pub fn gives_error(self, argument: &'static str) -> Self {
        Self { refused: true, ..self }.where_answer(move |answer| answer.blames(argument))
    }

    /// A device gives this status, with no tokens or an output of zeros. The host can see the fault,
    /// and names this argument.
    pub fn gives_status(self, status: Status, argument: &'static str) -> Self {
        Self { refused: true, ..self }.where_answer(move |answer| {
            let is_blank = answer.indices.iter().all(|&token| token == NONE)
                && answer.floats.iter().all(|&value| value == 0.0);
            if answer.is_from_device {
                answer.status == status && is_blank
            } else {
                answer.blames(argument)
            }
        })
    }

    pub fn operation_name(&self) -> &'static str {
        match &self.operation {
            _ if self.split.is_some() => "shard",
            Operation::TopK(options) if options.k == 1 => "argmax",
            Operation::TopK(_) => "topk",
            Operation::Sample(script) if script.options.verify => "verify",
            Operation::Sample(_) => "sample",
            Operation::Score(..) => "score",
            Operation::Head(_) => "head",
            Operation::Markov(_) => "markov",
            Operation::Attention(_) => "attention",
        }
    }
}
