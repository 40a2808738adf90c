//! The reference: every operation in plain, safe Rust, on validated input.

mod adjust;
mod attention;
mod cores;
mod dequantise;
mod explain;
mod filter;
mod gumbel_max;
mod head;
mod log_probs;
mod markov;
mod max_score;
mod ranking;
mod rejection;
mod row;
mod rules;
mod sample;
mod samplers;
mod score;
pub(crate) mod shard;
mod top_k;
mod top_p;
mod transform;
mod verify;

pub(crate) use attention::attention;
pub(crate) use explain::explain;
pub(crate) use head::head;
pub(crate) use markov::markov;
pub(crate) use sample::sample;
pub(crate) use score::score;
pub(crate) use top_k::top_k;
pub(crate) use verify::verify;
