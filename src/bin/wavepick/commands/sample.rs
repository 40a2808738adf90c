//! `wavepick sample`.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use serde_json::json;
use wavepick::{Draw, Element, LogProbs, Logits, Picker, Sampling, Shape};

use crate::arguments;
use crate::input::{self, with_values};
use crate::output::{Output, share_cells, spinner};
use crate::target::Target;

/// Draws in one call, which bounds the memory for their requests.
const DRAWS_AT_ONCE: usize = 4096;
/// The most tokens that a table or a list shows for one row.
const SHOWN: usize = 20;
/// The most best tokens that a request can ask for.
const RANKED: usize = 256;

pub fn run(arguments: &arguments::Sample, target: &Target, out: &mut Output) -> Result<()> {
    let request = request(arguments)?;
    let matrix = input::load(&arguments.input)?;
    let picker = target.open()?;
    with_values!(&matrix, values => sample(&picker, values, matrix.shape, &request, arguments, out))
}

fn request(arguments: &arguments::Sample) -> Result<Sampling> {
    let unless_minus_one = |name: &str, count: i64, otherwise: usize| {
        ensure!(count >= -1, "{name} is {count}, but must be at least -1");
        Ok(usize::try_from(count).unwrap_or(otherwise))
    };
    let request = Sampling::new()
        .temperature(arguments.temperature)
        .top_k(unless_minus_one("top_k", arguments.top_k, 0)?)
        .top_p(arguments.top_p)
        .min_p(arguments.min_p)
        .order(arguments.order.parse()?)
        .seed(arguments.seed)
        .stream(arguments.stream)
        .position(arguments.position)
        .bias(&arguments.bias.concat())
        .history(&arguments.history.concat())
        .prompt_length(arguments.prompt_length)
        .penalty_window(unless_minus_one("penalty_window", arguments.penalty_window, usize::MAX)?)
        .repetition_penalty(arguments.repetition_penalty)
        .frequency_penalty(arguments.frequency_penalty)
        .presence_penalty(arguments.presence_penalty);
    request.validate()?;
    Ok(request)
}

fn mask_allowing(tokens: &[u32], columns: usize) -> Vec<u32> {
    let mut words = vec![0; columns.div_ceil(32)];
    for &token in tokens.iter().filter(|&&token| (token as usize) < columns) {
        words[token as usize / 32] |= 1 << (token % 32);
    }
    words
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
    let allowed = (!arguments.allow.is_empty()).then(|| arguments.allow.concat());
    let mask = allowed.map(|tokens| mask_allowing(&tokens, columns));
    let logits = |shape: Shape| match &mask {
        Some(words) => Logits::new(values, shape)
            .masks(words, Shape::new(shape.rows(), words.len()).with_stride(0)),
        None => Logits::new(values, shape),
    };
    let progress = spinner()?;
    let draw_from = |shape: Shape, requests: &[Sampling]| {
        progress.set_message(format!("{} draws", progress.position()));
        progress.inc(requests.len() as u64);
        picker.sample(logits(shape), requests)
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
                print_row(row, columns, draws, out)?;
                if !out.json && draws[0].token.is_some() {
                    // The first draw again, for the distribution that they all came from.
                    let alone = logits(Shape::new(1, columns).with_offset(row * columns));
                    let reporting = [at(0).log_probs(LogProbs::Final, RANKED)];
                    print_shares(&Picker::cpu().sample(alone, &reporting)?[0], draws, out)?;
                }
            }
            out.flush()
        })?;
    }
    progress.finish_and_clear();
    Ok(())
}

/// The filters do not depend on the position, so all of a row's draws share a count and a status.
fn print_row(row: usize, columns: usize, draws: &[Draw], out: &mut Output) -> Result<()> {
    let (kept, status) = (draws[0].kept.unwrap_or(0), draws[0].status);
    let tokens: Vec<_> = draws.iter().map(|draw| draw.token).collect();
    if out.json {
        return out.line(json!({ "tokens": tokens, "kept": kept, "status": status.to_string() }));
    }
    let name = |token: &Option<u32>| token.map_or("none".into(), |token| token.to_string());
    let listed: Vec<_> = tokens.iter().take(SHOWN).map(name).collect();
    let more = if tokens.len() > SHOWN { " …" } else { "" };
    let gap = if row > 0 { "\n" } else { "" };
    out.line(format!("{gap}row {row}: kept {kept} of {columns}, status {status}"))?;
    out.line(format!("tokens: {}{more}", listed.join(" ")))
}

/// The best tokens, the best of those that were drawn, and the first that was.
fn print_shares(report: &Draw, draws: &[Draw], out: &mut Output) -> Result<()> {
    let mut counts = HashMap::<u32, usize>::new();
    draws
        .iter()
        .flat_map(|draw| draw.token)
        .for_each(|token| *counts.entry(token).or_default() += 1);
    let mut shown: Vec<_> = (1..)
        .zip(&report.best)
        .filter(|(rank, best)| *rank <= SHOWN / 2 || counts.contains_key(&best.token))
        .map(|(rank, best)| (rank.to_string(), best.token, best.log_prob))
        .take(SHOWN)
        .collect();
    if let Some((first, log_prob)) = report.token.zip(report.log_prob)
        && report.best.iter().all(|best| best.token != first)
    {
        shown.push((format!(">{RANKED}"), first, log_prob));
    }
    let others =
        draws.len() - shown.iter().flat_map(|(_, token, _)| counts.get(token)).sum::<usize>();
    let last_line = (others > 0).then(|| vec![String::new(), "others".into(), others.to_string()]);
    let lines = shown.into_iter().map(|(rank, token, log_prob)| {
        let drawn = counts.get(&token).map_or(String::new(), usize::to_string);
        [&[rank, token.to_string(), drawn][..], &share_cells(f64::from(log_prob).exp())].concat()
    });
    out.table(&[">rank", ">token", ">drawn", ">probability", ""], lines.chain(last_line))
}
