//! The workloads of top-k, the sampler and scoring.

use wavepick::{Element, ElementType, Result, bf16};
use wavepick::{
    LogProbs, Logits, NONE, Picker, Preset, SamplerOptions, Sampling, Scoring, Shape, SlotCapacity,
    TopK,
};

use super::{Kind, Workload, extras};
use crate::conformance::real_logits::{SMOLLM2_ROWS, smollm2};
use crate::conformance::rows::gaussian;

/// A masked row is −inf except for so many blocks.
pub(super) const KEPT_BLOCKS: usize = 2048;

#[derive(Clone, Debug)]
pub(super) struct Selection {
    pub shape: Shape,
    /// For top-k, most logits are −inf. For sampling, each row has a grammar mask.
    masked: bool,
    /// A model's logits in bf16, and not random ones in f32.
    is_real: bool,
    pub task: Task,
}

#[derive(Clone, Debug)]
pub(super) enum Task {
    TopK(usize),
    /// Of one token in each row.
    Score,
    Sample(Sampler),
}

#[derive(Clone, Debug)]
pub(super) struct Sampler {
    /// The rows take these requests in turn.
    pub kinds: Vec<Sampling>,
    pub options: SamplerOptions,
    pub capacity: SlotCapacity,
    pub is_guided: bool,
}

impl Sampler {
    /// It is unchained, so that every call does the same work and can be checked.
    pub fn new(kinds: Vec<Sampling>, options: SamplerOptions) -> Self {
        let capacity = SlotCapacity::new().history(kinds[0].progress().history.len());
        Self { kinds, options: options.chain(false), capacity, is_guided: false }
    }

    /// A request for each row, each with its own seed.
    pub fn requests(&self, rows: usize) -> Vec<Sampling> {
        let kinds = self.kinds.iter().cycle();
        (0..rows as u64).zip(kinds).map(|(seed, kind)| kind.clone().seed(seed)).collect()
    }
}

/// A workload's logits.
pub(super) enum Values {
    F32(Vec<f32>),
    Bf16(Vec<bf16>),
}

impl Values {
    pub fn bytes(&self) -> (ElementType, &[u8]) {
        match self {
            Self::F32(values) => (ElementType::F32, bytemuck::cast_slice(values)),
            Self::Bf16(values) => (ElementType::Bf16, bytemuck::cast_slice(values)),
        }
    }
}

/// Sparse attention, which has the large k, takes its indices in any order.
pub(super) fn top_k_options(k: usize) -> TopK {
    TopK::new(k).any_order(k > 256)
}

/// Puts each row's indices in order, where the options leave that open.
pub(super) fn settle(indices: &mut [u32], k: usize, options: &TopK) {
    if *options == TopK::new(k).any_order(true) {
        indices.chunks_mut(k).for_each(<[u32]>::sort_unstable);
    }
}

/// So many of a row's blocks of 8, at random.
pub(super) fn kept_blocks<'a>(
    row: &'a mut [f32],
    count: usize,
    rng: &mut fastrand::Rng,
) -> Vec<&'a mut [f32]> {
    let mut blocks: Vec<_> = row.chunks_mut(8).collect();
    rng.shuffle(&mut blocks);
    blocks.truncate(count);
    blocks
}

