//! The conformance list on AMD's machine code, which the interpreter beside this file runs.
//! `scripts/test-rdna` runs these, and with `--all` the ignored ones too.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const WAVEPICK: &str = env!("CARGO_BIN_EXE_wavepick");
/// The kernels whose waves hand each other words in global memory.
const WITH_A_GLOBAL_BARRIER: [&str; 6] = [
    "sample_edit",
    "sample_gather_extras",
    "sample_penalties",
    "sample_rules",
    "sample_survey",
    "sample_verify",
];

fn script(name: &str) -> Command {
    let mut script = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts").join(name));
    script.env_remove("LD_PRELOAD");
    script
}

fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [said, complaint] =
        [output.stdout, output.stderr].map(|own| String::from_utf8(own).unwrap());
    assert!(output.status.success(), "{command:?}: {said}{complaint}");
    said
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs the quick list, and gives the launches that the interpreter logged.
fn check(mut program: Command, arguments: &str) -> Vec<Value> {
    let log = tempfile::NamedTempFile::new().unwrap();
    // On one thread each launch gets the same random turns in every run.
    program.args(["check", "--json", "--jobs", "1"]).args(arguments.split(' '));
    let counts = json_lines(&stdout(program.env("WAVEPICK_TEST_LAUNCHES", log.path())));
    let passed: u64 = counts.iter().map(|line| line["passed"].as_u64().unwrap()).sum();
    assert!(passed > 2000, "{counts:?}");
    json_lines(&std::fs::read_to_string(log).unwrap())
}

/// With the code objects in a folder, or else with the program's own.
fn check_hip(card: &str, code: Option<&Path>) -> Vec<Value> {
    let runtime = stdout(&mut script("build-test-cards")).trim().to_owned() + "/lib/libamdhip64.so";
    let mut program = Command::new(WAVEPICK);
    program.envs([("LD_PRELOAD", &*runtime), ("WAVEPICK_TEST_CARDS", card)]);
    program.envs(code.map(|folder| ("WAVEPICK_TEST_CODE", folder)));
    let launches = check(program, "--backend hip");

    let launched =
        BTreeSet::from_iter(launches.iter().map(|each| each["kernel"].as_str().unwrap()));
    let source = include_str!("../../hip/module.hip").lines();
    let kernels = source.filter_map(|line| Some(line.strip_prefix("KERNEL(")?.split_once(',')?.0));
    let has_wmma = ["gfx11", "gfx12"].iter().any(|family| card.starts_with(family));
    let is_due = |name: &str| has_wmma || !name.contains("head_matmul");
    let missed = Vec::from_iter(kernels.filter(|name| launched.contains(name) != is_due(name)));
    assert!(missed.is_empty(), "never launched on {card}, or not meant to be: {missed:?}");
    launches
}

fn assert_tuned(launches: &[Value]) {
    for launch in launches.iter().filter(|each| each["kernel"] != "wavepick_write_words") {
        let name = launch["kernel"].as_str().unwrap();
        assert!(launch["waits_for_arguments"].as_u64().unwrap() <= 1, "{launch}");
        let may_invalidate = WITH_A_GLOBAL_BARRIER.iter().any(|kernel| name.contains(kernel));
        assert!(may_invalidate || launch["invalidations"] == 0, "{launch}");
    }
}

fn check_radv(card: &str, backend: &str, lanes: u32) {
    let mut program = script("with-radv");
    program.args([card, WAVEPICK]);
    let launches = check(program, &format!("--backend {backend} --profile native"));
    // RADV's own shaders, which fill and copy, choose their lanes themselves.
    let at_that_size = launches.iter().filter(|launch| launch["lanes"] == lanes).count();
    assert!(at_that_size > 5000, "{at_that_size} of {} had {lanes} lanes", launches.len());
}

fn built_with(clang: &str, target: &str, flags: &[&str]) -> tempfile::TempDir {
    let (folder, mut build) = (tempfile::tempdir().unwrap(), script("build-kernels"));
    build.envs([("WAVEPICK_HIP_TARGETS", target), ("WAVEPICK_HIP_CLANG", clang)]);
    stdout(build.arg(folder.path()).args(flags));
    folder
}

#[test]
fn the_interpreter_passes_its_own_checks() {
    let folder = stdout(script("build-test-cards").arg("checks"));
    assert!(stdout(&mut Command::new(format!("{}/checks", folder.trim()))).contains("passed"));
}

#[test]
fn hip_passes_on_gfx1100_and_waits_once_for_its_arguments() {
    assert_tuned(&check_hip("gfx1100", None));
}

#[test]
#[ignore = "slow"]
fn hip_passes_at_64_lanes_on_gfx942() {
    check_hip("gfx942", None);
}

#[test]
fn radv_passes_as_an_rx_7900_xtx_through_wgpu() {
    check_radv("gfx1100", "wgpu", 64);
}

#[test]
#[ignore = "slow, and needs every target"]
fn hip_passes_on_every_other_target() {
    // The last three get the generic targets.
    for card in ["gfx950", "gfx1151", "gfx1201", "gfx1030", "gfx1102", "gfx1200"] {
        let launches = check_hip(card, None);
        if card != "gfx950" {
            assert_tuned(&launches);
        }
    }
}

/// The interpreter knows no flat access, so this also shows that there is none.
#[test]
#[ignore = "slow, and needs clang 19"]
fn hip_passes_as_the_oldest_clang_builds_it() {
    assert_tuned(&check_hip("gfx1100", Some(built_with("clang-19", "gfx1100", &[]).path())));
}

/// Cards and compilers differ in what these faults do. clang 22 crashes on such traps for RDNA 3.
#[test]
#[ignore = "slow"]
fn hip_passes_with_undefined_arithmetic_as_traps() {
    let faults = "shift-base,shift-exponent,array-bounds,integer-divide-by-zero,\
        signed-integer-overflow,builtin,float-cast-overflow";
    let [checks, traps] = ["", "-trap"].map(|kind| format!("-fsanitize{kind}={faults}"));
    let flags = ["-Xclang", &checks, "-Xclang", &traps];
    let code = built_with(env!("WAVEPICK_HIP_BUILT_BY"), "gfx1201", &flags);
    check_hip("gfx1201", Some(code.path()));
}

#[test]
#[ignore = "slow"]
fn radv_passes_as_an_rdna_4_card_through_wgpu() {
    check_radv("gfx1201", "wgpu", 64);
}

#[cfg(feature = "vulkan")]
#[test]
#[ignore = "slow"]
fn radv_passes_as_both_cards_on_raw_vulkan() {
    for card in ["gfx1100", "gfx1201"] {
        check_radv(card, "vulkan", 32);
    }
}
