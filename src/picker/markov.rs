//! A Markov draft whose matrices stay on a picker's device.

use std::fmt;

use super::checks::{refuse_masks, refuse_ranges};
use super::on_gpu::MarkovOnGpu;
use crate::error::copy;
use crate::ops::markov::{validate_first_token, validate_logits, validate_weights};
use crate::wait::block_on;
use crate::{Element, Logits, Picker, Result, Sampling, WeightShape, cpu};

/// A Markov draft with its two matrices, from [`Picker::load_markov`]. Threads may share it.
///
/// ```
/// use wavepick::{BlockFormat, Logits, Picker, Shape, WeightShape, f16};
///
/// // Each of the two tokens scores 32 after the other, and −32 after itself.
/// let row = |value: i8| [&f16::ONE.to_le_bytes()[..], &[value as u8; 32]].concat();
/// let (w1, w2) = ([row(1), row(-1)].concat(), [row(-1), row(1)].concat());
/// let markov = Picker::auto().load_markov(WeightShape::new(BlockFormat::Q8_0, 2, 32), &w1, &w2)?;
/// let logits = [0.0, 0.0, 0.0, 0.0, 99.0, 0.0_f32];
/// assert_eq!(markov.draft(Logits::new(&logits, Shape::new(3, 2)), 0)?, [1, 0, 0]);
/// # Ok::<(), wavepick::Error>(())
/// ```
pub struct Markov {
    shape: WeightShape,
    matrices: Matrices,
}

enum Matrices {
    Cpu([Vec<u8>; 2]),
    Gpu(Box<dyn MarkovOnGpu>),
}

impl Picker {
    /// Copies a Markov draft's matrices to the device: W1 as `embeddings`, and W2 as `weights`.
    /// Both have this shape, in Q8_0.
    pub fn load_markov(
        &self,
        shape: WeightShape,
        embeddings: &[u8],
        weights: &[u8],
    ) -> Result<Markov> {
        validate_weights(&shape)?;
        let embeddings = shape.take("embeddings", embeddings)?;
        let weights = shape.take("weights", weights)?;
        let matrices = match &self.gpu {
            None => {
                Matrices::Cpu([copy("the embeddings", embeddings)?, copy("the weights", weights)?])
            }
            Some(gpu) => Matrices::Gpu(gpu.load_markov(shape, embeddings, weights)?),
        };
        Ok(Markov { shape, matrices })
    }
}

impl Markov {
    /// Drafts the best token for each row of the logits, going on from `first_token`.
    pub fn draft<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        first_token: u32,
    ) -> Result<Vec<u32>> {
        block_on(self.draft_async(logits, first_token))
    }

    /// [`draft`](Self::draft), without blocking while a GPU works. The CPU works when polled.
    pub async fn draft_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        first_token: u32,
    ) -> Result<Vec<u32>> {
        self.run(logits.into(), first_token, None).await
    }

    /// Draws each token at the request's temperature, with the noise of its next draws. Far more are then
    /// [accepted](Picker::verify) above temperature 0. Of its other settings, only a top-k of 1 is used.
    pub fn draft_with_noise_of<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        first_token: u32,
        request: &Sampling,
    ) -> Result<Vec<u32>> {
        block_on(self.draft_with_noise_of_async(logits, first_token, request))
    }

    /// [`draft_with_noise_of`](Self::draft_with_noise_of), without blocking while a GPU works.
    pub async fn draft_with_noise_of_async<'a, T: Element>(
        &self,
        logits: impl Into<Logits<'a, T>>,
        first_token: u32,
        request: &Sampling,
    ) -> Result<Vec<u32>> {
        request.validate()?;
        self.run(logits.into(), first_token, Some(&request.for_draft())).await
    }

    async fn run<T: Element>(
        &self,
        logits: Logits<'_, T>,
        first_token: u32,
        noise: Option<&Sampling>,
    ) -> Result<Vec<u32>> {
        validate_logits(&self.shape, &logits.shape)?;
        validate_first_token(&self.shape, first_token)?;
        refuse_masks(&logits)?;
        refuse_ranges(&logits, "left out: a draft reads whole rows")?;
        logits.validate()?;
        match &self.matrices {
            Matrices::Cpu([w1, w2]) => {
                cpu::markov(&self.shape, w1, w2, &logits, first_token, noise)
            }
            Matrices::Gpu(markov) => markov.draft(&logits.raw(), first_token, noise).await,
        }
    }
}

impl fmt::Debug for Markov {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Markov").field("shape", &self.shape).finish_non_exhaustive()
    }
}
