//! Runs a case through prepare, bind and record, as an engine would.

mod floats;
mod memory;
mod sample;
mod top_k;

use wavepick::Result;
use wavepick::dispatch::{Context, Gpu};

use super::answer::{Answer, Failure};
use super::case::{Case, Operation};

/// Each call starts all of some work.
pub type Submit<'a> = Box<dyn Fn() -> Result<()> + 'a>;

pub fn directly<'a, G: Gpu>(context: &'a Context<G>, work: &'a [G::Bound]) -> Result<Submit<'a>> {
    Ok(Box::new(|| context.run(work)))
}

/// One case on one device.
pub struct Run<'a, G: Gpu> {
    pub context: Context<G>,
    pub submitter: for<'b> fn(&'b Context<G>, &'b [G::Bound]) -> Result<Submit<'b>>,
    /// Whether the inputs share a buffer with the outputs.
    pub is_pooled: bool,
    pub case: &'a Case,
    pub repeats: u32,
}

impl<G: Gpu> Run<'_, G> {
    pub fn answer(mut self) -> Result<Answer, Failure> {
        if let Some(bytes) = self.case.device.binding_limit {
            wavepick::probe::limit_bindings(&mut self.context, bytes);
        }
        match &self.case.operation {
            Operation::TopK(options) => top_k::run(&self, options),
            Operation::Sample(script) => sample::run(&self, script),
            Operation::Head(inputs) => floats::head(&self, inputs),
            Operation::Markov(inputs) => floats::markov(&self, inputs),
            Operation::Attention(inputs) => floats::attention(&self, inputs),
        }
    }
}
