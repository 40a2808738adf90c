//! Loading a model and its tokenizer, from the hub or a folder.

use anyhow::{Context, Error, Result};
use candle_core::{DType, Device};
use candle_nn::VarBuilder;
use candle_transformers::models::llama::{Config, Llama, LlamaConfig, LlamaEosToks};
use tokenizers::Tokenizer;

use crate::hub::find;

pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

pub struct Model {
    pub tokenizer: Tokenizer,
    pub(crate) network: Llama,
    pub(crate) config: Config,
    pub(crate) stop_tokens: Vec<u32>,
}

impl Model {
    /// `source` is a folder, or else a name on the Hugging Face hub.
    pub fn load(source: &str) -> Result<Self> {
        let file = |name| find(source, name).with_context(|| format!("no {name} in {source}"));
        let config: LlamaConfig = serde_json::from_slice(&std::fs::read(file("config.json")?)?)
            .with_context(|| format!("{source} is not a Llama-style model"))?;
        let config = config.into_config(false);
        let tokenizer = Tokenizer::from_file(file("tokenizer.json")?).map_err(Error::msg)?;
        let weights = std::fs::read(file("model.safetensors")?)?;
        let weights = VarBuilder::from_buffered_safetensors(weights, DType::F32, &Device::Cpu)?;
        let stop_tokens = match config.eos_token_id.clone() {
            Some(LlamaEosToks::Single(token)) => vec![token],
            Some(LlamaEosToks::Multiple(tokens)) => tokens,
            None => Vec::new(),
        };
        Ok(Self { tokenizer, network: Llama::load(weights, &config)?, config, stop_tokens })
    }

    /// A user's message in ChatML, up to where the answer begins.
    pub fn chat_prompt(&self, message: &str) -> Result<Vec<u32>> {
        let text = format!("<|im_start|>user\n{message}<|im_end|>\n<|im_start|>assistant\n");
        Ok(self.tokenizer.encode(text, false).map_err(Error::msg)?.get_ids().to_vec())
    }
}
