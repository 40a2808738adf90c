//! Every workload on the best device, timed by GPU timestamps after its answer is checked.

use std::cell::OnceCell;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};
use wavepick::workloads::{self, Bench};

fn main() {
    let device = &wavepick::devices()[0];
    eprintln!("timing {} on {} ({})", device.backend, device.name, device.driver);
    let bench = Bench::new(device).expect("the device opens");

    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    let mut group = criterion.benchmark_group(device.backend.to_string());
    // Few long samples keep a GPU busy, and so at its full clock.
    group.sampling_mode(SamplingMode::Flat);
    for workload in &workloads::all() {
        // Made on first use, so that a workload that is filtered out costs nothing.
        let timer = OnceCell::new();
        group.throughput(Throughput::Elements(
            (workload.shape.rows() * workload.shape.columns()) as u64,
        ));
        group.bench_function(workload.name, |bencher| {
            let timer = timer.get_or_init(|| bench.load(workload).expect("the answer is right"));
            bencher.iter_custom(|calls| timer.time(calls).expect("the device works"));
        });
    }
    group.finish();
    criterion.final_summary();
}
