//! A case: an input, an operation, and what a right answer looks like.

use std::fmt::Debug;

use crate::ops::ranges::{Ranges, Sequences};
use crate::{Draw, Element, ElementType, Error, LogSumExp, Ranked, SamplerOptions, Sampling};
use crate::{Shape, TopK, bf16, f16};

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
    Sample(Vec<Sampling>, SamplerOptions),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Answer {
    pub indices: Vec<u32>,
    pub values: Vec<u32>,
    pub log_sum_exp: Vec<LogSumExp>,
    pub draws: Vec<Draw>,
    pub error: Option<Error>,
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
}

type Statement = Box<dyn Fn(&Answer) -> bool + Send>;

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
    /// (slot, word, value) written over the slots. Each must spoil its row and no other.
    pub garbage: Vec<(usize, u32, u32)>,
}

impl Case {
    fn new(name: impl Into<String>, matrix: Matrix, operation: Operation) -> Self {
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
        Self::new(name, matrix, Operation::Sample(requests, SamplerOptions::new().count_kept(true)))
    }

    pub fn with_options(mut self, replacement: SamplerOptions) -> Self {
        if let Operation::Sample(_, options) = &mut self.operation {
            *options = replacement;
        }
        self
    }

    pub fn with_lengths(self, lengths: Vec<i32>) -> Self {
        Self { lengths: Some(lengths), ..self }
    }

    /// Prepares for a larger shape, which takes another path, or shares another case's kernels.
    pub fn prepared_for(mut self, rows: usize, columns: usize) -> Self {
        let shape = self.matrix.shape;
        self.device.prepared_for =
            Some(Shape::new(rows.max(shape.rows), columns.max(shape.columns)));
        self
    }

    /// States something about the answer that does not come from the oracle.
    pub fn where_answer(self, holds: impl Fn(&Answer) -> bool + Send + 'static) -> Self {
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
        Self { refused: true, ..self }.where_answer(move |answer| {
            answer.error.as_ref().is_some_and(|error| error.to_string().starts_with(argument))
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
            Operation::Sample(..) => "sample",
        }
    }

    pub fn judge(&self, found: &Answer, expected: &Answer) -> Result<(), String> {
        if let (Some(error), false) = (&found.error, self.refused) {
            return Err(format!("refused: {error}"));
        }
        compare("indices", &found.indices, &expected.indices, PartialEq::eq)?;
        compare("values", &found.values, &expected.values, PartialEq::eq)?;
        compare("log_sum_exp", &found.log_sum_exp, &expected.log_sum_exp, |a, b| {
            let close = a.log_sum == b.log_sum || (a.log_sum - b.log_sum).abs() <= 1e-4;
            a.max.to_bits() == b.max.to_bits() && close
        })?;
        let counts = matches!(&self.operation, Operation::Sample(_, options) if options.count_kept);
        compare("draws", &found.draws, &expected.draws, |a, b| {
            (a.token, a.status) == (b.token, b.status) && (a.kept == b.kept || !counts)
        })?;
        match &self.statement {
            Some(holds) if !holds(found) => {
                Err("the answer is not the one that the case states".into())
            }
            _ => Ok(()),
        }
    }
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
