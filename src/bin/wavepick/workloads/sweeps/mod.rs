//! Top-k at hundreds of shapes. The points of a sweep share one input, and are timed together.

mod cliffs;
mod decode;
mod report;
mod rows;
mod timing;

use std::collections::HashMap;

pub use report::Report;
use rows::Pattern;
pub(super) use timing::time_points;

use super::selection::settle;
use crate::conformance::settings::Sequences;
use anyhow::{Result, ensure};
use wavepick::{Logits, Picker, Shape, TopK};

/// A named list of sweeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SweepSuite {
    /// Rows, columns and k in powers of 4, on every kind of row.
    Cliffs,
    /// The decode step of vLLM's sparse attention.
    VllmDecode,
}

impl SweepSuite {
    /// Its sweeps, with only the points whose names are wanted.
    pub fn sweeps(self, is_wanted: impl Fn(&str) -> bool) -> Vec<Sweep> {
        let mut sweeps = match self {
            Self::Cliffs => cliffs::sweeps(),
            Self::VllmDecode => decode::sweeps(),
        };
        sweeps.iter_mut().for_each(|sweep| sweep.points.retain(|point| is_wanted(&point.name)));
        sweeps.retain(|sweep| !sweep.points.is_empty());
        sweeps
    }
}

/// Calls on the first rows of one input.
#[derive(Clone, Debug)]
pub struct Sweep {
    pattern: Pattern,
    pub(super) columns: usize,
    pub(super) points: Vec<Point>,
}

#[derive(Clone, Debug)]
pub(super) struct Point {
    /// Fields between slashes. A report has a column for each last field.
    name: String,
    pub rows: usize,
    pub k: usize,
    pub options: TopK,
    /// The length that every sequence has on the device, and how its rows share it.
    pub length: Option<(i32, Sequences)>,
    /// Whether the input is out of the cache at each call.
    pub is_flushed: bool,
}

impl Sweep {
    /// The names of its points, in the order of their times.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.points.iter().map(|point| point.name.as_str())
    }

    pub(super) fn shape(&self) -> Shape {
        Shape::new(self.points.iter().map(|point| point.rows).max().unwrap_or(0), self.columns)
    }

    pub(super) fn input(&self) -> Input {
        let values = rows::distinct(self.pattern, self.shape());
        Input { values, columns: self.columns, answers: HashMap::new() }
    }
}

/// The rows that the device repeats down a sweep's input. So few answers check every row.
pub(super) struct Input {
    pub values: Vec<f32>,
    columns: usize,
    /// By distinct row, length and k.
    answers: HashMap<[usize; 3], Vec<u32>>,
}

impl Input {
    pub fn check(&mut self, point: &Point, indices: &[u32]) -> Result<()> {
        let (k, columns) = (point.k, self.columns);
        for row in 0..point.rows {
            let distinct = row % (self.values.len() / self.columns);
            let own = point.length.map(|(length, each)| each.columns(length, row) as usize);
            let length = own.unwrap_or(columns).min(columns);
            let key = [distinct, length, k];
            if !self.answers.contains_key(&key) {
                let values = &self.values[distinct * self.columns..][..length];
                let logits = Logits::new(values, Shape::new(1, length));
                let mut answer = Picker::cpu().top_k(logits, &point.options)?.indices;
                settle(&mut answer, k, &point.options);
                self.answers.insert(key, answer);
            }
            let mut found = indices.get(row * k..(row + 1) * k).unwrap_or_default().to_vec();
            settle(&mut found, k, &point.options);
            ensure!(found == self.answers[&key], "{} gave a wrong answer in row {row}", point.name);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_index_is_found_in_a_repeated_row_of_any_length() {
        let length = Some((10, Sequences { rows_each: 3, compression: 2 }));
        let point = Point {
            name: "p".into(),
            rows: 3,
            k: 1,
            options: TopK::new(1),
            length,
            is_flushed: false,
        };
        let values = vec![0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 9.0, 1.0, 2.0, 3.0, 4.0, 5.0];
        let mut input = Input { values, columns: 6, answers: HashMap::new() };
        input.check(&point, &[3, 0, 4]).unwrap();
        for wrong in [&[3, 0, 3][..], &[3, 0]] {
            let error = input.check(&point, wrong).unwrap_err();
            assert!(error.to_string().ends_with("p gave a wrong answer in row 2"), "{error}");
        }
    }
}
