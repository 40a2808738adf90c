//! The `wavepick` program, on the test runtime's cards and on ROCm's own runtime without one.

use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

static TEST_RUNTIME: LazyLock<String> = LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/build-test-cards");
    let built = Command::new(script).env_remove("LD_PRELOAD").output().unwrap();
    assert!(built.status.success(), "{}", text(&built.stderr));
    format!("{}/lib/libamdhip64.so", text(&built.stdout).trim())
});

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

fn run(arguments: &str, settings: &[(&str, &str)]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavepick"));
    command.args(arguments.split_whitespace()).env("LD_PRELOAD", &*TEST_RUNTIME);
    command.envs(settings.iter().copied()).output().unwrap()
}

#[track_caller]
fn lines(arguments: &str, settings: &[(&str, &str)]) -> Vec<Value> {
    let output = run(&format!("--json {arguments}"), settings);
    assert!(output.status.success(), "{}: {}", output.status, text(&output.stderr));
    text(&output.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_says(output: Output, code: i32, words: &[&str]) {
    let message = text(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?}: {message}");
}

fn kernels() -> impl Iterator<Item = &'static str> {
    let source = include_str!("../../hip/module.hip").lines();
    source.filter_map(|line| Some(line.strip_prefix("KERNEL(")?.split_once(',')?.0))
}

#[test]
fn cudas_driver_gets_one_kernel_at_a_time_and_gives_the_same_answers() {
    let driver = TEST_RUNTIME.replace("lib/libamdhip64.so", "cuda");
    let (folder, driver) = (tempfile::tempdir().unwrap(), ("LD_LIBRARY_PATH", &*driver));
    let modules = ("WAVEPICK_TEST_PTX", folder.path().to_str().unwrap());
    let counts = lines("check --backend cuda --share 1/7", &[driver, modules]);
    let passed: u64 = counts.iter().map(|line| line["passed"].as_u64().unwrap()).sum();
    assert!(passed > 150 && counts[0]["backend"] == "cuda", "{counts:?}");
    let loaded = kernels().filter(|name| folder.path().join(format!("{name}.ptx")).exists());
    assert!(loaded.count() > 30);

    let device = &lines("devices --backend cuda", &[driver])[0];
    assert_eq!(device["driver"], "CUDA 12.4, sm_90");
    assert_eq!(lines("bench --backend cuda topk-codebook", &[driver])[0]["backend"], "cuda");
    for (setting, cause) in [
        (("WAVEPICK_TEST_CAPABILITY", "75"), "(sm_75) is too old"),
        (("WAVEPICK_TEST_FAIL", "cuInit=100"), "CUDA found no card; check that `nvidia-smi`"),
        (
            ("WAVEPICK_TEST_FAIL", "cuLaunchKernel=719"),
            "cuLaunchKernel returned an unknown status (719)",
        ),
        (("WAVEPICK_TEST_FAIL", "hipMalloc=2"), "out of memory"),
    ] {
        assert_says(run("argmax --backend cuda", &[driver, setting]), 1, &[cause]);
    }
}

#[test]
fn auto_takes_hip_first_and_gives_the_tokens_of_the_cpu() {
    let backends: Vec<_> =
        lines("devices", &[]).iter().map(|line| line["backend"].clone()).collect();
    assert_eq!(backends[..2], ["hip", "hip"]);
    let sample = "sample --top-p 0.9 --seed 7 --draws 3 --history 1805,1109 --presence-penalty 1";
    assert_says(run(sample, &[]), 0, &["running on HIP test runtime, 32 lanes (hip)"]);
    for device in ["", "--device 1"] {
        assert_eq!(
            lines(&format!("{sample} {device}"), &[]),
            lines(&format!("{sample} --backend cpu"), &[])
        );
    }
}

#[test]
fn a_discrete_card_comes_before_an_integrated_one() {
    let devices = lines("devices --backend hip", &[("WAVEPICK_TEST_CARDS", "gfx1151,gfx1201")]);
    assert_eq!([&devices[0]["kind"], &devices[1]["kind"]], ["discrete", "integrated"]);
    assert_eq!(devices[0]["driver"], "HIP 6.4, gfx1201");
}

#[test]
fn rocms_own_runtime_without_a_card_is_a_clear_error() {
    let no_card = [("LD_PRELOAD", ""), ("HIP_VISIBLE_DEVICES", "-1")];
    for command in ["argmax", "check", "bench", "devices"] {
        let output = run(&format!("{command} --backend hip"), &no_card);
        assert_says(output, 1, &["the hip backend is not available: HIP found no AMD card"]);
    }
    assert_eq!(lines("argmax", &no_card), lines("argmax --backend cpu", &no_card));
}

#[test]
fn with_every_target_each_rdna_and_cdna_card_gets_a_code_object() {
    let expected = lines("topk -k 3 --backend cpu", &[]);
    let cards = "gfx1030 gfx1036 gfx1102 gfx1150 gfx1151 gfx1200 gfx1201 gfx950:sramecc+:xnack-";
    for card in cards.split(' ') {
        assert_eq!(lines("topk -k 3 --backend hip", &[("WAVEPICK_TEST_CARDS", card)]), expected);
    }
}

#[test]
fn with_every_target_a_card_without_kernels_is_told_how_to_add_its_own() {
    let card = [("WAVEPICK_TEST_CARDS", "gfx90a:xnack-")];
    let advice = ["build again with WAVEPICK_HIP_TARGETS=gfx10-3-generic,", ",gfx950,gfx90a\n"];
    for command in ["argmax", "check", "bench"] {
        assert_says(run(&format!("{command} --backend hip"), &card), 1, &advice);
    }
    assert_says(run("argmax", &card), 0, &["skipping", "64 lanes (gfx90a)", advice[1]]);

    let old = [("WAVEPICK_TEST_CARDS", "gfx1102"), ("WAVEPICK_TEST_VERSION", "60342134")];
    assert_says(run("argmax --backend hip", &old), 1, &[",gfx1102, or use ROCm 6.4 or later"]);
}

#[test]
fn a_card_that_is_too_old_is_sent_to_vulkan() {
    let older = [("WAVEPICK_TEST_CARDS", "gfx803")];
    assert_says(run("argmax --backend hip", &older), 1, &["too old for HIP", "through Vulkan"]);
}

#[test]
fn a_card_that_nobody_asked_for_fails_no_run() {
    for cards in ["gfx1100,gfx90c", "gfx90c,gfx1100"] {
        let beside = [("WAVEPICK_TEST_CARDS", cards)];
        for command in ["bench topk-codebook", "check markov"] {
            let output = run(&format!("{command} --backend hip"), &beside);
            assert_says(output, 0, &["skipping", "(gfx90c)", "32 lanes"]);
        }
        assert_says(run("argmax --backend hip", &beside), 0, &["running on HIP test runtime, 32"]);
    }
    let asked_for = run("check markov --device 1", &[("WAVEPICK_TEST_CARDS", "gfx1100,gfx90c")]);
    assert_says(asked_for, 1, &["no kernels were built"]);
}

#[test]
fn the_runtime_is_loaded_on_demand_from_the_folder_that_is_named() {
    let needed =
        Command::new("ldd").arg(env!("CARGO_BIN_EXE_wavepick")).env_remove("LD_PRELOAD").output();
    let needed = needed.unwrap().stdout;
    assert!(text(&needed).contains("libc.") && !text(&needed).contains("amdhip"));

    // As ROCm's runtime package has it, with no plain name.
    let [whole, broken, empty] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    for folder in [&whole, &broken] {
        std::fs::create_dir(folder.path().join("lib")).unwrap();
    }
    std::fs::copy(&*TEST_RUNTIME, whole.path().join("lib/libamdhip64.so.7")).unwrap();
    std::fs::write(broken.path().join("lib/libamdhip64.so.6"), "cut off").unwrap();
    let [whole, broken, empty] =
        [&whole, &broken, &empty].map(|folder| folder.path().to_str().unwrap());
    let with = |arguments, hip_path, rocm_path| {
        run(arguments, &[("LD_PRELOAD", ""), ("HIP_PATH", hip_path), ("ROCM_PATH", rocm_path)])
    };
    for (hip_path, rocm_path) in [(whole, broken), ("", whole), (empty, whole)] {
        assert_says(with("argmax", hip_path, rocm_path), 0, &["running on HIP test runtime"]);
    }
    assert_says(with("argmax --backend hip", broken, whole), 1, &[broken, "does not load"]);
    assert_says(with("argmax", broken, ""), 0, &[]);
    assert_says(with("devices", broken, ""), 0, &["does not load"]);
    // The runtime that the program has already comes before any other.
    assert_says(run("argmax --backend hip", &[("HIP_PATH", broken)]), 0, &["test runtime"]);
}

#[test]
fn a_failure_of_any_call_is_an_error_that_names_it() {
    let calls = "hipGetDeviceCount hipGetDeviceProperties hipRuntimeGetVersion hipGetDevice hipSetDevice \
        hipModuleLoadData hipModuleGetFunction hipModuleLaunchKernel hipMalloc hipMemsetD8Async \
        hipMemcpyDtoHAsync hipStreamCreateWithFlags hipStreamSynchronize hipStreamIsCapturing \
        hipStreamBeginCapture hipStreamEndCapture hipGraphInstantiate hipGraphLaunch hipGraphDestroy \
        hipDeviceGetAttribute hipThreadExchangeStreamCaptureMode \
        hipEventCreateWithFlags hipEventRecord hipEventElapsedTime hipMemcpyHtoDAsync";
    for call in calls.split_whitespace() {
        // Only the second card has to be made current.
        let device = if call == "hipSetDevice" { "--device 1" } else { "" };
        let bench = format!("bench topk-codebook --backend hip {device}");
        // No version of HIP has this status.
        let output = run(&bench, &[("WAVEPICK_TEST_FAIL", &format!("{call}=4242"))]);
        assert_says(output, 1, &[&format!("{call} returned hipErrorUnknown (4242)")]);
    }
    let output = run("argmax --backend hip", &[("WAVEPICK_TEST_FAIL", "hipMalloc=2")]);
    assert_says(output, 1, &["out of memory", "for a device buffer"]);
}

#[test]
fn bench_times_hip_beside_the_other_backends() {
    let times = lines("bench topk-codebook", &[]);
    assert_eq!(times[0]["backend"], "hip");
    assert!(times.len() >= 2 && times.iter().all(|line| line["median_us"].as_f64().unwrap() > 0.0));
}

#[test]
fn a_sweep_on_hip_repeats_its_rows_on_the_device() {
    let timed = lines("bench --backend hip --suite cliffs wide/length=256/rows=16/k=4", &[]);
    assert!(timed.len() == 1 && timed[0]["median_us"].as_f64() > Some(0.0), "{timed:?}");
}
