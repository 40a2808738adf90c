//! `wavepick sample`.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde_json::json;
use wavepick::{Draw, Element, Logits, Picker, Sampling, Shape, TopK};

use super::probability;
use crate::arguments;
use crate::input::{self, with_values};
use crate::output::{Output, share_cells, spinner};
use crate::target::Target;

/// Draws in one call, which bounds the memory for their requests.
const DRAWS_AT_ONCE: usize = 4096;
/// The most tokens that a table or a list shows for one row.
const SHOWN: usize = 20;

pub fn run(arguments: &arguments::Sample, target: &Target, out: &mut Output) -> Result<()> {
    let top_k = arguments.top_k;
    ensure!(top_k >= -1, "top_k is {top_k}, but must be at least -1");
    let request = Sampling::new()
        .temperature(arguments.temperature)
        .top_k(usize::try_from(top_k).unwrap_or(0))
        .top_p(arguments.top_p)
        .min_p(arguments.min_p)
        .seed(arguments.seed)
        .stream(arguments.stream)
        .position(arguments.position);
    request.validate()?;
    let matrix = input::load(&arguments.input)?;
    let picker = target.open()?;
    with_values!(&matrix, values => sample(&picker, values, matrix.shape, &request, arguments, out))
}

fn sample<T: Element>(
    picker: &Picker,
    values: &[T],
    shape: Shape,
    request: &Sampling,
    arguments: &arguments::Sample,
    out: &mut Output,
) -> Result<()> {
    let (columns, count) = (shape.columns(), arguments.draws as usize);
    let at = |draw: usize| request.clone().position(arguments.position.wrapping_add(draw as u32));
    let progress = spinner()?;
    let draw_from = |shape: Shape, requests: &[Sampling]| {
        progress.set_message(format!("{} draws", progress.position()));
        progress.inc(requests.len() as u64);
        picker.sample(Logits::new(values, shape), requests)
    };
    let draws_of_row = |row: usize| -> Result<Vec<Draw>> {
        let mut draws = Vec::new();
        for start in (0..count).step_by(DRAWS_AT_ONCE) {
            let requests: Vec<_> = (start..count.min(start + DRAWS_AT_ONCE)).map(at).collect();
            let repeated = Shape::new(requests.len(), columns).with_stride(0);
            draws.append(&mut draw_from(repeated.with_offset(row * columns), &requests)?);
        }
        Ok(draws)
    };
    // With many rows and few draws, a call for each position takes fewer calls.
    let draws_by_position = |first: usize, rows: usize| -> Result<Vec<Vec<Draw>>> {
        let batch = Shape::new(rows, columns).with_offset(first * columns);
        let mut draws = vec![Vec::new(); rows];
        for draw in 0..count {
            let drawn = draw_from(batch, &vec![at(draw); rows])?;
            draws.iter_mut().zip(drawn).for_each(|(row, drawn)| row.push(drawn));
        }
        Ok(draws)
    };

    let rows_at_once = (DRAWS_AT_ONCE / count).max(1);
    for first in (0..shape.rows()).step_by(rows_at_once) {
        let rows = rows_at_once.min(shape.rows() - first);
        let draws = if rows > count {
            draws_by_position(first, rows)?
        } else {
            (first..first + rows).map(draws_of_row).collect::<Result<_>>()?
        };
        progress.suspend(|| {
            for (row, draws) in (first..).zip(&draws) {
                let logits = &values[row * columns..][..columns];
                print_row(row, logits, draws, arguments.temperature, out)?;
            }
            out.flush()
        })?;
    }
    progress.finish_and_clear();
    Ok(())
}

/// The filters do not depend on the position, so all of a row's draws share a count and a status.
fn print_row<T: Element>(
    row: usize,
    logits: &[T],
    draws: &[Draw],
    temperature: f32,
    out: &mut Output,
) -> Result<()> {
    let (kept, status) = (draws[0].kept.unwrap_or(0), draws[0].status);
    let tokens: Vec<_> = draws.iter().map(|draw| draw.token).collect();
    if out.json {
        return out.line(json!({ "tokens": tokens, "kept": kept, "status": status.to_string() }));
    }
    let name = |token: &Option<u32>| token.map_or("none".into(), |token| token.to_string());
    let listed: Vec<_> = tokens.iter().take(SHOWN).map(name).collect();
    let more = if tokens.len() > SHOWN { " …" } else { "" };
    let gap = if row > 0 { "\n" } else { "" };
    out.line(format!("{gap}row {row}: kept {kept} of {}, status {status}", logits.len()))?;
    out.line(format!("tokens: {}{more}", listed.join(" ")))?;
    if kept == 0 {
        return Ok(());
    }

    let mut counts = HashMap::<u32, usize>::new();
    tokens.iter().flatten().for_each(|&token| *counts.entry(token).or_default() += 1);
    // The kept tokens are a prefix of the ranking, and their softmax is what was drawn from.
    let best = Picker::cpu().top_k(logits, &TopK::new(kept as usize).values(true))?;
    let temperature = if temperature > 0.0 { temperature } else { 1.0 };
    let normaliser =
        Picker::cpu().top_k(&best.values, &TopK::new(0).log_sum_exp(temperature))?.log_sum_exp[0];
    let ranked = (1_usize..).zip(best.indices.iter().zip(best.values));
    let worth_showing =
        ranked.filter(|(rank, (token, _))| *rank <= SHOWN / 2 || counts.contains_key(token));
    let shown: Vec<_> = worth_showing.take(SHOWN).collect();
    let others =
        draws.len() - shown.iter().flat_map(|(_, (token, _))| counts.get(token)).sum::<usize>();
    let last_line = (others > 0).then(|| vec![String::new(), "others".into(), others.to_string()]);
    let lines = shown.into_iter().map(|(rank, (token, logit))| {
        let drawn = counts.get(token).map_or(String::new(), usize::to_string);
        let cells = [rank.to_string(), token.to_string(), drawn];
        [&cells[..], &share_cells(probability(logit.into(), temperature, normaliser))].concat()
    });
    out.table(&[">rank", ">token", ">drawn", ">probability", ""], lines.chain(last_line))
}
