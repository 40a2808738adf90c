//! Streams an answer that fits a JSON schema.

use anyhow::Context;
use clap::Parser;
use wavepick_with_candle::{Decoder, EXAMPLE_SCHEMA, Model, Schema, Settings};

#[derive(Parser)]
struct Arguments {
    #[arg(default_value = "Invent a person who has a pet. Answer in JSON.")]
    message: String,
    /// The schema's text; the default has a name, an age and a pet
    #[arg(long, default_value = EXAMPLE_SCHEMA, hide_default_value = true)]
    schema: String,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> anyhow::Result<()> {
    let Arguments { message, schema, settings } = Arguments::parse();
    let schema = serde_json::from_str(&schema).context("--schema is not JSON")?;
    let (picker, request) = (settings.picker()?, settings.request()?);
    let model = Model::load(&settings.model)?;
    let mut schema = Schema::new(&model, schema)?;
    let mut decoder = Decoder::new(&model, &picker, &model.chat_prompt(&message)?, request)?;
    settings.stream(&model, || schema.step(&mut decoder))
}
