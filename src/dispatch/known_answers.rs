//! A few calls that a device must answer as the CPU does before it is used, for an API whose drivers
//! and compilers the kernels have not been tested on.
//!
//! Each aims at something that such a compiler may change: the lanes of a subgroup, the order and
//! range of floats under fast-math, and which products are fused.

use super::{Context, Gpu, SamplerBuffers, host};
use crate::{AttentionInputs, AttentionShape, BlockFormat, ElementType, Logits, Products};
use crate::{Result, SamplerOptions, Sampling, Shape, SlotCapacity, TopK, WeightShape, cpu, f16};

/// Long enough for several workgroups, and odd, so that the later rows are not aligned.
const COLUMNS: usize = 20_001;

/// From −8 to 8, with ties.
fn scattered(count: usize) -> Vec<f32> {
    Vec::from_iter((0..count).map(|place| (place % 1009 * 7919 % 1009) as f32 / 64.0 - 8.0))
}

fn are_close(found: &[f32], expected: &[f32], tolerance: f32) -> bool {
    let is_close = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance || (a.is_nan() && b.is_nan());
    found.iter().zip(expected).all(is_close)
}

impl<G: Gpu> Context<G> {
    /// What it gets wrong first, if anything. A device that is refused a head is not asked for one.
    pub(crate) async fn wrong_answer(&self, has_head: bool) -> Result<Option<&'static str>> {
        Ok(if !self.scans_rightly().await? {
            Some("top-k, which counts across a subgroup's lanes")
        } else if !self.samples_rightly().await? {
            Some("sampling, whose bounds fast-math can break")
        } else if !self.attends_rightly(0.25).await? {
            Some("attention, whose infinite sinks fast-math can spoil")
        } else if has_head && !self.multiplies_rightly().await? {
            Some("the output head, whose bits must not depend on the batch")
        } else {
            None
        })
    }

    /// Entries in index order get their places from scans that every lane adds to.
    async fn scans_rightly(&self) -> Result<bool> {
        let mut values = scattered(2 * COLUMNS);
        values[..4].copy_from_slice(&[f32::NAN, f32::NEG_INFINITY, -0.0, f32::from_bits(1)]);
        let logits = Logits::new(&values, Shape::new(2, COLUMNS));
        let options = TopK::new(200).index_order(true);
        let found = host::top_k(self, &logits.raw(), &options).await?;
        Ok(found.indices == cpu::top_k(&logits, &options)?.indices)
    }

    /// Each of the sampler's routes. Most rows lie so far from 0 that their masses are lost if they are
    /// scaled before the best is subtracted.
    async fn samples_rightly(&self) -> Result<bool> {
        let warm = |seed| Sampling::new().temperature(1.5).seed(seed);
        let mut requests = vec![warm(0).top_k(40).min_p(0.5), warm(1).top_p(0.9), warm(2)];
        let mut values = scattered(3 * COLUMNS);
        values[1..3].copy_from_slice(&[f32::NAN, f32::NEG_INFINITY]);
        for row in 3..19 {
            requests.push(warm(row).top_p(0.5));
            let start = values.len();
            values.resize(start + COLUMNS, 0.0);
            for (rank, logit) in values[start..].iter_mut().step_by(2503).enumerate() {
                *logit = (16_000_000 + 7 * row - rank as u64 / 2) as f32;
            }
        }
        let shape = Shape::new(requests.len(), COLUMNS);

        // `host::sample` counts the kept tokens, and so never relies on floats.
        let sampler = self.prepare_sampler(ElementType::F32, shape, &SamplerOptions::new())?;
        let slots = self.create_slots(shape.rows, SlotCapacity::new())?;
        requests.iter().enumerate().try_for_each(|(slot, request)| slots.write(slot, request))?;
        let (logits, results) =
            (self.upload(&values)?, self.create_buffer(sampler.result_bytes())?);
        let scratch = self.create_buffer(sampler.scratch_bytes())?;
        let [logits, results, scratch] = [&logits, &results, &scratch].map(|all| G::slice(all, ..));
        self.run(&[
            sampler.bind(&SamplerBuffers::new(logits, shape, &slots, results).scratch(scratch))?
        ])?;
        let found = sampler.read_draws_async(results, shape.rows).await?;
        let expected = cpu::sample(&Logits::new(&values, shape), &requests)?;
        Ok(found.iter().zip(expected).all(|(a, b)| (a.token, a.status) == (b.token, b.status)))
    }

    /// Two heads have infinite sinks, and the other has this value in its query.
    pub(crate) async fn attends_rightly(&self, value: f32) -> Result<bool> {
        let (kv, mut queries) = (scattered(70 * 8), [0.25; 24]);
        queries[9] = value;
        let sinks = [f32::NEG_INFINITY, 0.0, f32::INFINITY];
        let inputs = AttentionInputs::new(AttentionShape::new(1, 3, 8, 70), &queries, &kv, &sinks);
        Ok(are_close(&host::attention(self, &inputs).await?, &cpu::attention(&inputs)?, 1e-3))
    }

    /// No product is exact, so a sum that is fused or ordered in another way has other bits.
    async fn multiplies_rightly(&self) -> Result<bool> {
        let shape = WeightShape::new(BlockFormat::Q8_0, 70, 256);
        let mut weights =
            Vec::from_iter((0..70 * shape.row_bytes()).map(|at| (at * at % 251) as u8));
        for block in weights.chunks_mut(shape.format.block_bytes()) {
            block[..2].copy_from_slice(&f16::from_f32(0.0123).to_le_bytes());
        }
        let hidden = Vec::from_iter(scattered(7 * 256).into_iter().map(|value| value / 7.0));
        let head = host::LoadedHead::new(self, shape, &weights, Products::Vectors)?;
        let together = head.logits(bytemuck::cast_slice(&hidden), ElementType::F32).await?;
        let mut apart = Vec::new();
        for states in [&hidden[..256], &hidden[256..]] {
            apart.append(&mut head.logits(bytemuck::cast_slice(states), ElementType::F32).await?);
        }
        Ok(together == apart && are_close(&together, &cpu::head(&shape, &weights, &hidden)?, 2e-3))
    }
}
