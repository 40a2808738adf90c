//! The conformance list on Vulkan, as `wavepick check` runs it.

use std::process::Command;

use wavepick::{Backend, Picker};

/// Checks a backend's best device, and returns how many cases passed.
fn passed(backend: Backend, arguments: &str) -> u64 {
    let gpu = Picker::open(backend).expect("the tests need a Vulkan device");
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
// scripts/test-rdna has the extra samplers, and scripts/check-all has them on lavapipe.
#[test]
fn the_quick_tier_of_the_sampler_passes() {
    assert!(passed(Backend::Wgpu, "--profile native --no-extras sample verify shard") > 700);
}

#[test]
fn the_quick_tier_of_the_other_operations_passes() {
    assert!(
        passed(Backend::Wgpu, "--profile native topk argmax score head markov attention") > 500
    );
}

/// Compiling for the rest takes lavapipe minutes, so scripts/check-all runs those. scripts/test-rdna
/// has the sampler at 64 lanes.
#[test]
fn the_quick_tier_of_the_other_operations_passes_at_64_emulated_lanes_in_every_thirteenth_case() {
    let arguments = "--profile emulated-64 --share 1/13 topk argmax score head markov attention";
    assert!(passed(Backend::Wgpu, arguments) > 40);
}

#[test]
fn the_quick_tier_of_the_other_operations_passes_on_downlevel_limits_in_every_thirteenth_case() {
    let arguments = "--profile downlevel --share 2/13 topk argmax score markov attention";
    assert!(passed(Backend::Wgpu, arguments) > 30);
}

/// Its kernels are those above, but lavapipe compiles them again. scripts/check-all runs the rest.
#[cfg(feature = "vulkan")]
#[test]
fn raw_vulkan_passes_every_thirteenth_case_of_selection_and_drafts() {
    assert!(passed(Backend::Vulkan, "--share 1/13 topk argmax markov attention") > 50);
}