pub(super) fn all() -> Vec<Workload> {
    const VOCABULARY: usize = 151_936;
    let workload = |name, rows, columns, task| {
        (name, Selection { shape: Shape::new(rows, columns), masked: false, is_real: false, task })
    };
    let top_k = |name, rows, columns, k| workload(name, rows, columns, Task::TopK(k));
    let masked = |(name, selection)| (name, Selection { masked: true, ..selection });
    let real = |(name, selection)| (name, Selection { is_real: true, ..selection });

    let sample = |kinds, options| Task::Sample(Sampler::new(kinds, options));
    let (warm, any) = (Sampling::new().temperature(0.8), SamplerOptions::new());
    let filtered = warm.clone().top_k(50).top_p(0.8);
    let small_k = sample(vec![filtered.clone()], any.clone().promise_top_k(50));
    let full = |tokens: usize| {
        let mut rng = fastrand::Rng::with_seed(1);
        let history: Vec<_> = (0..tokens).map(|_| rng.u32(..VOCABULARY as u32)).collect();
        let request = filtered.clone().history(&history).repetition_penalty(1.1);
        let options = any.clone().promise_top_k(50).masks(true).bias_and_penalties(true);
        sample(vec![request.frequency_penalty(0.2).presence_penalty(0.3)], options)
    };
    let reporting = sample(
        vec![filtered.clone().log_probs(LogProbs::Raw, 5)],
        any.clone().promise_top_k(50).log_probs(5),
    );
    let plain = sample(vec![warm.clone()], any.clone().promise_no_filters());
    let top_p = sample(vec![warm.clone().top_p(0.9)], any.clone());
    let large_k = sample(vec![warm.clone().top_k(1000).top_p(0.95)], any.clone());
    let llama_cpp = Sampling::from(Preset::LLAMA_CPP);
    let mixed = vec![
        llama_cpp.clone(),
        Sampling::new().temperature(0.0),
        Sampling::new(),
        Sampling::new().top_p(0.95),
        Sampling::new().temperature(0.6).top_k(20).top_p(0.95),
        Sampling::new().temperature(0.7).top_p(0.9),
        Sampling::new().min_p(0.05),
        warm.clone().top_k(50),
    ];
    let named = [
        top_k("topk-codebook", 1, 4096, 50),
        top_k("topk-codebook-256", 1, 4096, 256),
        top_k("topk-vocab", 1, VOCABULARY, 50),
        top_k("topk-200k", 1, 200_000, 40),
        top_k("topk-vocab-batch", 64, VOCABULARY, 50),
        top_k("topk-sparse-10k", 24, 10_000, 512),
        top_k("topk-sparse-100k", 24, 100_000, 512),
        masked(top_k("topk-sparse-100k-masked", 24, 100_000, 512)),
        top_k("topk-sparse-1m", 24, 1_000_000, 512),
        top_k("topk-sparse-1m-batch", 96, 1_000_000, 512),
        masked(top_k("topk-sparse-1m-masked", 96, 1_000_000, 512)),
        top_k("topk-large-k", 64, 131_072, 2048),
        top_k("topk-many-rows", 4096, 4096, 32),
        top_k("topk-router", 16_384, 256, 8),
        top_k("argmax-vocab", 1, VOCABULARY, 1),
        top_k("argmax-verify", 6, 129_280, 1),
        top_k("argmax-batch", 256, VOCABULARY, 1),
        workload("sample-codebook", 1, 4096, small_k.clone()),
        workload("sample-top-k", 1, VOCABULARY, small_k.clone()),
        workload(
            "sample-top-k-no-promise",
            1,
            VOCABULARY,
            sample(vec![filtered.clone()], any.clone()),
        ),
        workload("sample-top-k-batch", 64, VOCABULARY, small_k),
        workload("sample-plain", 1, VOCABULARY, plain.clone()),
        workload("sample-plain-batch", 64, VOCABULARY, plain),
        workload("sample-top-p", 1, VOCABULARY, top_p.clone()),
        workload("sample-top-p-batch", 64, VOCABULARY, top_p),
        workload("sample-large-k", 1, VOCABULARY, large_k),
        workload("sample-log-probs", 1, VOCABULARY, reporting),
        masked(workload("sample-full", 1, VOCABULARY, full(256))),
        masked(workload("sample-full-batch", 64, VOCABULARY, full(256))),
        masked(workload("sample-full-32k", 1, VOCABULARY, full(32_768))),
        masked(workload("sample-full-32k-batch", 64, VOCABULARY, full(32_768))),
        masked(workload("sample-full-128k", 1, VOCABULARY, full(131_072))),
        real(workload("sample-real", 1, VOCABULARY, sample(vec![llama_cpp], any.clone()))),
        real(workload("sample-real-batch", 64, VOCABULARY, sample(mixed, any.clone()))),
        workload("score", 1, VOCABULARY, Task::Score),
        workload("score-batch", 256, VOCABULARY, Task::Score),
    ];
    let extras = extras::all()
        .into_iter()
        .map(|(name, sampler)| real(workload(name, 1, VOCABULARY, Task::Sample(sampler))));
    let finish = |(name, selection): (_, Selection)| Workload {
        name,
        shape: selection.shape,
        kind: Kind::Selection(Box::new(selection)),
    };
    named.into_iter().chain(extras).map(finish).collect()
}

