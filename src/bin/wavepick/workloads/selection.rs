//! The workloads of top-k and the sampler.

use wavepick::Result;
use wavepick::{LogProbs, Logits, NONE, Picker, SamplerOptions, Sampling, Shape, TopK};

use super::{Kind, Workload};
use crate::conformance::rows::gaussian;

/// A masked row is −inf except for so many blocks.
pub(super) const KEPT_BLOCKS: usize = 2048;

#[derive(Clone, Debug)]
pub(super) struct Selection {
    pub shape: Shape,
    /// For top-k, most logits are −inf. For sampling, each row has a grammar mask.
    masked: bool,
    pub task: Task,
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "its selection is boxed")]
pub(super) enum Task {
    TopK(usize),
    Sample(Sampling, SamplerOptions),
}

/// Sparse attention, which has the large k, does not need its indices ranked.
pub(super) fn top_k_options(k: usize) -> TopK {
    TopK::new(k).index_order(k > 256)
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
        (name, Selection { shape: Shape::new(rows, columns), masked: false, task })
    };
    let top_k = |name, rows, columns, k| workload(name, rows, columns, Task::TopK(k));
    let masked = |(name, selection)| (name, Selection { masked: true, ..selection });

    // Unchained, so that every call does the same work and can be checked.
    let (warm, any) = (Sampling::new().temperature(0.8), SamplerOptions::new().chain(false));
    let filtered = warm.clone().top_k(50).top_p(0.8);
    let small_k = Task::Sample(filtered.clone(), any.clone().promise_top_k(50));
    let full = |tokens: usize| {
        let mut rng = fastrand::Rng::with_seed(1);
        let history: Vec<_> = (0..tokens).map(|_| rng.u32(..VOCABULARY as u32)).collect();
        let request = filtered.clone().history(&history).repetition_penalty(1.1);
        let options = any.clone().promise_top_k(50).masks(true).bias_and_penalties(true);
        Task::Sample(request.frequency_penalty(0.2).presence_penalty(0.3), options)
    };
    let reporting = Task::Sample(
        filtered.clone().log_probs(LogProbs::Raw, 5),
        any.clone().promise_top_k(50).log_probs(5),
    );
    let plain = Task::Sample(warm.clone(), any.clone().promise_no_filters());
    let top_p = Task::Sample(warm.top_p(0.9), any.clone());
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
            Task::Sample(filtered.clone(), any.clone()),
        ),
        workload("sample-top-k-batch", 64, VOCABULARY, small_k),
        workload("sample-plain", 1, VOCABULARY, plain.clone()),
        workload("sample-plain-batch", 64, VOCABULARY, plain),
        workload("sample-top-p", 1, VOCABULARY, top_p.clone()),
        workload("sample-top-p-batch", 64, VOCABULARY, top_p),
        workload("sample-log-probs", 1, VOCABULARY, reporting),
        masked(workload("sample-full", 1, VOCABULARY, full(256))),
        masked(workload("sample-full-batch", 64, VOCABULARY, full(256))),
        masked(workload("sample-full-32k", 1, VOCABULARY, full(32_768))),
        masked(workload("sample-full-32k-batch", 64, VOCABULARY, full(32_768))),
    ];
    let finish = |(name, selection): (_, Selection)| Workload {
        name,
        shape: selection.shape,
        kind: Kind::Selection(Box::new(selection)),
    };
    named.map(finish).into()
}

impl Selection {
    /// Standard normal values, or three times that for sampling.
    pub fn logits(&self) -> Vec<f32> {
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

    /// The indices or the tokens.
    pub fn on_cpu(&self, logits: &[f32]) -> Result<Vec<u32>> {
        let logits = Logits::new(logits, self.shape);
        match &self.task {
            &Task::TopK(k) => Ok(Picker::cpu().top_k(logits, &top_k_options(k))?.indices),
            Task::Sample(request, _) => {
                let masks = self.masks();
                let logits =
                    masks.iter().fold(logits, |all, (words, shape)| all.masks(words, *shape));
                let draws = Picker::cpu().sample(logits, &self.requests(request))?;
                Ok(draws.iter().map(|draw| draw.token.unwrap_or(NONE)).collect())
            }
        }
    }

    /// A request for each row, each with its own seed.
    pub fn requests(&self, request: &Sampling) -> Vec<Sampling> {
        (0..self.shape.rows as u64).map(|seed| request.clone().seed(seed)).collect()
    }
}
