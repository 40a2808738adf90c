//! What is printed of a row's draws, which come some at a time and are not kept.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::{Value, json};
use wavepick::{Draw, Stage, Status};

use super::RANKED;
use crate::output::{Output, json_float, share_cells};

/// The most tokens that a table or a list shows for one row, unless more are asked for.
const SHOWN: usize = 20;

#[derive(Default)]
pub struct RowReport {
    /// The first few. Only XTC's coin can give them different kept counts.
    first: Vec<Draw>,
    draws: usize,
    /// The flags of any draw.
    status: Status,
    counts: HashMap<u32, usize>,
    /// Those of the first draw, if they were asked for.
    pub stages: Vec<Stage>,
}

impl RowReport {
    pub fn add(&mut self, draws: &[Draw], out: &mut Output) -> Result<()> {
        self.first.extend(draws.iter().take(SHOWN - self.first.len()).cloned());
        for draw in draws {
            if out.json {
                let before = if self.draws == 0 { r#"{"tokens":["# } else { "," };
                out.text(format_args!("{before}{}", json!(draw.token)))?;
            } else if let Some(token) = draw.token {
                *self.counts.entry(token).or_default() += 1;
            }
            self.draws += 1;
            self.status = self.status | draw.status;
        }
        Ok(())
    }

    fn kept(&self) -> u32 {
        self.first[0].kept.unwrap_or(0)
    }

    pub fn finish_line(
        &self,
        has_best: bool,
        random_seed: Option<u64>,
        out: &mut Output,
    ) -> Result<()> {
        out.text(format_args!(r#"],"kept":{},"status":"{}""#, self.kept(), self.status))?;
        if has_best {
            let best = self.first[0]
                .best
                .iter()
                .map(|best| json!([best.token, json_float(best.log_prob)]));
            out.text(format_args!(r#","best":{}"#, best.collect::<Value>()))?;
        }
        if let Some(state) = self.first[0].state {
            out.text(format_args!(r#","state":{}"#, json_float(state)))?;
        }
        if !self.stages.is_empty() {
            let stages = self.stages.iter().map(|stage| {
                let mut own = json!({ "stage": stage.name, "kept": stage.kept });
                stage
                    .temperature
                    .into_iter()
                    .for_each(|chosen| own["temperature"] = json_float(chosen));
                own
            });
            out.text(format_args!(r#","stages":{}"#, stages.collect::<Value>()))?;
        }
        random_seed.into_iter().try_for_each(|seed| out.text(format_args!(r#","seed":{seed}"#)))?;
        out.line("}")
    }

    pub fn print_heading(
        &self,
        row: usize,
        columns: usize,
        random_seed: Option<u64>,
        out: &mut Output,
    ) -> Result<()> {
        let name = |draw: &Draw| draw.token.map_or("none".into(), |token| token.to_string());
        let listed: Vec<_> = self.first.iter().map(name).collect();
        let more = if self.draws > SHOWN { " …" } else { "" };
        let (gap, kept, status) = (if row > 0 { "\n" } else { "" }, self.kept(), self.status);
        let seed = random_seed.map(|seed| format!(", seed {seed}")).unwrap_or_default();
        let state = self.first[0].state.map(|state| format!(", state {state}")).unwrap_or_default();
        out.line(format!(
            "{gap}row {row}: kept {kept} of {columns}, status {status}{state}{seed}"
        ))?;
        out.line(format!("tokens: {}{more}", listed.join(" ")))
    }

    pub fn print_stages(&self, out: &mut Output) -> Result<()> {
        let Some(first) = self.stages.first() else { return Ok(()) };
        let lines =
            [first].into_iter().chain(&self.stages).zip(&self.stages).map(|(before, stage)| {
                let dropped =
                    Some(before.kept.saturating_sub(stage.kept)).filter(|&count| count != 0);
                vec![
                    stage.name.into(),
                    stage.kept.to_string(),
                    dropped.map(|count| count.to_string()).unwrap_or_default(),
                    stage
                        .temperature
                        .map(|chosen| format!("temperature {chosen}"))
                        .unwrap_or_default(),
                ]
            });
        out.table(&["stage", ">kept", ">dropped", ""], lines)?;
        out.line("")
    }

    /// The best tokens, the best of those that were drawn, and the first that was.
    pub fn print_shares(
        &self,
        ranked: &Draw,
        log_probs: Option<usize>,
        out: &mut Output,
    ) -> Result<()> {
        let Some((first, log_prob)) = ranked.token.zip(ranked.log_prob) else { return Ok(()) };
        let always = log_probs.unwrap_or(SHOWN / 2);
        let mut shown: Vec<_> = (1..)
            .zip(&ranked.best)
            .filter(|(rank, best)| *rank <= always || self.counts.contains_key(&best.token))
            .map(|(rank, best)| (rank.to_string(), best.token, best.log_prob))
            .take(SHOWN.max(always))
            .collect();
        if ranked.best.iter().all(|best| best.token != first) {
            shown.push((format!(">{RANKED}"), first, log_prob));
        }
        let counted: usize = shown.iter().flat_map(|(_, token, _)| self.counts.get(token)).sum();
        let others = self.draws - counted;
        let last_line =
            (others > 0).then(|| vec![String::new(), "others".into(), others.to_string()]);
        let lines = shown.into_iter().map(|(rank, token, log_prob)| {
            let drawn = self.counts.get(&token).map_or(String::new(), usize::to_string);
            let mut cells = vec![rank, token.to_string(), drawn];
            cells.extend(log_probs.map(|_| format!("{log_prob:.4}")));
            cells.extend(share_cells(f64::from(log_prob).exp()));
            cells
        });
        let mut headings = vec![">rank", ">token", ">drawn"];
        headings
            .extend(log_probs.map(|_| ">log-probability").into_iter().chain([">probability", ""]));
        out.table(&headings, lines.chain(last_line))
    }
}
