//! Every workload under criterion, on the best card, with HIP and Vulkan side by side where it has
//! both. The `wavepick` program checks each answer, and times the calls on the device.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use criterion::{Criterion, SamplingMode};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut program = Command::new(env!("CARGO_BIN_EXE_wavepick"));
    program.args(["bench", "--on-request"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut program = program.spawn()?;
    let mut requests = program.stdin.take().ok_or("no pipe")?;
    let mut replies = BufReader::new(program.stdout.take().ok_or("no pipe")?).lines();
    let mut reply = || replies.next().and_then(Result::ok).expect("the program said why it ended");

    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_secs(1))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    let (workloads, backends) = (reply(), reply());
    for workload in workloads.split(' ') {
        let mut group = criterion.benchmark_group(workload);
        // Few long samples keep a GPU busy, and so at its full clock.
        group.sampling_mode(SamplingMode::Flat);
        for backend in backends.split(' ').filter(|&backend| backend != "cpu" || backends == "cpu")
        {
            let mut time = |calls| {
                writeln!(requests, "{workload} {backend} {calls}").expect("the program listens");
                Duration::from_nanos(reply().parse().expect("the program gives nanoseconds"))
            };
            let loaded = std::sync::Once::new();
            group.bench_function(backend, |bencher| {
                // Criterion would take the time of loading for that of a call.
                loaded.call_once(|| _ = time(1));
                bencher.iter_custom(&mut time);
            });
        }
        group.finish();
    }
    criterion.final_summary();
    drop(requests);
    Ok(program.wait().map(drop)?)
}
