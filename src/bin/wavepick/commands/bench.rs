//! `wavepick bench`.

use std::time::Duration;

use crate::workloads::{self, Bench, Comparison, Report, Sweep, SweepSuite, Workload};
use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use serde_json::json;
use wavepick::{Backend, DeviceInfo, DeviceKind};

use crate::arguments::{self, Suite};
use crate::output::{Output, note, spinner};
use crate::target::{Target, open_some};

/// An error lists the names only if there are no more than this.
const MOST_LISTED: usize = 100;

pub fn run(arguments: &arguments::Bench, target: &Target, out: &mut Output) -> Result<()> {
    match arguments.suite {
        Suite::Workloads | Suite::RoundTrip | Suite::Portable | Suite::Matrices | Suite::Shards => {
            time_workloads(arguments, target, out)
        }
        Suite::Prepare => {
            // SAFETY: The program has started no other thread yet, and loaded no driver.
            unsafe {
                std::env::set_var("MESA_SHADER_CACHE_DISABLE", "true");
                std::env::set_var("__GL_SHADER_DISK_CACHE", "0");
            }
            time_workloads(arguments, target, out)
        }
        Suite::Cliffs => time_sweeps(SweepSuite::Cliffs, arguments, target, out),
        Suite::VllmDecode => time_sweeps(SweepSuite::VllmDecode, arguments, target, out),
    }
}

fn time_workloads(arguments: &arguments::Bench, target: &Target, out: &mut Output) -> Result<()> {
    let suite = arguments.suite;
    let workloads = match suite {
        Suite::Matrices => workloads::by_matrices(),
        Suite::Shards => workloads::on_shards(),
        _ => workloads::all(),
    };
    let is_wanted = chooser(&arguments.workloads, workloads.iter().map(|workload| workload.name))?;
    let mut comparison = Comparison::new(&devices(suite, target)?);
    let mut benches = Vec::new();
    for device in comparison.devices().to_vec() {
        benches.push((open(&device, suite)?, device));
    }

    if arguments.on_request {
        return time_on_request(&workloads, &benches, out);
    }

    let progress = spinner()?;
    for workload in workloads.iter().filter(|workload| is_wanted(workload.name)) {
        progress.set_message(workload.name);
        let mut times = Vec::new();
        for (bench, device) in &benches {
            let time = match suite {
                Suite::RoundTrip => bench.round_trip(workload)?,
                Suite::Prepare => Bench::new(device)?.preparing(workload)?,
                _ => bench.load(workload)?.median()?,
            };
            progress.suspend(|| json_line(out, suite, workload.name, device, time))?;
            times.push(time);
        }
        comparison.push(workload, times);
    }
    progress.finish_and_clear();
    if out.json { Ok(()) } else { out.line(comparison) }
}

fn time_on_request(
    workloads: &[Workload],
    benches: &[(Bench, DeviceInfo)],
    out: &mut Output,
) -> Result<()> {
    let names = Vec::from_iter(workloads.iter().map(|workload| workload.name));
    let backends = Vec::from_iter(benches.iter().map(|(_, device)| device.backend.to_string()));
    out.line(format_args!("{}\n{}", names.join(" "), backends.join(" ")))?;
    out.flush()?;
    let mut loaded = None;
    for line in std::io::stdin().lines() {
        let line = line?;
        let [name, backend, calls] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("{line:?} is not WORKLOAD BACKEND CALLS");
        };
        let places = names
            .iter()
            .position(|&own| own == name)
            .zip(backends.iter().position(|own| own == backend));
        let (workload, bench) = places.with_context(|| format!("{backend} has no {name}"))?;
        let timer = match loaded.take().filter(|(earlier, _)| *earlier == places) {
            Some((_, timer)) => timer,
            None => benches[bench].0.load(&workloads[workload])?,
        };
        out.line(timer.time(calls.parse()?)?.as_nanos())?;
        out.flush()?;
        loaded = Some((places, timer));
    }
    Ok(())
}

