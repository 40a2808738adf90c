//! An output head whose weights stay on a picker's device.

use super::*;
use crate::WeightShape;
use crate::error::copy;
use crate::ops::head::count_tokens;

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
    engine: Loaded,
}

enum Loaded {
    Cpu(Vec<u8>),
    #[cfg(has_wgpu)]
    Wgpu(newest_wgpu::engine::host::LoadedHead),
    #[cfg(feature = "hip")]
    Hip(crate::hip::engine::host::LoadedHead),
}

impl Picker {
    /// Copies an output head's weights to the device, as they lie in a GGUF file. Bytes of any other
    /// size than the shape's, with GGUF's padding to 32, are an error.
    pub fn load_head(&self, shape: WeightShape, weights: &[u8]) -> Result<Head> {
        shape.validate()?;
        let weights = shape.take("weights", weights)?;
        Ok(Head {
            shape,
            engine: load!(self, copy("the weights", weights)?, load_head(shape, weights)),
        })
    }
}

impl Head {
    /// A row of logits for each of the up to 32 hidden states that `hidden` holds.
    pub fn logits(&self, hidden: &[f32]) -> Result<Vec<f32>> {
        count_tokens(&self.shape, hidden)?;
        on_engine!(self, Loaded(weights) => cpu::head(&self.shape, weights, hidden), head(hidden), Blocking)
    }

    /// [`logits`](Self::logits), without blocking while a GPU works. The CPU works when polled.
    pub async fn logits_async(&self, hidden: &[f32]) -> Result<Vec<f32>> {
        count_tokens(&self.shape, hidden)?;
        on_engine!(self, Loaded(weights) => cpu::head(&self.shape, weights, hidden), head(hidden), Yielding)
    }
}

impl fmt::Debug for Head {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Head").field("shape", &self.shape).finish_non_exhaustive()
    }
}
