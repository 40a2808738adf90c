//! Real logits, whose winners crowd into low token ids, and what `transformers` keeps of them.

use fastrand::Rng;
use serde_json::Value;

use super::sample_paths::{every_route, scattered, under_each_promise};
use super::{LONG, Sink};
use crate::conformance::case::{Case, Matrix};
use crate::conformance::{Tier, real_logits};
use crate::{ElementType, Sampling, Shape, TopK};

const TRANSFORMERS: &str = include_str!("../../../data/transformers.jsonl");

pub(super) fn each(tier: Tier, sink: Sink) {
    let rng = &mut Rng::with_seed(3);
    let recorded: Vec<Value> = TRANSFORMERS.lines().flat_map(serde_json::from_str).collect();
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
    let name = format!("{name} as transformers, {request:?}");
    let [least, most] = [0, 1].map(|end| recorded["kept_range"][end].as_u64());
    Case::sample(name, penalised(row, recorded), vec![scattered(request, rng)])
        .prepared_for(1, LONG)
        .where_answer(move |answer| (least..=most).contains(&answer.draws[0].kept.map(u64::from)))
}

/// The sampler takes logits as they are, so a recorded repetition penalty is applied beforehand.
fn penalised(row: &Matrix, recorded: &Value) -> Matrix {
    let (Some(history), Some(penalty)) =
        (recorded["history"].as_array(), recorded["repetition_penalty"].as_f64())
    else {
        return row.clone();
    };
    let mut values: Vec<_> = row.words.iter().map(|&word| row.decode(word)).collect();
    for token in history.iter().flat_map(Value::as_u64) {
        let logit = row.decode(row.words[token as usize]);
        values[token as usize] =
            if logit > 0.0 { logit / penalty as f32 } else { logit * penalty as f32 };
    }
    Matrix::row(&values)
}