impl Selection {
    pub fn logits(&self) -> Values {
        if self.is_real {
            Values::Bf16(self.real_logits())
        } else {
            Values::F32(self.random_logits())
        }
    }

    /// SmolLM2's rows in turn, each filled up with its own lower half.
    fn real_logits(&self) -> Vec<bf16> {
        let model = smollm2();
        let widened = |row: &[f32]| {
            let mut sorted = row.to_vec();
            let middle = *sorted.select_nth_unstable_by(row.len() / 2, f32::total_cmp).1;
            let filling = row.iter().filter(|&&logit| logit < middle).cycle();
            let logits = row.iter().chain(filling).take(self.shape.columns);
            Vec::from_iter(logits.map(|&logit| bf16::from_f32(logit)))
        };
        let rows = Vec::from_iter(model.chunks(model.len() / SMOLLM2_ROWS).map(widened));
        // Settings take turns too, so the rows move on after each round of them.
        (0..self.shape.rows).flat_map(|row| rows[(row + row / 8) % rows.len()].clone()).collect()
    }

    /// Standard normal values, or three times that for sampling.
    fn random_logits(&self) -> Vec<f32> {
        let mut rng = fastrand::Rng::with_seed(0);
        let samples = matches!(self.task, Task::Sample(..));
        let spread = if samples { 3.0 } else { 1.0 };
        let mut logits = vec![f32::NEG_INFINITY; self.shape.rows * self.shape.columns];
        for row in logits.chunks_mut(self.shape.columns) {
            let blocks = if self.masked && !samples {
                kept_blocks(row, KEPT_BLOCKS, &mut rng)
            } else {
                vec![row]
            };
            blocks.into_iter().flatten().for_each(|logit| *logit = spread * gaussian(&mut rng));
        }
        logits
    }

    /// A mask for each row that allows half the tokens, at random, if the workload has masks.
    pub fn masks(&self) -> Option<(Vec<u32>, Shape)> {
        let mut rng = fastrand::Rng::with_seed(2);
        let shape = Shape::new(self.shape.rows, self.shape.columns.div_ceil(32));
        let has_masks = self.masked && matches!(self.task, Task::Sample(..));
        has_masks.then(|| ((0..shape.extent()).map(|_| rng.u32(..)).collect(), shape))
    }

    /// For guidance: each row with its tokens moved along by one.
    pub fn unconditional(&self) -> Option<Vec<bf16>> {
        let is_guided = matches!(&self.task, Task::Sample(sampler) if sampler.is_guided);
        let mut logits = is_guided.then(|| self.real_logits())?;
        logits.chunks_mut(self.shape.columns).for_each(|row| row.rotate_left(1));
        Some(logits)
    }

    /// The token to score in each row.
    pub fn ids(&self) -> Vec<u32> {
        (0..self.shape.rows as u32).collect()
    }

    /// The indices, the tokens or the ranks.
    pub fn on_cpu(&self, logits: &Values) -> Result<Vec<u32>> {
        match logits {
            Values::F32(values) => self.pick(values, None),
            Values::Bf16(values) => self.pick(values, self.unconditional().as_deref()),
        }
    }

    fn pick<T: Element>(&self, logits: &[T], unconditional: Option<&[T]>) -> Result<Vec<u32>> {
        let logits =
            unconditional.into_iter().fold(Logits::new(logits, self.shape), Logits::unconditional);
        match &self.task {
            &Task::TopK(k) => Ok(Picker::cpu().top_k(logits, &top_k_options(k))?.indices),
            Task::Score => Ok(Picker::cpu().score(logits, &self.ids(), &Scoring::new(1))?.ranks),
            Task::Sample(sampler) => {
                let masks = self.masks();
                let logits =
                    masks.iter().fold(logits, |all, (words, shape)| all.masks(words, *shape));
                let draws = Picker::cpu().sample(logits, &sampler.requests(self.shape.rows))?;
                Ok(draws.iter().map(|draw| draw.token.unwrap_or(NONE)).collect())
            }
        }
    }
}
