//! `wavepick bench`.

use anyhow::{Result, ensure};
use serde_json::json;
use wavepick::workloads::{self, Bench, Workload};
use wavepick::{DeviceInfo, DeviceKind};

use crate::arguments;
use crate::output::{Output, note, spinner};
use crate::target::Target;

pub fn run(arguments: &arguments::Bench, target: &Target, out: &mut Output) -> Result<()> {
    let workloads = chosen(&arguments.workloads)?;
    let mut benches = Vec::new();
    for device in best_of_each_backend(target)? {
        note(format!("timing {} on {} ({})", device.backend, device.name, device.driver));
        benches.push((Bench::new(&device)?, device));
    }

    let progress = spinner()?;
    let mut lines = Vec::new();
    for workload in &workloads {
        progress.set_message(workload.name);
        let shape = format!("{} × {}", workload.shape.rows(), workload.shape.columns());
        let mut cells = vec![workload.name.to_owned(), shape];
        for (bench, device) in &benches {
            let median = bench.load(workload)?.median()?.as_nanos() as f64 / 1000.0;
            cells.push(format!("{median:.1}"));
            if out.json {
                let backend = device.backend.to_string();
                out.line(json!({
                    "workload": workload.name,
                    "backend": backend,
                    "device": device.name,
                    "median_us": median,
                }))?;
                progress.suspend(|| out.flush())?;
            }
        }
        lines.push(cells);
    }
    progress.finish_and_clear();
    if out.json {
        return Ok(());
    }
    let columns: Vec<_> =
        benches.iter().map(|(_, device)| format!(">{} µs", device.backend)).collect();
    let headings: Vec<_> =
        ["workload", ">shape"].into_iter().chain(columns.iter().map(String::as_str)).collect();
    out.table(&headings, lines)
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

/// A software driver is timed only when it is asked for.
fn best_of_each_backend(target: &Target) -> Result<Vec<DeviceInfo>> {
    let mut best = Vec::<DeviceInfo>::new();
    for (_, device) in target.devices()? {
        let unwanted = target.is_automatic() && device.kind == DeviceKind::Software;
        if !unwanted && best.iter().all(|other| other.backend != device.backend) {
            best.push(device);
        }
    }
    Ok(best)
}
