//! Every workload on the best card, with HIP and Vulkan side by side where it has both. Each is
//! timed on the device after its answer is checked, and a table of the medians comes last.

use std::cell::OnceCell;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use wavepick::DeviceKind;
use wavepick::workloads::{self, Bench, Comparison};

const SAMPLES: usize = 10;

fn main() {
    let mut devices = wavepick::devices();
    devices.retain(|device| Bench::new(device).is_ok());
    let gpus = devices.iter().take_while(|device| device.kind != DeviceKind::Cpu).count();
    devices.truncate(gpus.max(1));
    let mut comparison = Comparison::new(&devices);
    let devices = comparison.devices().to_vec();
    let benches: Vec<_> =
        devices.iter().map(|device| Bench::new(device).expect("it opens")).collect();

    let mut criterion = Criterion::default()
        .sample_size(SAMPLES)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    for workload in &workloads::all() {
        let mut group = criterion.benchmark_group(workload.name);
        // Few long samples keep a GPU busy, and so at its full clock.
        group.sampling_mode(SamplingMode::Flat);
        group.throughput(Throughput::Elements(
            (workload.shape.rows() * workload.shape.columns()) as u64,
        ));
        let mut medians = Vec::new();
        for (bench, device) in benches.iter().zip(&devices) {
            // Made on first use, so that a workload that is filtered out costs nothing.
            let (timer, mut times) = (OnceCell::new(), Vec::new());
            group.bench_function(device.backend.to_string(), |bencher| {
                let timer =
                    timer.get_or_init(|| bench.load(workload).expect("the answer is right"));
                bencher.iter_custom(|calls| {
                    let time = timer.time(calls).expect("the device works");
                    times.push(time.div_f64(calls as f64));
                    time
                });
            });
            // Those before the samples are warm-up.
            let mut samples = times.split_off(times.len().saturating_sub(SAMPLES));
            samples.sort_unstable();
            medians.extend((samples.len() == SAMPLES).then(|| samples[SAMPLES / 2]));
        }
        group.finish();
        if medians.len() == devices.len() {
            comparison.push(workload, medians);
        }
    }
    criterion.final_summary();
    if !comparison.is_empty() {
        println!("{comparison}");
    }
}
