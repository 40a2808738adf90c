//! Runs a case through prepare, bind and record, as an engine would.

mod floats;
mod memory;
mod sample;
mod score;
mod shards;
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

/// A case's indices or tokens as `u32`. One of 64 bits must have the same sign in both words.
fn narrowed(case: &Case, words: Vec<u32>) -> Result<Vec<u32>, Failure> {
    if !case.has_i64_ids() {
        return Ok(words);
    }
    let narrow = |id: &[u32]| match id[1] as i32 == id[0] as i32 >> 31 {
        true => Ok(id[0]),
        false => Err(Failure::Fault(format!("an i64 has the words {id:x?}"))),
    };
    words.chunks(2).map(narrow).collect()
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
    pub async fn answer(mut self) -> Result<Answer, Failure> {
        if let Some(bytes) = self.case.device.binding_limit {
            wavepick::probe::limit_bindings(&mut self.context, bytes);
        }
        if let Some(groups) = self.case.device.grid_limit {
            wavepick::probe::limit_grid(&mut self.context, groups);
        }
        match &self.case.operation {
            Operation::TopK(options) => match &self.case.split {
                Some(split) => shards::top_k(&self, options, split).await,
                None => top_k::run(&self, options).await,
            },
            Operation::Sample(script) => sample::run(&self, script).await,
            Operation::Score(options, ids) => score::run(&self, options, ids).await,
            Operation::Head(inputs) => floats::head(&self, inputs).await,
            Operation::Markov(inputs) => floats::markov(&self, inputs).await,
            Operation::Attention(inputs) => floats::attention(&self, inputs).await,
        }
    }
}
