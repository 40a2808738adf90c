//! A Llama-style model in candle, with wavepick as its sampler.

mod decoder;
mod hub;
mod model;
mod schema;
mod settings;

pub use decoder::Decoder;
pub use model::{DEFAULT_MODEL, Model};
pub use schema::{EXAMPLE_SCHEMA, Schema};
pub use settings::Settings;
