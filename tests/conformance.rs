//! The conformance list on Vulkan, as `wavepick check` runs it.

use std::process::Command;

use wavepick::{Backend, Picker};

/// Checks the best Vulkan device, and returns how many cases passed.
fn passed(arguments: &str) -> u64 {
    let gpu = Picker::open(Backend::Wgpu).expect("the tests need a Vulkan device");
    let number = wavepick::devices().iter().position(|device| device == gpu.device()).unwrap();
    let mut check = Command::new(env!("CARGO_BIN_EXE_wavepick"));
    check.args(["check", "--json", "--device", &number.to_string()]);
    let output = check.args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lines =
        serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    lines.map(|line| line.unwrap()["passed"].as_u64().unwrap()).sum()
}

// lavapipe compiles on one thread for each device, so two halves that share no kernel run at once.
#[test]
fn the_quick_tier_of_the_sampler_passes() {
    assert!(passed("--profile native sample verify") > 700);
}

#[test]
fn the_quick_tier_of_the_other_operations_passes() {
    assert!(passed("--profile native topk argmax head markov attention") > 500);
}

/// Compiling for the rest takes lavapipe minutes, so scripts/check-all runs those.
#[test]
fn the_quick_tier_passes_at_64_emulated_lanes_in_every_thirteenth_case() {
    assert!(passed("--profile emulated-64 --share 1/13") > 100);
}
