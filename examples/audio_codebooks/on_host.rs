//! The engine keeps its own sampler and random numbers, and reads back only what they need.

use wavepick::wgpu31::{Bound, TopKBuffers, wgpu};
use wavepick::{ElementType, Shape, TopK};

use crate::model::Model;
use crate::{CODES, Result, TEMPERATURE, TOP_K, TOP_P};

/// The best tokens, best first, with their probabilities in the whole row at temperature 1.
pub struct Shortlist(Vec<(u32, f64)>);

impl Shortlist {
    pub fn from_all_logits(logits: &[f32]) -> Self {
        let mut ranked: Vec<_> = (0..).zip(logits.iter().map(|&logit| f64::from(logit))).collect();
        let by_rank = |a: &(u32, f64), b: &(u32, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
        ranked.select_nth_unstable_by(TOP_K, by_rank).0.sort_unstable_by(by_rank);
        let weight = |logit: f64| (logit - ranked[0].1).exp();
        let total: f64 = ranked.iter().map(|&(_, logit)| weight(logit)).sum();
        Self(ranked[..TOP_K].iter().map(|&(token, logit)| (token, weight(logit) / total)).collect())
    }

    fn running_mass(&self) -> impl Iterator<Item = f64> {
        self.0.iter().scan(0.0, |sum, (_, probability)| {
            *sum += probability;
            Some(*sum)
        })
    }

    /// Whether the log-sum-exp's tolerance could move top-p's cut.
    pub fn is_close_to_top_p(&self) -> bool {
        self.running_mass().any(|sum| (sum - f64::from(TOP_P)).abs() <= 2e-4)
    }

    /// Filters as Fish Audio does, and draws with a number from 0 to 1.
    pub fn draw(&self, random: f64) -> u32 {
        let count = self.running_mass().filter(|&sum| sum <= f64::from(TOP_P)).count().max(1);
        let kept = &self.0[..count];
        let weight =
            |&(_, probability): &(u32, f64)| probability.powf(f64::from(TEMPERATURE).recip());
        let mut left = random * kept.iter().map(weight).sum::<f64>();
        let drawn = kept.iter().find(|entry| {
            left -= weight(entry);
            left < 0.0
        });
        drawn.unwrap_or(&kept[count - 1]).0
    }
}

pub struct SmallReadBack {
    top_k: Bound,
    /// The indices, the values and the log-sum-exp, side by side for one read.
    output: wgpu::Buffer,
}

impl SmallReadBack {
    pub fn new(model: &Model) -> Result<Self> {
        let (shape, list) = (Shape::new(1, CODES), 4 * TOP_K as u64);
        let options = TopK::new(TOP_K).values(true).log_sum_exp(1.0);
        let top_k = model.context.prepare_top_k(ElementType::F32, shape, &options)?;
        let output = model.context.create_buffer(2 * list + 8)?;
        let scratch = model.context.create_buffer(top_k.scratch_bytes())?;
        let buffers = TopKBuffers::new(model.logits.slice(..), shape, output.slice(..list))
            .values(output.slice(list..2 * list))
            .log_sum_exp(output.slice(2 * list..))
            .scratch(scratch.slice(..));
        Ok(Self { top_k: top_k.bind(&buffers)?, output })
    }

    pub fn step(&self, model: &Model, last_token: u32) -> Result<Shortlist> {
        model.feed(last_token);
        model.submit(|pass| {
            model.record(pass);
            self.top_k.record_in(pass);
        });
        let words: Vec<u32> = model.context.read(self.output.slice(..))?;
        let float = |word: usize| f64::from(f32::from_bits(words[word]));
        let (max, log_sum) = (float(2 * TOP_K), float(2 * TOP_K + 1));
        let entry = |rank| (words[rank], (float(TOP_K + rank) - max - log_sum).exp());
        Ok(Shortlist((0..TOP_K).map(entry).collect()))
    }
}
