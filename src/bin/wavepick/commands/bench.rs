//! `wavepick bench`.

use anyhow::{Result, ensure};
use serde_json::json;
use wavepick::DeviceKind;
use wavepick::workloads::{self, Bench, Comparison, Workload};

use crate::arguments;
use crate::output::{Output, note, spinner};
use crate::target::Target;

pub fn run(arguments: &arguments::Bench, target: &Target, out: &mut Output) -> Result<()> {
    let workloads = chosen(&arguments.workloads)?;
    let mut devices: Vec<_> = target.devices()?.into_iter().map(|(_, device)| device).collect();
    // A software driver is timed only when it is asked for.
    devices.retain(|device| !target.is_automatic() || device.kind != DeviceKind::Software);
    let mut comparison = Comparison::new(&devices);
    let mut benches = Vec::new();
    for device in comparison.devices().to_vec() {
        note(format!("timing {} on {} ({})", device.backend, device.name, device.driver));
        benches.push((Bench::new(&device)?, device));
    }

    let progress = spinner()?;
    for workload in &workloads {
        progress.set_message(workload.name);
        let mut times = Vec::new();
        for (bench, device) in &benches {
            let median = bench.load(workload)?.median()?;
            times.push(median);
            if out.json {
                let backend = device.backend.to_string();
                out.line(json!({
                    "workload": workload.name,
                    "backend": backend,
                    "device": device.name,
                    "median_us": median.as_nanos() as f64 / 1000.0,
                }))?;
                progress.suspend(|| out.flush())?;
            }
        }
        comparison.push(workload, times);
    }
    progress.finish_and_clear();
    if out.json { Ok(()) } else { out.line(comparison) }
}

/// A whole name chooses that workload alone, even when other names start with it.
fn chosen(wanted: &[String]) -> Result<Vec<Workload>> {
    let mut workloads = workloads::all();
    let names: Vec<_> = workloads.iter().map(|workload| workload.name).collect();
    let matches = |name: &str, word: &String| {
        if names.contains(&word.as_str()) { name == word } else { name.starts_with(word) }
    };
    for word in wanted {
        let known = names.iter().any(|name| matches(name, word));
        ensure!(known, "no workload starts with {word}; there are: {}", names.join(", "));
    }
    workloads.retain(|workload| {
        wanted.is_empty() || wanted.iter().any(|word| matches(workload.name, word))
    });
    Ok(workloads)
}
