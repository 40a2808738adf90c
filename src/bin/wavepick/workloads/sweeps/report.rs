//! A suite's times on one device, as Markdown.

use std::fmt;
use std::time::Duration;

use wavepick::DeviceInfo;

use super::cliffs::{RULES, Ratio};
use super::{Sweep, SweepSuite};
use crate::report;
use crate::workloads::micros;

/// How many of a rule's cliffs are named.
const MOST_NAMED: usize = 10;

/// A table of the times, and for [`SweepSuite::Cliffs`] the points that break a rule.
#[derive(Debug)]
pub struct Report {
    suite: SweepSuite,
    device: DeviceInfo,
    timed: Vec<(Sweep, Vec<Duration>)>,
}

impl Report {
    /// A report with no times yet.
    pub fn new(suite: SweepSuite, device: &DeviceInfo) -> Self {
        Self { suite, device: device.clone(), timed: Vec::new() }
    }

    /// Adds the time of each of a sweep's points.
    pub fn push(&mut self, sweep: Sweep, times: Vec<Duration>) {
        self.timed.push((sweep, times));
    }

    fn table(&self) -> String {
        let (mut headings, mut lines) = (vec!["µs".to_owned()], Vec::<Vec<String>>::new());
        for (name, &time) in self.timed.iter().flat_map(|(sweep, times)| sweep.names().zip(times)) {
            let (label, heading) = name.rsplit_once('/').unwrap_or((name, ""));
            let column = headings.iter().position(|known| known == heading).unwrap_or_else(|| {
                headings.push(heading.into());
                headings.len() - 1
            });
            let place = lines.iter().position(|line| line[0] == label).unwrap_or_else(|| {
                lines.push(vec![label.into()]);
                lines.len() - 1
            });
            lines[place].resize(headings.len(), String::new());
            lines[place][column] = micros(time);
        }
        report::table(1, headings, lines)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}\n", self.table())?;
        for rule in RULES.iter().filter(|_| self.suite == SweepSuite::Cliffs) {
            let ratios = rule.ratios(&self.timed);
            let over = ratios.partition_point(|ratio| ratio.value > rule.most);
            let (text, most, compared) = (rule.text, rule.most, ratios.len());
            writeln!(formatter, "- {text}: {over} of {compared} take over {most} times as long")?;
            for Ratio { value, of, to } in &ratios[..over.min(MOST_NAMED)] {
                writeln!(formatter, "  - {of} takes {value:.2} times {to}")?;
            }
        }
        formatter.write_str(&report::versions(std::slice::from_ref(&self.device)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn last_fields_become_columns_and_a_cliff_is_named() {
        let mut report = Report::new(SweepSuite::Cliffs, wavepick::Picker::cpu().device());
        let wanted = |name: &str| name.contains("/columns=256/rows=1/k=1");
        let sweeps = SweepSuite::Cliffs.sweeps(wanted);
        for (sweep, micros) in sweeps.into_iter().zip([[9, 3], [9, 7]]) {
            report.push(sweep, micros.map(Duration::from_micros).into());
        }
        let report = report.to_string();
        for part in [
            "| k=1 | k=16 |",
            "| real/columns=256/rows=1   | 9.0 |  7.0 |",
            "random ones: 1 of 2 take over 2 times as long\n",
            "  - real/columns=256/rows=1/k=16 takes 2.33 times random/columns=256/rows=1/k=16\n",
        ] {
            assert!(report.contains(part), "{report}");
        }
    }
}
