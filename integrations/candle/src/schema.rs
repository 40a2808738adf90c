//! Structured output: llguidance's masks go to the sampler as they are.

use std::sync::Arc;

use anyhow::{Context, Error, Result};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie};
use llguidance::{Matcher, ParserFactory, token_bytes_from_tokenizer_json};
use serde_json::{Value, json};

use crate::{Decoder, Model};

pub const EXAMPLE_SCHEMA: &str = r#"{
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 24},
        "age": {"type": "integer", "minimum": 1, "maximum": 120},
        "pet": {"enum": ["cat", "dog", "fish"]}
    },
    "required": ["name", "age", "pet"],
    "additionalProperties": false
}"#;

/// How far a text has come in a JSON schema.
pub struct Schema(Matcher);

impl Schema {
    pub fn new(model: &Model, mut schema: Value) -> Result<Self> {
        let tokenizer = model.tokenizer.to_string(false).map_err(Error::msg)?;
        let words = token_bytes_from_tokenizer_json(&serde_json::from_str(&tokenizer)?)?;
        let end = *model.stop_tokens.first().context("the model has no end-of-text token")?;
        let trie = TokTrie::from(&TokRxInfo::new(words.len() as u32, end), &words);
        let vocabulary: TokEnv = Arc::new(ApproximateTokEnv::new(trie));
        if let Some(schema) = schema.as_object_mut() {
            // A small model can fill all its tokens with white space.
            let spacing = json!({"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "});
            schema.entry("x-guidance").or_insert(spacing);
        }
        let parser = ParserFactory::new_simple(&vocabulary)?
            .quiet()
            .create_parser(TopLevelGrammar::from_json_schema(schema))?;
        Ok(Self(Matcher::new(Ok(parser))))
    }

    /// The next token that keeps to the schema, or `None` once the value is whole.
    pub fn step(&mut self, decoder: &mut Decoder) -> Result<Option<u32>> {
        let mask = self.0.compute_mask_or_eos()?;
        let token = decoder.step(Some(mask.as_slice()))?;
        token.map(|token| self.0.consume_token(token).map(|()| token)).transpose()
    }
}
