//! The workloads of the output head and the draft kernels, at the sizes of a real model.

use fastrand::Rng;
use wavepick::BlockFormat::{self, *};
use wavepick::Products::{self, *};
use wavepick::{AttentionShape, Logits, Picker, Result, Shape, WeightShape};

use super::timer::Call;
use super::{Kind, Workload};
use crate::conformance::floats::{AttentionInputs, MarkovInputs, Noise, Quantised, gaussians};
use crate::conformance::matrix::Matrix;
use crate::conformance::oracle::floats as oracle;
use crate::conformance::settings::Sampling;

const VOCABULARY: usize = 129_280;
const HIDDEN_WIDTH: usize = 4096;
const MARKOV_WIDTH: usize = 256;
const DRAFT: usize = 5;
const ATTENTION: AttentionShape = AttentionShape::new(DRAFT, 64, 512, 160);
const RING: [u32; 2] = [100, 133];
/// The oracle is slow, so it checks one in so many of the head's rows.
const CHECKED_EVERY: usize = 61;

#[derive(Clone, Copy, Debug)]
pub(super) enum Task {
    Head(BlockFormat, Products),
    /// Whether it draws with a slot's noise.
    Markov(bool),
    Attention,
}

/// Each comes with its standard normal hidden states, logits or queries.
pub(super) enum Inputs {
    Head(Quantised, Products, Vec<f32>),
    Markov(MarkovInputs, Vec<f32>),
    Attention(AttentionInputs, Vec<f32>),
}

fn workload(name: &'static str, shape: Shape, task: Task) -> Workload {
    Workload { name, shape, kind: Kind::Floats(task) }
}

/// The head's large batches, for a device with matrix instructions.
pub fn by_matrices() -> Vec<Workload> {
    let pair = |(exact, rounded, format, tokens)| {
        [(exact, Matrices), (rounded, RoundedMatrices)].map(|(name, products)| {
            workload(name, Shape::new(tokens, VOCABULARY), Task::Head(format, products))
        })
    };
    let batches = [
        ("head-q4_k-32-matrices", "head-q4_k-32-rounded", Q4K, 32),
        ("head-q4_k-128-matrices", "head-q4_k-128-rounded", Q4K, 128),
        ("head-q6_k-32-matrices", "head-q6_k-32-rounded", Q6K, 32),
        ("head-q8_0-32-matrices", "head-q8_0-32-rounded", Q8_0, 32),
        ("head-bf16-32-matrices", "head-bf16-32-rounded", Bf16, 32),
    ];
    batches.into_iter().flat_map(pair).collect()
}

pub(super) fn all() -> Vec<Workload> {
    let head = |name, format, tokens| {
        workload(name, Shape::new(tokens, VOCABULARY), Task::Head(format, Vectors))
    };
    vec![
        head("head-q4_k", Q4K, 1),
        head("head-q4_k-6", Q4K, 6),
        head("head-q4_k-32", Q4K, 32),
        head("head-q4_k-128", Q4K, 128),
        head("head-q5_k", Q5K, 1),
        head("head-q5_k-6", Q5K, 6),
        head("head-q6_k", Q6K, 1),
        head("head-q6_k-6", Q6K, 6),
        head("head-q6_k-32", Q6K, 32),
        head("head-q8_0", Q8_0, 1),
        head("head-q8_0-6", Q8_0, 6),
        head("head-q8_0-32", Q8_0, 32),
        head("head-bf16", Bf16, 1),
        head("head-bf16-6", Bf16, 6),
        head("head-bf16-32", Bf16, 32),
        head("head-q4_0", Q4_0, 1),
        head("head-f16", F16, 1),
        workload("markov", Shape::new(DRAFT, VOCABULARY), Task::Markov(false)),
        workload("markov-noise", Shape::new(DRAFT, VOCABULARY), Task::Markov(true)),
        workload(
            "attention",
            Shape::new(DRAFT * ATTENTION.heads, ATTENTION.width),
            Task::Attention,
        ),
    ]
}

impl Inputs {
    pub fn new(task: Task, shape: Shape) -> Self {
        let rng = &mut Rng::with_seed(0);
        let values = shape.rows * shape.columns;
        match task {
            Task::Head(format, products) => Self::Head(
                Quantised::random(WeightShape::new(format, shape.columns, HIDDEN_WIDTH), rng),
                products,
                gaussians(shape.rows * HIDDEN_WIDTH, rng),
            ),
            Task::Markov(draws) => {
                let noise = if draws {
                    Noise::Of(Sampling::new().temperature(0.8).into())
                } else {
                    Noise::None
                };
                let inputs = MarkovInputs::random(shape.columns, MARKOV_WIDTH, rng);
                Self::Markov(MarkovInputs { noise, ..inputs }, gaussians(values, rng))
            }
            Task::Attention => Self::Attention(
                AttentionInputs::random(ATTENTION, RING, rng),
                gaussians(values, rng),
            ),
        }
    }

    /// Holds the words of an output to the oracle.
    pub fn check(&self, workload: &Workload, output: &[u32]) -> anyhow::Result<()> {
        let floats = bytemuck::cast_slice(output);
        let verdict = match self {
            Self::Head(weights, products, hidden) => {
                oracle::head(weights, *products, hidden, floats, CHECKED_EVERY)
            }
            Self::Markov(inputs, logits) => {
                oracle::markov(inputs, &Matrix::rows(DRAFT, logits), output)
            }
            Self::Attention(inputs, queries) => oracle::attention(inputs, queries, floats),
        };
        verdict.map_err(|fault| anyhow::anyhow!("{} gave a wrong answer: {fault}", workload.name))
    }

    pub fn on_cpu(self, shape: Shape) -> Result<Call<'static>> {
        let picker = Picker::cpu();
        Ok(match self {
            Self::Head(weights, _, hidden) => {
                let head = picker.load_head(weights.shape, &weights.bytes)?;
                Box::new(move || head.logits(&hidden).map(bytemuck::cast_vec))
            }
            Self::Markov(MarkovInputs { embeddings, weights, first_token, noise, .. }, logits) => {
                let markov =
                    picker.load_markov(weights.shape, &embeddings.bytes, &weights.bytes)?;
                Box::new(move || match &noise {
                    Noise::Of(request) => markov.draft_with_noise_of(
                        Logits::new(&logits, shape),
                        first_token,
                        &request.build(),
                    ),
                    _ => markov.draft(Logits::new(&logits, shape), first_token),
                })
            }
            Self::Attention(inputs, queries) => {
                Box::new(move || picker.attention(&inputs.borrow(&queries)).map(bytemuck::cast_vec))
            }
        })
    }
}
