//! `wavepick score`.

use anyhow::Result;
use clap::{ArgGroup, Args};
use serde_json::{Value, json};
use wavepick::{Element, Logits, NONE, Picker, Scoring, Shape};

use super::{batches, no_rows};
use crate::arguments::Input;
use crate::input::{self, Limits, with_values};
use crate::lists::{self, List, joined};
use crate::output::{Output, json_float, share_cells};
use crate::target::Target;

const ROWS_AT_ONCE: usize = 4096;

#[derive(Args)]
#[command(group = ArgGroup::new("tokens").required(true))]
pub struct Flags {
    #[command(flatten)]
    input: Input,
    /// The tokens to score in every row, such as 3,9; up to 256
    #[arg(long, group = "tokens", value_name = "IDS", allow_hyphen_values = true)]
    #[arg(value_parser = lists::of(lists::token))]
    ids: Vec<List<u32>>,
    /// One token for each row, such as the text's next ones
    #[arg(long, group = "tokens", value_name = "IDS", allow_hyphen_values = true)]
    #[arg(value_parser = lists::of(lists::token))]
    targets: Vec<List<u32>>,
    /// Divide the logits by T
    #[arg(long, value_name = "T", default_value_t = 1.0, allow_hyphen_values = true)]
    temperature: f32,
    /// Multiply the logits by S
    #[arg(long, value_name = "S", default_value_t = 1.0, allow_hyphen_values = true)]
    logit_scale: f32,
    /// Take each logit z to C × tanh(z / C); 0 is off
    #[arg(long, value_name = "C", default_value_t = 0.0, allow_hyphen_values = true)]
    soft_cap: f32,
    /// With sglang, the scale comes before the cap
    #[arg(long, value_name = "NAME", default_value = "transformers")]
    order: String,
}

struct Scorer {
    picker: Picker,
    options: Scoring,
    /// Those of each row in turn, over and over.
    ids: Vec<u32>,
    each: usize,
}

pub fn run(flags: &Flags, target: &Target, out: &mut Output) -> Result<()> {
    let (ids, targets) = (joined(&flags.ids)?, joined(&flags.targets)?);
    let each = ids.as_ref().map_or(1, Vec::len);
    let options = Scoring::new(each).temperature(flags.temperature).order(flags.order.parse()?);
    let options = options.logit_scale(flags.logit_scale).soft_cap(flags.soft_cap);
    let limits = Limits {
        columns: &|columns| Picker::cpu().score(no_rows(columns), &[], &options).map(drop),
        one_for_each_row: targets.as_ref().map(|targets| ("--targets", targets.len())),
    };
    // So that a bad setting is not taken for a fault of the file.
    (limits.columns)(1)?;
    let matrix = input::load(&flags.input, &limits)?;
    let ids = ids.or(targets).unwrap_or_default();
    let scorer = Scorer { picker: target.open()?, options, ids, each };
    with_values!(&matrix, values => scorer.run(values, matrix.shape, out))
}

impl Scorer {
    fn run<T: Element>(&self, values: &[T], shape: Shape, out: &mut Output) -> Result<()> {
        let widths = [6, 8, 8, 15, 11, 0];
        if !out.json {
            out.cells(&widths, &["row", "token", "rank", "log-probability", "probability"])?;
        }
        for (rows, batch) in batches(shape, ROWS_AT_ONCE) {
            let places = rows.start * self.each..rows.end * self.each;
            let ids = Vec::from_iter(places.map(|place| self.ids[place % self.ids.len()]));
            let scores = self.picker.score(Logits::new(values, batch), &ids, &self.options)?;
            for (place, row) in rows.enumerate() {
                let own = place * self.each..(place + 1) * self.each;
                let (log_probs, ranks) =
                    (&scores.log_probs[own.clone()], &scores.ranks[own.clone()]);
                if out.json {
                    let log_probs = Value::from_iter(log_probs.iter().copied().map(json_float));
                    let ranks = Value::from_iter(ranks.iter().copied().map(unless_none));
                    out.line(json!({ "log_probs": log_probs, "ranks": ranks }))?;
                    continue;
                }
                for ((&id, &rank), &log_prob) in ids[own].iter().zip(ranks).zip(log_probs) {
                    let shown =
                        |word| unless_none(word).map_or("none".into(), |own| own.to_string());
                    let mut cells = vec![row.to_string(), shown(id), shown(rank)];
                    if rank != NONE {
                        cells.push(format!("{log_prob:.4}"));
                        cells.extend(share_cells(f64::from(log_prob).exp()));
                    }
                    out.cells(&widths, &cells)?;
                }
            }
        }
        Ok(())
    }
}

fn unless_none(word: u32) -> Option<u32> {
    (word != NONE).then_some(word)
}
