//! Streams a model's answer. With one seed, every backend prints the same text.

use clap::Parser;
use wavepick_with_candle::{Decoder, Model, Settings};

#[derive(Parser)]
struct Arguments {
    #[arg(default_value = "Why is the sea salty?")]
    message: String,
    #[command(flatten)]
    settings: Settings,
}

fn main() -> anyhow::Result<()> {
    let Arguments { message, settings } = Arguments::parse();
    let (picker, request) = (settings.picker()?, settings.request()?);
    let model = Model::load(&settings.model)?;
    let mut decoder = Decoder::new(&model, &picker, &model.chat_prompt(&message)?, request)?;
    settings.stream(&model, || decoder.step(None))
}
