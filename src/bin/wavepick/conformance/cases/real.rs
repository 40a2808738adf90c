//! Real logits, whose winners crowd into low token ids, and what `transformers` keeps of them.

use serde_json::Value;

use super::sample_paths::{every_route, scattered, under_each_promise};
use super::*;

const TRANSFORMERS: &str = include_str!("../../../../../data/transformers.jsonl");

pub(super) fn each(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(3);
    let parse = |line| serde_json::from_str(line).expect("each line is JSON");
    let recorded: Vec<Value> = TRANSFORMERS.lines().map(parse).collect();
    for (file, matrix) in real_logits::files() {
        let ks: &[usize] =
            if tier == Tier::Full { &[1, 40, 50, 256, 512, 2048, 20_000] } else { &[1, 50] };
        for &k in ks {
            let options = TopK::new(k).values(true).log_sum_exp(0.8);
            sink(
                Case::top_k(format!("{file}, k = {k}"), matrix.clone(), options)
                    .prepared_for(1, LONG),
            );
        }
        for row in 0..matrix.shape.rows {
            let words = matrix.words[row * matrix.shape.columns..][..matrix.shape.columns].to_vec();
            let alone =
                Matrix { element: matrix.element, shape: Shape::new(1, words.len()), words };
            let name = format!("{file} row {row}");
            let cases = recorded.iter().filter(|case| case["file"] == file && case["row"] == row);
            cases.for_each(|case| sink(as_transformers(&name, &alone, case, rng)));
            if tier == Tier::Full {
                under_each_promise(&name, &alone, &every_route(rng), LONG, sink);
                let values: Vec<_> = alone.words.iter().map(|&word| alone.decode(word)).collect();
                let rounded = Matrix::new(ElementType::Bf16, &values, alone.shape);
                under_each_promise(
                    &format!("{name} in bf16"),
                    &rounded,
                    &every_route(rng),
                    LONG,
                    sink,
                );
            }
        }
    }
}

fn as_transformers(name: &str, row: &Matrix, recorded: &Value, rng: &mut Rng) -> Case {
    let setting = |key: &str, off: f64| recorded[key].as_f64().unwrap_or(off);
    let request = Sampling::new()
        .temperature(setting("temperature", 1.0) as f32)
        .top_k(setting("top_k", 0.0) as usize)
        .top_p(setting("top_p", 1.0) as f32)
        .min_p(setting("min_p", 0.0) as f32);
    let numbers = |key: &str| -> Vec<f64> {
        recorded[key].as_array().into_iter().flatten().flat_map(Value::as_f64).collect()
    };
    let history: Vec<_> = numbers("history").into_iter().map(|token| token as u32).collect();
    // Only the cases with a history ask for probabilities, to keep the kernels few.
    let probabilities = if history.is_empty() { Vec::new() } else { numbers("best_probs") };
    let kept = numbers("kept_range");
    let name = format!("{name} as transformers, {request:?}");
    let mut request = request.history(&history);
    if !history.is_empty() {
        request = request
            .repetition_penalty(setting("repetition_penalty", 1.0) as f32)
            .log_probs(LogProbs::Final, probabilities.len());
    }
    Case::sample(name, row.clone(), vec![scattered(request, rng)])
        .with(|script| {
            // Each case with a history has a small top-k, whose kernels are quicker to compile.
            if !history.is_empty() {
                script.options.promise = Promise::TopK(256);
            }
            share_stages(&mut script.options);
        })
        .prepared_for(1, LONG)
        .where_answer(move |answer| {
            let draw = &answer.draws[0];
            let mut best = draw.best.iter().zip(&probabilities);
            (kept[0]..=kept[1]).contains(&draw.kept.map_or(0.0, f64::from))
                && draw.best.len() == probabilities.len()
                && best.all(|(found, share)| (f64::from(found.log_prob).exp() - share).abs() < 1e-5)
        })
}
