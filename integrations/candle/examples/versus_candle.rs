//! Times wavepick's CPU backend and candle's `LogitsProcessor` on the same rows, turn by turn, and
//! fails unless wavepick's median is the lower for every setting.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use candle_transformers::generation::{LogitsProcessor, Sampling as Theirs};
use wavepick::{Picker, Sampling};

const COLUMNS: usize = 151_936;
const CALLS: u32 = 101;

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    1e6 * times[times.len() / 2]
}

/// SmolLM2's rows in `data/`, each with what is below its median again to fill the vocabulary.
fn real_rows() -> Result<Vec<Vec<f32>>> {
    let rows = Tensor::read_npy(concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/smollm2.npy"))?;
    let filled = |row: Vec<f32>| {
        let middle = *row.clone().select_nth_unstable_by(row.len() / 2, f32::total_cmp).1;
        let tail = row.iter().filter(|&&logit| logit < middle).cycle();
        row.iter().chain(tail).take(COLUMNS).copied().collect()
    };
    Ok(rows.to_vec2()?.into_iter().map(filled).collect())
}

/// wavepick's median on a row, and candle's.
fn medians(row: &[f32], request: &Sampling, theirs: &Theirs) -> Result<[f64; 2]> {
    let tensor = Tensor::new(row, &Device::Cpu)?;
    let mut processor = LogitsProcessor::from_sampling(0, theirs.clone());
    let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
    for position in 0..CALLS {
        let start = Instant::now();
        let ours = black_box(Picker::cpu().sample(row, &request.clone().position(position))?);
        let middle = Instant::now();
        let token = black_box(processor.sample(&tensor)?);
        their_times.push(middle.elapsed().as_secs_f64());
        our_times.push((middle - start).as_secs_f64());
        ensure!(*theirs != Theirs::ArgMax || ours[0].token == Some(token), "argmax differs");
    }
    Ok([our_times, their_times].map(median))
}

fn range(times: impl Iterator<Item = f64> + Clone) -> String {
    let [least, most] = [f64::min, f64::max].map(|pick| times.clone().reduce(pick).unwrap_or(0.0));
    if least == most { format!("{most:.0}") } else { format!("{least:.0}–{most:.0}") }
}

fn main() -> Result<()> {
    let (temperature, mut is_ahead) = (0.8, true);
    let ours = Sampling::new().temperature(temperature as f32);
    let settings = [
        ("greedy", Sampling::new().temperature(0.0), Theirs::ArgMax),
        ("plain", ours.clone(), Theirs::All { temperature }),
        ("top-p 0.9", ours.clone().top_p(0.9), Theirs::TopP { p: 0.9, temperature }),
        (
            "top-k 50, top-p 0.9",
            ours.clone().top_k(50).top_p(0.9),
            Theirs::TopKThenTopP { k: 50, p: 0.9, temperature },
        ),
    ];
    let normal = Tensor::randn(0.0_f32, 1.0, COLUMNS, &Device::Cpu)?.to_vec1()?;
    println!("| row | setting | wavepick µs | candle µs |\n| --- | --- | ---: | ---: |");
    for (name, rows) in [("real", real_rows()?), ("normal", vec![normal])] {
        for (setting, request, theirs) in &settings {
            let times = rows.iter().map(|row| medians(row, request, theirs));
            let times = times.collect::<Result<Vec<_>>>()?;
            let [ours, theirs] = [0, 1].map(|who| range(times.iter().map(|both| both[who])));
            println!("| {name} | {setting} | {ours} | {theirs} |");
            is_ahead &= times.iter().all(|[ours, theirs]| ours < theirs);
        }
    }
    // candle's sampler has no penalties, but it still takes its turn with the caches.
    for (setting, request, theirs) in &settings[2..] {
        for length in [256, 131_072] {
            let token = |step: u64| (step * 2_654_435_761 % COLUMNS as u64) as u32;
            let history = Vec::from_iter((0..length).map(token));
            let request = request.clone().repetition_penalty(1.1).history(&history);
            let times = real_rows()?.into_iter().map(|row| Ok(medians(&row, &request, theirs)?[0]));
            let ours = range(times.collect::<Result<Vec<_>>>()?.into_iter());
            println!("| real | {setting}, a penalty over {length} tokens | {ours} | |");
        }
    }
    ensure!(is_ahead, "candle was faster somewhere");
    Ok(())
}
