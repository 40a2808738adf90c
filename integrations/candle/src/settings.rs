//! The flags that the examples share, and printing their text as it comes.

use std::io::Write;

use anyhow::{Error, Result};
use wavepick::{Backend, Picker, Sampling};

use crate::{DEFAULT_MODEL, Model};

#[derive(clap::Args)]
pub struct Settings {
    /// A name on the Hugging Face hub, or a folder with config.json, tokenizer.json and model.safetensors
    #[arg(long, default_value = DEFAULT_MODEL)]
    pub model: String,
    /// Where to sample; the model itself runs on the CPU
    #[arg(long, default_value = "cpu", value_parser = ["cpu", "wgpu", "hip"])]
    backend: String,
    /// 0 is greedy
    #[arg(long, default_value_t = 0.7)]
    temperature: f32,
    #[arg(long, default_value_t = 50)]
    top_k: usize,
    #[arg(long, default_value_t = 0.9)]
    top_p: f32,
    #[arg(long, default_value_t = 1.0)]
    repetition_penalty: f32,
    /// [default: a random one, which is printed]
    #[arg(long)]
    seed: Option<u64>,
    #[arg(long, default_value_t = 200)]
    max_tokens: usize,
}

impl Settings {
    pub fn picker(&self) -> Result<Picker> {
        let picker = Picker::open(match &*self.backend {
            "wgpu" => Backend::Wgpu,
            "hip" => Backend::Hip,
            _ => Backend::Cpu,
        })?;
        eprintln!("sampling on {}", picker.device().name);
        Ok(picker)
    }

    pub fn request(&self) -> Result<Sampling> {
        let request = Sampling::new()
            .temperature(self.temperature)
            .top_k(self.top_k)
            .top_p(self.top_p)
            .repetition_penalty(self.repetition_penalty);
        request.validate()?;
        let seed = self.seed.unwrap_or(request.current_seed());
        eprintln!("seed {seed}");
        Ok(request.seed(seed))
    }

    /// Prints each token that `step` gives, as soon as it completes a character.
    pub fn stream(
        &self,
        model: &Model,
        mut step: impl FnMut() -> Result<Option<u32>>,
    ) -> Result<()> {
        let (mut text, mut out) = (model.tokenizer.decode_stream(true), std::io::stdout());
        for _ in 0..self.max_tokens {
            let Some(token) = step()? else { return Ok(writeln!(out)?) };
            write!(out, "{}", text.step(token).map_err(Error::msg)?.unwrap_or_default())?;
            out.flush()?;
        }
        writeln!(out)?;
        eprintln!("cut off by --max-tokens {}", self.max_tokens);
        Ok(())
    }
}
