//! Results on standard output, as JSON lines or tables. Notes and progress on standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::time::Duration;

use anyhow::Result;
use comfy_table::{CellAlignment, Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

pub struct Output {
    pub json: bool,
    stdout: BufWriter<Stdout>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, stdout: BufWriter::new(io::stdout()) }
    }

    pub fn line(&mut self, line: impl Display) -> Result<()> {
        Ok(writeln!(self.stdout, "{line}")?)
    }

    /// Part of a line.
    pub fn text(&mut self, text: impl Display) -> Result<()> {
        Ok(write!(self.stdout, "{text}")?)
    }

    /// A JSON array, written an item at a time.
    pub fn array(&mut self, items: impl Iterator<Item = Value>) -> Result<()> {
        self.text("[")?;
        for (place, item) in items.enumerate() {
            self.text(format_args!("{}{item}", if place == 0 { "" } else { "," }))?;
        }
        self.text("]")
    }

    /// A line of a table that is too long to hold, with its cells to the right of fixed widths.
    pub fn cells(&mut self, widths: &[usize], cells: &[impl Display]) -> Result<()> {
        let padded: Vec<_> =
            cells.iter().zip(widths).map(|(cell, &width)| format!("{cell:>width$}")).collect();
        self.line(padded.join("  ").trim_end())
    }

    /// A spinner, unless it would draw over a line of JSON that is under way.
    pub fn progress(&self) -> Result<ProgressBar> {
        if self.json && io::stdout().is_terminal() { Ok(ProgressBar::hidden()) } else { spinner() }
    }

    /// A heading that starts with `>` is for a column of numbers, which is aligned to the right.
    pub fn table(
        &mut self,
        headings: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Result<()> {
        let mut table = Table::new();
        table.load_preset(presets::NOTHING).add_rows(rows);
        table.set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
        for (column, heading) in table.column_iter_mut().zip(headings) {
            column.set_padding((0, 2));
            if heading.starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        self.line(table.trim_fmt())
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.stdout.flush()?)
    }
}

pub fn note(text: impl Display) {
    // A closed standard error is no reason to withhold the result.
    let _ = writeln!(io::stderr(), "note: {text}");
}

/// Shows only on a terminal.
pub fn spinner() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")?;
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(200));
    Ok(spinner)
}

/// A number that reads back as exactly this value, or a string where JSON has no number.
pub fn json_float(value: f32) -> Value {
    if value.is_finite() { f64::from(value).into() } else { float(value).into() }
}

pub fn float(value: f32) -> String {
    format!("{value:?}").to_lowercase()
}

/// A share from 0 to 1, as a percentage and a bar.
pub fn share_cells(share: f64) -> [String; 2] {
    const WIDTH: f64 = 30.0;
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (share * WIDTH * 8.0).round() as usize;
    [format!("{:.2}%", 100.0 * share), "█".repeat(eighths / 8) + PARTS[eighths % 8]]
}
