//! A case: an input, an operation, and what a right answer looks like.

use std::fmt::Debug;

use super::floats::{AttentionInputs, HeadInputs, MarkovInputs};
use super::{oracle, script::Script};
use crate::ops::ranges::{Ranges, Sequences};
use crate::{Candidate, NONE, Progress, Shape, Status, TopK, bf16, f16};
use crate::{Draw, Element, ElementType, Error, LogSumExp, Ranked, SamplerOptions, Sampling};

/// Logits of any element type, as one word of bits each.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub element: ElementType,
    pub words: Vec<u32>,
    pub shape: Shape,
}

impl Matrix {
    pub fn new(element: ElementType, values: &[f32], shape: Shape) -> Self {
        let encode = |&value: &f32| match element {
            ElementType::F32 => value.to_bits(),
            ElementType::F16 => f16::from_f32(value).to_bits().into(),
            ElementType::Bf16 => bf16::from_f32(value).to_bits().into(),
        };
        Self { element, words: values.iter().map(encode).collect(), shape }
    }

    pub fn row(values: &[f32]) -> Self {
        Self::rows(1, values)
    }

    pub fn rows(rows: usize, values: &[f32]) -> Self {
        Self::new(ElementType::F32, values, Shape::new(rows, values.len() / rows))
    }

    /// One row, seen `rows` times.
    pub fn repeated(rows: usize, values: &[f32]) -> Self {
        Self::new(ElementType::F32, values, Shape::new(rows, values.len()).with_stride(0))
    }

