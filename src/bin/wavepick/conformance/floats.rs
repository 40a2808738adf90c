//! The inputs of the float operations, beside their matrix, and seeded weights for them.

use fastrand::Rng;
use wavepick::{AttentionShape, BlockFormat, WeightShape, f16};

use super::rows::gaussian;

/// Weights as a GGUF file holds them.
#[derive(Clone, Debug)]
pub struct Quantised {
    pub shape: WeightShape,
    pub bytes: Vec<u8>,
}

impl Quantised {
    /// Random bits, with f16 scales that make weights of about a tenth.
    pub fn random(shape: WeightShape, rng: &mut Rng) -> Self {
        let mut bytes = vec![0; shape.bytes() as usize];
        rng.fill(&mut bytes);
        let size = if shape.format == BlockFormat::Q8_0 { 2e-3 } else { 2e-4 };
        Self { shape, bytes }.with_scales(|| f16::from_f32(size * (2.0 * rng.f32() - 1.0)))
    }

    /// Replaces every f16 in the blocks.
    pub fn with_scales(mut self, mut scale: impl FnMut() -> f16) -> Self {
        let places: &[usize] = match self.shape.format {
            BlockFormat::Q4K | BlockFormat::Q5K => &[0, 2],
            BlockFormat::Q6K => &[208],
            BlockFormat::Q8_0 => &[0],
            other => unimplemented!("where {other} has its scales"),
        };
        for block in self.bytes.chunks_mut(self.shape.format.block_bytes()) {
            places.iter().for_each(|&at| block[at..][..2].copy_from_slice(&scale().to_le_bytes()));
        }
        self
    }

    pub fn row(&self, row: usize) -> &[u8] {
        &self.bytes[row * self.shape.row_bytes()..][..self.shape.row_bytes()]
    }

    pub fn copy_row(&mut self, from: usize, to: usize) {
        let bytes = self.shape.row_bytes();
        self.bytes.copy_within(from * bytes..(from + 1) * bytes, to * bytes);
    }
}

pub fn gaussians(count: usize, rng: &mut Rng) -> Vec<f32> {
    (0..count).map(|_| gaussian(rng)).collect()
}

/// The matrix holds the hidden states.
#[derive(Clone, Debug)]
pub(super) struct HeadInputs {
    pub weights: Quantised,
    /// On a device, the bytes at which the weights are cut into ranges.
    pub cuts: Vec<usize>,
    /// On a device, how far each range starts past a multiple of 16 bytes.
    pub misalignment: usize,
    /// On a device, the floats before each row of logits, which must stay as they are.
    pub gap: usize,
}

/// The matrix holds the logits.
#[derive(Clone, Debug)]
pub struct MarkovInputs {
    pub embeddings: Quantised,
    pub weights: Quantised,
    pub first_token: u32,
    /// On a device, how far the two matrices start past a multiple of 16 bytes.
    pub misalignment: usize,
}

/// The matrix holds the queries.
#[derive(Clone, Debug)]
pub struct AttentionInputs {
    pub shape: AttentionShape,
    pub kv: Vec<f32>,
    pub sinks: Vec<f32>,
    /// The start and the count.
    pub ring: [u32; 2],
    /// On a device, the capacity to prepare for.
    pub largest_capacity: usize,
}

impl MarkovInputs {
    pub fn random(rows: usize, width: usize, rng: &mut Rng) -> Self {
        let shape = WeightShape::new(BlockFormat::Q8_0, rows, width);
        let (embeddings, weights) = (Quantised::random(shape, rng), Quantised::random(shape, rng));
        // Large enough that the last token, and not the logits alone, decides a step.
        let embeddings = embeddings.with_scales(|| f16::from_f32(0.02 * rng.f32()));
        Self { embeddings, weights, first_token: rng.u32(..rows as u32), misalignment: 0 }
    }
}

impl AttentionInputs {
    /// The rows outside the ring's range are NaN, which shows if they are read.
    pub fn random(shape: AttentionShape, ring: [u32; 2], rng: &mut Rng) -> Self {
        let mut kv = vec![f32::NAN; shape.capacity * shape.width];
        for row in 0..shape.capacity.min(ring[1] as usize) {
            let place = (ring[0] as usize + row) % shape.capacity;
            kv[place * shape.width..][..shape.width].copy_from_slice(&gaussians(shape.width, rng));
        }
        let sinks = gaussians(shape.heads, rng).iter().map(|sink| 3.0 * sink).collect();
        Self { shape, kv, sinks, ring, largest_capacity: shape.capacity }
    }

    pub fn borrow<'a>(&'a self, queries: &'a [f32]) -> wavepick::AttentionInputs<'a> {
        let [start, count] = self.ring.map(|value| value as usize);
        wavepick::AttentionInputs::new(self.shape, queries, &self.kv, &self.sinks)
            .ring(start, count)
    }
}
