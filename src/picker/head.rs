//! An output head whose weights stay on a picker's device.

use std::fmt;

use super::on_gpu::HeadOnGpu;
use crate::error::{copy, reserve};
use crate::ops::head::validate_hidden;
use crate::wait::block_on;
use crate::{Element, HeadOptions, Picker, Products, Result, WeightShape, cpu};

/// An output head with its weights, from [`Picker::load_head`]. Threads may share it.
///
/// ```
/// use wavepick::{BlockFormat, Picker, WeightShape, f16};
///
/// // Two rows of one block: a scale, then 32 signed bytes.
/// let row = |value: i8| [&f16::from_f32(0.5).to_le_bytes()[..], &[value as u8; 32]].concat();
/// let shape = WeightShape::new(BlockFormat::Q8_0, 2, 32);
/// let head = Picker::auto().load_head(shape, &[row(1), row(-2)].concat())?;
/// assert_eq!(head.logits(&[1.0; 32])?, [16.0, -32.0]);
/// # Ok::<(), wavepick::Error>(())
/// ```
pub struct Head {
    shape: WeightShape,
    weights: Weights,
}

enum Weights {
    Cpu(Vec<u8>),
    Gpu(Box<dyn HeadOnGpu>),
}

impl Picker {
    /// Copies an output head's weights to the device, as they lie in a GGUF file. Bytes of any other
    /// size than the shape's, with GGUF's padding to 32, are an error.
    pub fn load_head(&self, shape: WeightShape, weights: &[u8]) -> Result<Head> {
        self.load_head_with(shape, weights, &HeadOptions::new())
    }

    /// [`load_head`](Self::load_head), with other [`Products`].
    pub fn load_head_with(
        &self,
        shape: WeightShape,
        weights: &[u8],
        options: &HeadOptions,
    ) -> Result<Head> {
        shape.validate()?;
        let weights = shape.take("weights", weights)?;
        let weights = match &self.gpu {
            None => Weights::Cpu(copy("the weights", weights)?),
            Some(gpu) => Weights::Gpu(gpu.load_head(shape, weights, options.products)?),
        };
        Ok(Head { shape, weights })
    }
}

impl Head {
    /// A row of logits for each of the hidden states that `hidden` holds.
    pub fn logits(&self, hidden: &[f32]) -> Result<Vec<f32>> {
        block_on(self.logits_async(hidden))
    }

    /// [`logits`](Self::logits), without blocking while a GPU works. The CPU works when polled.
    pub async fn logits_async(&self, hidden: &[f32]) -> Result<Vec<f32>> {
        self.logits_from_async(hidden).await
    }

    /// [`logits`](Self::logits), from hidden states of any element type.
    pub fn logits_from<T: Element>(&self, hidden: &[T]) -> Result<Vec<f32>> {
        block_on(self.logits_from_async(hidden))
    }

    /// [`logits_from`](Self::logits_from), without blocking while a GPU works.
    pub async fn logits_from_async<T: Element>(&self, hidden: &[T]) -> Result<Vec<f32>> {
        validate_hidden(&self.shape, hidden.len())?;
        match &self.weights {
            Weights::Cpu(weights) => {
                let mut wide = reserve("the hidden states", hidden.len())?;
                wide.extend(hidden.iter().map(|&value| value.into()));
                cpu::head(&self.shape, weights, &wide)
            }
            Weights::Gpu(head) => head.logits(bytemuck::cast_slice(hidden), T::TYPE).await,
        }
    }

    /// Those that were asked for, or vectors if the device has no matrix instructions.
    pub fn products(&self) -> Products {
        match &self.weights {
            Weights::Cpu(_) => Products::Vectors,
            Weights::Gpu(head) => head.products(),
        }
    }
}

impl fmt::Debug for Head {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Head").field("shape", &self.shape).finish_non_exhaustive()
    }
}
