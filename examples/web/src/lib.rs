//! What the page calls. A browser cannot block, so all of it goes through the `_async` forms.

mod flags;

use wasm_bindgen::prelude::*;
use wavepick::{Backend, Draw, Element, LogProbs, Logits, NONE, Picker, Shape, f16};

use flags::Flags;

/// The visitor's GPU, or the CPU.
#[wasm_bindgen]
pub struct Device(Picker);

/// A row's draws, and the distribution of the first.
#[wasm_bindgen(getter_with_clone)]
pub struct Drawn {
    pub tokens: Vec<u32>,
    pub kept: u32,
    pub best: Vec<u32>,
    pub probabilities: Vec<f32>,
}

#[wasm_bindgen]
impl Device {
    /// It has passed wavepick's known-answer test.
    pub async fn gpu() -> Result<Device, JsError> {
        Ok(Self(Picker::open_async(Backend::Wgpu).await?))
    }

    pub fn cpu() -> Device {
        Self(Picker::cpu())
    }

    pub fn describe(&self) -> String {
        let device = self.0.device();
        let subgroups = if device.subgroup_sizes.is_some() { "with" } else { "without" };
        format!("{}, {subgroups} subgroups", device.name)
    }

    /// Draws from one row, as `wavepick sample` would with these flags.
    pub async fn draw(&self, row: Vec<f32>, flags: String) -> Result<Drawn, JsError> {
        self.draw_from(&row, &flags).await
    }

    /// The same, from the bits of f16s.
    pub async fn draw_f16(&self, row: Vec<u16>, flags: String) -> Result<Drawn, JsError> {
        self.draw_from(&Vec::from_iter(row.into_iter().map(f16::from_bits)), &flags).await
    }

    async fn draw_from<T: Element>(&self, row: &[T], flags: &str) -> Result<Drawn, JsError> {
        let Flags { request, position, draws, allowed } = flags.parse()?;
        let at = |draw| request.clone().position(position.wrapping_add(draw));
        let requests =
            Vec::from_iter((0..draws).map(|draw| at(draw).log_probs(LogProbs::Final, 12)));

        // With a stride of 0, every request reads the same row and the same mask.
        let repeated = |columns| Shape::new(requests.len(), columns).with_stride(0);
        let mut logits = Logits::new(row, repeated(row.len()));
        let mut mask = vec![0; row.len().div_ceil(32)];
        if let Some(allowed) = allowed {
            allowed.into_iter().for_each(|token| mask[token / 32] |= 1 << (token % 32));
            logits = logits.masks(&mask, repeated(mask.len()));
        }
        let draws = self.0.sample_async(logits, &requests).await?;

        let Draw { kept, best, .. } = &draws[0];
        Ok(Drawn {
            tokens: draws.iter().map(|draw| draw.token.unwrap_or(NONE)).collect(),
            kept: kept.unwrap_or(0),
            best: best.iter().map(|candidate| candidate.token).collect(),
            probabilities: best.iter().map(|candidate| candidate.log_prob.exp()).collect(),
        })
    }
}
