//! Times wavepick's CPU backend and candle's `LogitsProcessor` on the same rows, turn by turn, and
//! fails unless wavepick's median is the lower for every setting.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use candle_transformers::generation::{LogitsProcessor, Sampling as Theirs};
use wavepick::{Picker, Sampling};

const COLUMNS: usize = 151_936;
const CALLS: u32 = 301;

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    1e6 * times[times.len() / 2]
}

/// The first of SmolLM2's rows in `data/`, and below its median again to fill the vocabulary.
fn real_row() -> Result<Vec<f32>> {
    let rows = Tensor::read_npy(concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/smollm2.npy"))?;
    let row: Vec<f32> = rows.get(0)?.to_vec1()?;
    let middle = *row.clone().select_nth_unstable_by(row.len() / 2, f32::total_cmp).1;
    let tail = row.iter().filter(|&&logit| logit < middle).cycle();
    Ok(row.iter().chain(tail).take(COLUMNS).copied().collect())
}

fn main() -> Result<()> {
    let (picker, temperature, mut is_ahead) = (Picker::cpu(), 0.8, true);
    let ours = Sampling::new().temperature(temperature as f32);
    let settings = [
        ("greedy", Sampling::new().temperature(0.0), Theirs::ArgMax),
        ("plain", ours.clone(), Theirs::All { temperature }),
        ("top-p 0.9", ours.clone().top_p(0.9), Theirs::TopP { p: 0.9, temperature }),
        (
            "top-k 50, top-p 0.9",
            ours.top_k(50).top_p(0.9),
            Theirs::TopKThenTopP { k: 50, p: 0.9, temperature },
        ),
    ];
    let normal = Tensor::randn(0.0_f32, 1.0, COLUMNS, &Device::Cpu)?.to_vec1()?;
    println!("| row | setting | wavepick µs | candle µs |\n| --- | --- | ---: | ---: |");
    for (name, row) in [("real", real_row()?), ("normal", normal)] {
        let tensor = Tensor::new(&row[..], &Device::Cpu)?;
        for (setting, request, theirs) in &settings {
            let mut processor = LogitsProcessor::from_sampling(0, theirs.clone());
            let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
            for position in 0..CALLS {
                let start = Instant::now();
                let ours = black_box(picker.sample(&row, &request.clone().position(position))?);
                let middle = Instant::now();
                let theirs = black_box(processor.sample(&tensor)?);
                their_times.push(middle.elapsed().as_secs_f64());
                our_times.push((middle - start).as_secs_f64());
                ensure!(*setting != "greedy" || ours[0].token == Some(theirs), "argmax differs");
            }
            let (ours, theirs) = (median(our_times), median(their_times));
            println!("| {name} | {setting} | {ours:.0} | {theirs:.0} |");
            is_ahead &= ours < theirs;
        }
    }
    ensure!(is_ahead, "candle was faster somewhere");
    Ok(())
}
