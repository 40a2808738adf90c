//! `wavepick topk` and `wavepick argmax`.

use anyhow::{Result, ensure};
use serde_json::json;
use wavepick::{Element, LogSumExp, Logits, NONE, Picker, Shape, TopK};

use crate::arguments;
use crate::input::{self, with_values};
use crate::output::{Output, float, json_float, share_cells};
use crate::target::Target;

pub fn run(arguments: &arguments::TopK, target: &Target, out: &mut Output) -> Result<()> {
    let matrix = input::load(&arguments.input)?;
    if let Some(lengths) = &arguments.lengths {
        let (given, rows) = (lengths.len(), matrix.shape.rows());
        ensure!(given == rows, "--lengths needs one entry for each row: {rows}, not {given}");
    }
    let picker = target.open()?;
    with_values!(&matrix, values => top_k(&picker, values, matrix.shape, arguments, out))
}

fn top_k<T: Element>(
    picker: &Picker,
    values: &[T],
    shape: Shape,
    arguments: &arguments::TopK,
    out: &mut Output,
) -> Result<()> {
    // Spare slots are not printed, so there is no need to ask for them.
    let k = arguments.k.min(shape.columns());
    let mut options = TopK::new(k).smallest(arguments.smallest).values(true);
    if !out.json {
        options = options.log_sum_exp(1.0);
    }
    let logits = Logits::new(values, shape);
    let logits = arguments.lengths.as_ref().map_or(logits, |lengths| logits.lengths(lengths));
    let ranked = picker.top_k(logits, &options)?;

    let entries = |row: usize| {
        let slots = (row * k..(row + 1) * k).filter(|&slot| ranked.indices[slot] != NONE);
        slots.map(|slot| (ranked.indices[slot], ranked.values[slot].into()))
    };
    if out.json {
        return (0..shape.rows()).try_for_each(|row| {
            let (indices, values): (Vec<_>, Vec<_>) =
                entries(row).map(|(index, value)| (index, json_float(value))).unzip();
            out.line(json!({ "indices": indices, "values": values }))
        });
    }
    let mut lines = Vec::new();
    for (row, &normaliser) in ranked.log_sum_exp.iter().enumerate() {
        for (rank, (index, value)) in (1_u32..).zip(entries(row)) {
            let cells = [row.to_string(), rank.to_string(), index.to_string(), float(value)];
            lines.push([&cells[..], &share_cells(probability(value, normaliser))].concat());
        }
    }
    out.table(&[">row", ">rank", ">index", ">value", ">softmax", ""], lines)
}

pub fn run_argmax(arguments: &arguments::Input, target: &Target, out: &mut Output) -> Result<()> {
    let matrix = input::load(arguments)?;
    let picker = target.open()?;
    with_values!(&matrix, values => argmax(&picker, values, matrix.shape, out))
}

fn argmax<T: Element>(picker: &Picker, values: &[T], shape: Shape, out: &mut Output) -> Result<()> {
    let indices = picker.argmax(Logits::new(values, shape))?;
    if out.json {
        return indices.iter().try_for_each(|index| out.line(json!({ "index": index })));
    }
    let lines = indices.iter().enumerate().map(|(row, index)| match index {
        Some(index) => {
            let value = values[row * shape.columns() + *index as usize];
            vec![row.to_string(), index.to_string(), float(value.into())]
        }
        None => vec![row.to_string(), "none".into()],
    });
    out.table(&[">row", ">index", ">value"], lines)
}

/// A logit's probability in its row's softmax.
fn probability(logit: f32, normaliser: LogSumExp) -> f64 {
    if logit.is_nan() || logit == f32::NEG_INFINITY {
        return 0.0;
    }
    let gap =
        if logit == normaliser.max { 0.0 } else { f64::from(logit) - f64::from(normaliser.max) };
    (gap - f64::from(normaliser.log_sum)).exp()
}
