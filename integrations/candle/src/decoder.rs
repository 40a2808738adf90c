//! The decode loop: candle makes the logits, and wavepick picks the token.

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Tensor};
use candle_transformers::models::llama::Cache;
use wavepick::{Logits, Picker, Sampling, Shape, Status};

use crate::Model;

pub struct Decoder<'a> {
    model: &'a Model,
    picker: &'a Picker,
    request: Sampling,
    cache: Cache,
    /// The tokens that the model has not seen yet, and how many it has.
    unseen: Vec<u32>,
    seen: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(
        model: &'a Model,
        picker: &'a Picker,
        prompt: &[u32],
        request: Sampling,
    ) -> Result<Self> {
        let request =
            request.history(prompt).prompt_length(prompt.len()).stop_tokens(&model.stop_tokens);
        request.validate()?;
        let cache = Cache::new(true, DType::F32, &model.config, &Device::Cpu)?;
        Ok(Self { model, picker, request, cache, unseen: prompt.to_vec(), seen: 0 })
    }

    /// The next token, or `None` once the model ends its text. A mask has a bit for each token.
    pub fn step(&mut self, mask: Option<&[u32]>) -> Result<Option<u32>> {
        let row = self.next_logits()?;
        let mut logits = Logits::from(&row);
        if let Some(words) = mask {
            logits = logits.masks(words, Shape::new(1, words.len()));
        }
        let draw = &self.picker.step(logits, &mut self.request)?[0];
        let token = draw.token.with_context(|| format!("no token was drawn: {}", draw.status))?;
        self.unseen = vec![token];
        Ok((!draw.status.contains(Status::STOPPED)).then_some(token))
    }

    fn next_logits(&mut self) -> Result<Vec<f32>> {
        let (start, most) = (self.seen, self.model.config.max_position_embeddings);
        self.seen += self.unseen.len();
        ensure!(self.seen <= most, "the text is past the model's {most} tokens");
        let input = Tensor::new(&self.unseen[..], &Device::Cpu)?.unsqueeze(0)?;
        Ok(self.model.network.forward(&input, start, &mut self.cache)?.squeeze(0)?.to_vec1()?)
    }
}