fn time_sweeps(
    suite: SweepSuite,
    arguments: &arguments::Bench,
    target: &Target,
    out: &mut Output,
) -> Result<()> {
    let all = suite.sweeps(|_| true);
    let sweeps = suite.sweeps(chooser(&arguments.workloads, all.iter().flat_map(Sweep::names))?);
    for device in Comparison::new(&devices(arguments.suite, target)?).devices() {
        let (bench, mut report, progress) =
            (open(device, arguments.suite)?, Report::new(suite, device), spinner()?);
        for sweep in &sweeps {
            progress.set_message(sweep.names().take(1).collect::<String>());
            let times = bench.sweep(sweep)?;
            for (name, &time) in sweep.names().zip(&times) {
                progress.suspend(|| json_line(out, arguments.suite, name, device, time))?;
            }
            report.push(sweep.clone(), times);
        }
        progress.finish_and_clear();
        if !out.json {
            out.line(format_args!("{report}\n"))?;
            out.flush()?;
        }
    }
    Ok(())
}

fn devices(suite: Suite, target: &Target) -> Result<Vec<DeviceInfo>> {
    let mut devices: Vec<_> =
        target.devices_noting_hip()?.into_iter().map(|(_, device)| device).collect();
    // A software driver is timed only when it is asked for.
    devices.retain(|device| !target.is_automatic() || device.kind != DeviceKind::Software);
    devices.retain(|device| suite == Suite::Workloads || device.kind != DeviceKind::Cpu);
    // HIP compiles nothing when it prepares.
    devices.retain(|device| {
        suite != Suite::Prepare || matches!(device.backend, Backend::Wgpu | Backend::Vulkan)
    });
    devices.retain(|device| suite != Suite::Portable || device.backend == Backend::Wgpu);
    let name = name_of(suite);
    let needs = match suite {
        Suite::Prepare => "a GPU through Vulkan",
        Suite::Portable => "a GPU through wgpu",
        _ => "a GPU",
    };
    ensure!(
        !devices.is_empty(),
        "--suite {name} needs {needs}, or a software driver with --backend wgpu"
    );
    let usable = open_some(devices, usize::MAX, |device| Bench::new(device).map(drop))?;
    Ok(usable.into_iter().map(|(device, ())| device).collect())
}

fn open(device: &DeviceInfo, suite: Suite) -> Result<Bench> {
    note(format!("timing {} on {} ({})", device.backend, device.name, device.driver));
    Ok(if suite == Suite::Portable { Bench::portable(device) } else { Bench::new(device) }?)
}

fn name_of(suite: Suite) -> String {
    suite.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

fn json_line(
    out: &mut Output,
    suite: Suite,
    name: &str,
    device: &DeviceInfo,
    time: Duration,
) -> Result<()> {
    if out.json {
        out.line(json!({
            "workload": name,
            "backend": device.backend.to_string(),
            "device": device.name,
            "median_us": time.as_nanos() as f64 / 1000.0,
            "suite": name_of(suite),
        }))?;
    }
    out.flush()
}

/// A whole name chooses that workload alone, even when other names start with it.
fn chooser<'a>(
    wanted: &[String],
    names: impl Iterator<Item = &'a str>,
) -> Result<impl Fn(&str) -> bool> {
    let names: Vec<_> = names.collect();
    let mut words = Vec::new();
    for word in wanted {
        let known = match names.len() {
            ..=MOST_LISTED => format!("there are: {}", names.join(", ")),
            count => format!("they go from {} to {}", names[0], names[count - 1]),
        };
        ensure!(
            names.iter().any(|name| name.starts_with(word)),
            "no workload starts with {word}; {known}"
        );
        words.push((word, names.contains(&word.as_str())));
    }
    Ok(move |name: &str| {
        let matches = |&(word, is_whole): &(&String, bool)| {
            if is_whole { name == word } else { name.starts_with(word) }
        };
        words.is_empty() || words.iter().any(matches)
    })
}