    pub fn decode(&self, word: u32) -> f32 {
        match self.element {
            ElementType::F32 => f32::from_bits(word),
            ElementType::F16 => f16::from_bits(word as u16).into(),
            ElementType::Bf16 => bf16::from_bits(word as u16).into(),
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        match self.element.bytes() {
            4 => bytemuck::cast_slice(&self.words).to_vec(),
            _ => self.words.iter().flat_map(|&word| (word as u16).to_le_bytes()).collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Operation {
    TopK(TopK),
    Sample(Box<Script>),
    Head(Box<HeadInputs>),
    Markov(Box<MarkovInputs>),
    Attention(Box<AttentionInputs>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Answer {
    pub indices: Vec<u32>,
    pub values: Vec<u32>,
    pub log_sum_exp: Vec<LogSumExp>,
    pub draws: Vec<Draw>,
    /// For each verified sequence.
    pub accepted: Vec<usize>,
    /// For each watched slot, after the last step.
    pub progress: Vec<Progress>,
    /// The head's logits, or attention's output.
    pub floats: Vec<f32>,
    /// The head's logits again, from each token by itself.
    pub alone: Vec<f32>,
    /// Of a draft or of attention, on a device.
    pub status: Status,
    pub error: Option<Error>,
    pub is_from_device: bool,
}

impl<T: Element> From<Ranked<T>> for Answer {
    fn from(ranked: Ranked<T>) -> Self {
        let values = ranked.values.iter().map(|value| value.to_word()).collect();
        Self { indices: ranked.indices, values, log_sum_exp: ranked.log_sum_exp, ..Self::default() }
    }
}

impl Answer {
    pub fn tokens(&self) -> Vec<Option<u32>> {
        self.draws.iter().map(|draw| draw.token).collect()
    }

    pub fn statuses(&self) -> Vec<Status> {
        self.draws.iter().map(|draw| draw.status).collect()
    }

    fn blames(&self, argument: &str) -> bool {
        self.error.as_ref().is_some_and(|error| error.to_string().starts_with(argument))
    }

    pub fn set_progress(&mut self, script: &Script, requests: &[Sampling]) {
        self.progress =
            script.watched_slots().map(|slot| script.progress(&requests[slot])).collect();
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
    /// The case is an error, which its statement describes.
    pub refused: bool,
    pub device: OnDevice,
    pub statement: Option<Statement>,
}

/// What only a device can be put through. The CPU runs the case without it.
#[derive(Default)]
pub(super) struct OnDevice {
    pub prepared_for: Option<Shape>,
    pub binding_limit: Option<u64>,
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
            sequences: Sequences::default(),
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

    /// Changes a sampling case's script.
    pub fn with(mut self, change: impl FnOnce(&mut Script)) -> Self {
        if let Operation::Sample(script) = &mut self.operation {
            change(script);
        }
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

    pub fn with_lengths(self, lengths: Vec<i32>) -> Self {
        Self { lengths: Some(lengths), ..self }
    }

    /// Prepares for a larger shape, which takes another path, or shares another case's kernels.
    pub fn prepared_for(mut self, rows: usize, columns: usize) -> Self {
        let own_rows = match &self.operation {
            Operation::Sample(script) => script.most_rows(),
            _ => self.matrix.shape.rows,
        };
        let columns = columns.max(self.matrix.shape.columns);
        self.device.prepared_for = Some(Shape::new(rows.max(own_rows), columns));
        self
    }

    /// States something about the answer that does not come from the oracle.
    pub fn where_answer(self, holds: impl Fn(&Answer) -> bool + Send + Sync + 'static) -> Self {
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

    pub fn ranges(&self) -> Ranges<&[i32]> {
        let (starts, lengths) = (self.starts.as_deref(), self.lengths.as_deref());
        Ranges { starts, lengths, sequences: self.sequences }
    }

    pub fn operation_name(&self) -> &'static str {
        match &self.operation {
            Operation::TopK(options) if options.k == 1 => "argmax",
            Operation::TopK(_) => "topk",
            Operation::Sample(script) if script.options.verify => "verify",
            Operation::Sample(_) => "sample",
            Operation::Head(_) => "head",
            Operation::Markov(_) => "markov",
            Operation::Attention(_) => "attention",
        }
    }

    pub fn judge(&self, found: &Answer, expected: &Answer) -> Result<(), String> {
        if let (Some(error), false) = (&found.error, self.refused) {
            return Err(format!("refused: {error}"));
        }
        oracle::judge_floats(self, found)?;
        if !matches!(self.operation, Operation::Markov(_)) {
            compare("indices", &found.indices, &expected.indices, PartialEq::eq)?;
        }
        compare("values", &found.values, &expected.values, PartialEq::eq)?;
        compare("log_sum_exp", &found.log_sum_exp, &expected.log_sum_exp, |a, b| {
            let close = a.log_sum == b.log_sum || (a.log_sum - b.log_sum).abs() <= 1e-4;
            a.max.to_bits() == b.max.to_bits() && close
        })?;
        if let (Operation::Sample(script), false) = (&self.operation, self.refused) {
            let mut draws = found.draws.clone();
            for row in script.unpredictable_rows() {
                let in_range = |token: u32| (token as usize) < self.matrix.shape.columns;
                if let Some(draw) =
                    draws.get_mut(row).filter(|draw| draw.token.is_none_or(in_range))
                {
                    draw.clone_from(&expected.draws[row]);
                }
            }
            compare("draws", &draws, &expected.draws, |a, b| {
                same_draw(a, b) && (a.kept == b.kept || !script.options.count_kept)
            })?;
            compare("accepted", &found.accepted, &expected.accepted, PartialEq::eq)?;
            compare("progress", &found.progress, &expected.progress, PartialEq::eq)?;
        }
        match &self.statement {
            Some(holds) if !holds(found) => {
                Err("the answer is not the one that the case states".into())
            }
            _ => Ok(()),
        }
    }
}

/// All but `kept`, with log-probabilities within their tolerance.
fn same_draw(a: &Draw, b: &Draw) -> bool {
    let close = |a: f32, b: f32| a == b || (a - b).abs() <= 1e-4 + 1e-6 * a.abs().min(b.abs());
    let same = |(a, b): (&Candidate, &Candidate)| {
        (a.token, a.logit) == (b.token, b.logit) && close(a.log_prob, b.log_prob)
    };
    (a.token, a.status, a.log_prob.is_some(), a.best.len())
        == (b.token, b.status, b.log_prob.is_some(), b.best.len())
        && a.log_prob.zip(b.log_prob).is_none_or(|(a, b)| close(a, b))
        && a.best.iter().zip(&b.best).all(same)
}

fn compare<T: Debug>(
    what: &str,
    found: &[T],
    expected: &[T],
    same: impl Fn(&T, &T) -> bool,
) -> Result<(), String> {
    if found.len() != expected.len() {
        return Err(format!("{} {what}, expected {}", found.len(), expected.len()));
    }
    match found.iter().zip(expected).position(|(a, b)| !same(a, b)) {
        Some(at) => Err(format!("{what}[{at}] is {:?}, expected {:?}", found[at], expected[at])),
        None => Ok(()),
    }
}
