//! `wavepick sample`.

mod extras;
mod report;
mod settings;

pub use settings::Flags;

use anyhow::{Context, Result};
use wavepick::{Element, LogProbs, Logits, Picker, Sampling, Shape};

use self::report::RowReport;
use self::settings::Settings;
use super::batches;
use crate::input::{self, Limits, with_values};
use crate::output::Output;
use crate::target::Target;

/// Draws in one call, which bounds the memory for their requests.
const DRAWS_AT_ONCE: usize = 4096;
/// The most best tokens that a request can ask for.
const RANKED: usize = 256;

pub fn run(arguments: &Flags, target: &Target, out: &mut Output) -> Result<()> {
    let settings = Settings::new(arguments)?;
    let limits = Limits {
        columns: &|columns| Picker::cpu().sample(super::no_rows(columns), &[]).map(drop),
        one_for_each_row: settings.seeds_listed().map(|count| ("--seed", count)),
    };
    let matrix = input::load(&arguments.input, &limits)?;
    let limits = Limits { one_for_each_row: None, ..limits };
    let second = arguments.extras.unconditional(&arguments.input);
    let second = second.map(|file| input::load(&file, &limits)).transpose()?;
    let (picker, shape) = (target.open()?, matrix.shape);
    let mask = settings.mask(shape.columns());
    with_values!(&matrix, values => {
        let unconditional = second.as_ref().map(|second| second.like(shape)).transpose();
        let unconditional = unconditional.context("--unconditional does not match the logits")?;
        Sampler { picker, values, unconditional, shape, mask, settings }.run(out)
    })
}

struct Sampler<'a, T> {
    picker: Picker,
    values: &'a [T],
    unconditional: Option<&'a [T]>,
    shape: Shape,
    mask: Option<Vec<u32>>,
    settings: Settings,
}

impl<T: Element> Sampler<'_, T> {
    fn logits(&self, shape: Shape) -> Logits<'_, T> {
        let logits = Logits::new(self.values, shape);
        let logits = self.unconditional.into_iter().fold(logits, Logits::unconditional);
        let masks = |words: &[u32]| Shape::new(shape.rows(), words.len()).with_stride(0);
        self.mask.as_ref().map_or(logits, |words| logits.masks(words, masks(words)))
    }

    fn run(&self, out: &mut Output) -> Result<()> {
        let (columns, count) = (self.shape.columns(), self.settings.draws);
        let progress = out.progress()?;
        let draw = |shape: Shape, requests: &[Sampling]| {
            progress.set_message(format!("{} draws", progress.position()));
            progress.inc(requests.len() as u64);
            self.picker.sample(self.logits(shape), requests)
        };
        for (rows, batch) in batches(self.shape, DRAWS_AT_ONCE / count) {
            let seeds: Vec<_> = rows.clone().map(|row| self.settings.seed_of(row)).collect();
            // With many rows and few draws, a call for each position takes fewer calls.
            let mut drawn = vec![Vec::new(); rows.len()];
            for step in (0..count).take_while(|_| rows.len() > count) {
                let requests: Vec<_> =
                    seeds.iter().map(|&seed| self.settings.request(seed, step)).collect();
                drawn
                    .iter_mut()
                    .zip(draw(batch, &requests)?)
                    .for_each(|(own, draw)| own.push(draw));
            }
            for ((row, seed), drawn) in rows.zip(seeds).zip(drawn) {
                let repeated =
                    |times| Shape::new(times, columns).with_stride(0).with_offset(row * columns);
                let mut report = RowReport::default();
                report.add(&drawn, out)?;
                for first in (drawn.len()..count).step_by(DRAWS_AT_ONCE) {
                    let steps = first..count.min(first + DRAWS_AT_ONCE);
                    let requests: Vec<_> =
                        steps.map(|step| self.settings.request(seed, step)).collect();
                    report.add(&draw(repeated(requests.len()), &requests)?, out)?;
                }
                let random_seed = self.settings.is_random(row).then_some(seed);
                if self.settings.explains {
                    let first = self.settings.request(seed, 0);
                    report.stages = wavepick::explain(self.logits(repeated(1)), &first)?;
                }
                if out.json {
                    report.finish_line(self.settings.log_probs.is_some(), random_seed, out)?;
                    continue;
                }
                // The first draw again, for its distribution.
                let ranking = self.settings.request(seed, 0).log_probs(LogProbs::Final, RANKED);
                let ranked = Picker::cpu().sample(self.logits(repeated(1)), &ranking)?;
                progress.suspend(|| {
                    report.print_heading(row, columns, random_seed, out)?;
                    report.print_stages(out)?;
                    report.print_shares(&ranked[0], self.settings.log_probs, out)?;
                    out.flush()
                })?;
            }
            out.flush()?;
        }
        progress.finish_and_clear();
        Ok(())
    }
}
