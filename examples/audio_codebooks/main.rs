//! An audio model's codebook loop, in the shape of Fish Audio's: many small steps, each of which
//! needs the last one's token.
//!
//! It samples in two ways, checks each against reading back every logit, and times all three.

mod model;
mod on_device;
mod on_host;

use std::time::Instant;

use wavepick::Picker;

use model::Model;
use on_device::Chain;
use on_host::{Shortlist, SmallReadBack};

const CODES: usize = 4096;
const CODEBOOKS: usize = 8;
const FRAMES: usize = 250;
const STEPS: usize = FRAMES * CODEBOOKS;
const TOP_K: usize = 50;
const TOP_P: f32 = 0.8;
const TEMPERATURE: f32 = 0.8;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let model = Model::new()?;
    let (small, chain) = (SmallReadBack::new(&model)?, Chain::new(&model)?);
    let whole = |token| model.all_logits(token).map(|logits| Shortlist::from_all_logits(&logits));

    let mut near_the_cut = 0;
    generate(|token, random| {
        let (expected, found) = (whole(token)?, small.step(&model, token)?.draw(random));
        if found != expected.draw(random) {
            assert!(expected.is_close_to_top_p(), "the small read-back drew another token");
            near_the_cut += 1;
        }
        Ok(found)
    })?;
    println!("small read-back: the same tokens, but for {near_the_cut} with the mass at top-p");

    let mut token = 0;
    for (step, code) in chain.generate(&model)?.into_iter().enumerate() {
        let request = on_device::request(step % CODEBOOKS).position((step / CODEBOOKS) as u32);
        let expected = Picker::cpu().sample(&model.all_logits(token)?, &[request])?[0].token;
        assert_eq!(Some(code), expected, "the chain drew another token than the CPU");
        token = code;
    }
    println!("chained: all {STEPS} tokens are the CPU's\n");

    time("every logit read back", || generate(|token, random| Ok(whole(token)?.draw(random))))?;
    time("top k and log-sum-exp read back", || {
        generate(|token, random| Ok(small.step(&model, token)?.draw(random)))
    })?;
    time("chained on the device", || chain.generate(&model))
}

/// Feeds each token to the next step, with the engine's own random numbers.
fn generate(mut step: impl FnMut(u32, f64) -> Result<u32>) -> Result<Vec<u32>> {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut tokens = Vec::new();
    for _ in 0..STEPS {
        tokens.push(step(tokens.last().copied().unwrap_or(0), rng.f64())?);
    }
    Ok(tokens)
}

/// The median of five runs, from the first recording to the last token on the host.
fn time(name: &str, run: impl Fn() -> Result<Vec<u32>>) -> Result<()> {
    let once = |_| {
        let start = Instant::now();
        run().map(|_| start.elapsed())
    };
    let mut times = (0..5).map(once).collect::<Result<Vec<_>>>()?;
    times.sort_unstable();
    println!("{name:<32} {:>7.1} µs a step", times[2].as_secs_f64() * 1e6 / STEPS as f64);
    Ok(())
}
