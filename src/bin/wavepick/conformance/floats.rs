//! The inputs of the float operations, beside their matrix, and seeded weights for them.

use fastrand::Rng;
use wavepick::{AttentionShape, BlockFormat, Products, WeightShape, bf16, f16};

use super::rows::gaussian;
use super::settings::Sampling;

/// Weights as a GGUF file holds them.
#[derive(Clone, Debug)]
pub struct Quantised {
    pub shape: WeightShape,
    pub bytes: Vec<u8>,
}

impl Quantised {
    /// Random bits, with scales that make weights of about a tenth.
    pub fn random(shape: WeightShape, rng: &mut Rng) -> Self {
        let mut bytes = vec![0; shape.bytes() as usize];
        rng.fill(&mut bytes);
        let size = match shape.format {
            BlockFormat::F16 => return Self::with_high_bytes(shape, bytes, 0x87, 0x28),
            BlockFormat::Bf16 => return Self::with_high_bytes(shape, bytes, 0x81, 0x3C),
            BlockFormat::Q4_0 => 0.02,
            BlockFormat::Q8_0 => 2e-3,
            _ => 2e-4,
        };
        Self { shape, bytes }.with_scales(|| f16::from_f32(size * (2.0 * rng.f32() - 1.0)))
    }

    /// Each float keeps some bits of its high byte, and gets the rest of its exponent.
    fn with_high_bytes(shape: WeightShape, mut bytes: Vec<u8>, kept: u8, given: u8) -> Self {
        bytes.as_chunks_mut().0.iter_mut().for_each(|[_, high]| *high = *high & kept | given);
        Self { shape, bytes }
    }

    /// Replaces every f16 in the blocks. A float weight is its own scale.
    pub fn with_scales(mut self, mut scale: impl FnMut() -> f16) -> Self {
        let places: &[usize] = match self.shape.format {
            BlockFormat::Q4K | BlockFormat::Q5K => &[0, 2],
            BlockFormat::Q6K => &[208],
            BlockFormat::Q8_0 | BlockFormat::Q4_0 => &[0],
            BlockFormat::F16 | BlockFormat::Bf16 => &[0, 2, 4, 6, 8, 10, 12, 14],
            other => unimplemented!("where {other} has its scales"),
        };
        let mut bytes = || match self.shape.format {
            BlockFormat::Bf16 => bf16::from_f32(scale().into()).to_le_bytes(),
            _ => scale().to_le_bytes(),
        };
        for block in self.bytes.chunks_mut(self.shape.format.block_bytes()) {
            places.iter().for_each(|&at| block[at..][..2].copy_from_slice(&bytes()));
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
    pub products: Products,
    /// On a device, the bytes at which the weights are cut into ranges.
    pub cuts: Vec<usize>,
    /// On a device, how far each range starts past a multiple of 16 bytes.
    pub misalignment: usize,
    /// On a device, the floats before each row of logits, which must stay as they are.
    pub gap: usize,
}

/// What a draft draws with.
#[derive(Clone, Debug)]
pub enum Noise {
    None,
    Of(Box<Sampling>),
    EmptySlot,
}

/// The matrix holds the logits.
#[derive(Clone, Debug)]
pub struct MarkovInputs {
    pub embeddings: Quantised,
    pub weights: Quantised,
    pub first_token: u32,
    pub noise: Noise,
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
        Self {
            embeddings,
            weights,
            first_token: rng.u32(..rows as u32),
            noise: Noise::None,
            misalignment: 0,
        }
    }
}

impl AttentionInputs {
    /// The rows outside the ring's range are NaN, which shows if they are read.
    pub fn random(shape: AttentionShape, ring: [u32; 2], rng: &mut Rng) -> Self {
        let mut kv = vec![f32::NAN; shape.capacity * shape.width];
        for row in 0..shape.capacity.min(ring[1] as usize) {
            let place = (ring[0] as usize % shape.capacity + row) % shape.capacity;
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
