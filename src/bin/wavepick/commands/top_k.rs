//! `wavepick topk` and `wavepick argmax`.

use anyhow::Result;
use serde_json::json;
use wavepick::{Element, LogSumExp, Logits, NONE, Picker, Shape, TopK};

use super::{batches, no_rows};
use crate::input::{self, Limits, with_values};
use crate::output::{Output, float, json_float, share_cells};
use crate::target::Target;
use crate::{arguments, lists};

/// The results of one call, which are printed before the next.
const ENTRIES_AT_ONCE: usize = 1 << 20;
/// Any f32 fits, but for a few with an exponent.
const VALUE_WIDTH: usize = 12;

pub fn run(arguments: &arguments::TopK, target: &Target, out: &mut Output) -> Result<()> {
    let (lengths, is_table) = (lists::joined(&arguments.lengths)?, !out.json);
    let options = |columns: usize| {
        // Spare slots are not printed, so there is no need to ask for them.
        let k = arguments.k.min(columns);
        let options = TopK::new(k).smallest(arguments.smallest).values(true);
        (k, if is_table { options.log_sum_exp(1.0) } else { options })
    };
    let limits = Limits {
        columns: &|columns| Picker::cpu().top_k(no_rows(columns), &options(columns).1).map(drop),
        one_for_each_row: lengths.as_ref().map(|lengths| ("--lengths", lengths.len())),
    };
    let matrix = input::load(&arguments.input, &limits)?;
    let (picker, shape) = (target.open()?, matrix.shape);
    let (k, options) = options(shape.columns());
    with_values!(&matrix, values => top_k(&picker, values, shape, lengths.as_deref(), k, &options, out))
}

fn width(heading: &str, most: usize) -> usize {
    heading.len().max(most.to_string().len())
}

fn top_k<T: Element>(
    picker: &Picker,
    values: &[T],
    shape: Shape,
    lengths: Option<&[i32]>,
    k: usize,
    options: &TopK,
    out: &mut Output,
) -> Result<()> {
    let numbers = [width("row", shape.rows()), width("rank", k), width("index", shape.columns())];
    let widths = [&numbers[..], &[VALUE_WIDTH, "softmax".len(), 0]].concat();
    if !out.json {
        out.cells(&widths, &["row", "rank", "index", "value", "softmax"])?;
    }
    for (rows, batch) in batches(shape, ENTRIES_AT_ONCE / k.max(1)) {
        let logits = Logits::new(values, batch);
        let logits = lengths.map_or(logits, |lengths| logits.lengths(&lengths[rows.clone()]));
        let ranked = picker.top_k(logits, options)?;
        for (place, row) in rows.enumerate() {
            let slots = (place * k..(place + 1) * k).filter(|&slot| ranked.indices[slot] != NONE);
            let entries = slots.map(|slot| (ranked.indices[slot], ranked.values[slot].into()));
            if out.json {
                out.text(r#"{"indices":"#)?;
                out.array(entries.clone().map(|(index, _)| index.into()))?;
                out.text(r#","values":"#)?;
                out.array(entries.map(|(_, value)| json_float(value)))?;
                out.line("}")?;
                continue;
            }
            for (rank, (index, value)) in (1_u32..).zip(entries) {
                let [share, bar] = share_cells(probability(value, ranked.log_sum_exp[place]));
                let (row, rank, index) = (row.to_string(), rank.to_string(), index.to_string());
                out.cells(&widths, &[row, rank, index, float(value), share, bar])?;
            }
        }
    }
    Ok(())
}

pub fn run_argmax(arguments: &arguments::Input, target: &Target, out: &mut Output) -> Result<()> {
    let columns = &|columns| Picker::cpu().argmax(no_rows(columns)).map(drop);
    let matrix = input::load(arguments, &Limits { columns, one_for_each_row: None })?;
    let picker = target.open()?;
    with_values!(&matrix, values => argmax(&picker, values, matrix.shape, out))
}

fn argmax<T: Element>(picker: &Picker, values: &[T], shape: Shape, out: &mut Output) -> Result<()> {
    let widths = [width("row", shape.rows()), width("index", shape.columns()), VALUE_WIDTH];
    if !out.json {
        out.cells(&widths, &["row", "index", "value"])?;
    }
    for (rows, batch) in batches(shape, ENTRIES_AT_ONCE) {
        for (row, index) in rows.zip(picker.argmax(Logits::new(values, batch))?) {
            match index {
                _ if out.json => out.line(json!({ "index": index }))?,
                Some(index) => {
                    let value = values[row * shape.columns() + index as usize];
                    out.cells(&widths, &[row.to_string(), index.to_string(), float(value.into())])?
                }
                None => out.cells(&widths, &[row.to_string(), "none".into()])?,
            }
        }
    }
    Ok(())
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
