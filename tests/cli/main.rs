//! The `wavepick` program, run as a user would: its JSON, its messages and its exit status.

mod files;
mod sampling;
mod streams;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;
use wavepick::{bf16, f16};

const INF: f64 = f64::INFINITY;

fn command(arguments: &str, file: Option<&Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavepick"));
    command.args(arguments.split_whitespace()).args(file);
    command
}

fn run(arguments: &str, file: Option<&Path>) -> Output {
    command(arguments, file).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}

#[track_caller]
fn lines(arguments: &str, file: Option<&Path>) -> Vec<Value> {
    let output = run(&format!("--json {arguments}"), file);
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_fails(output: Output, words: &[&str]) {
    let message = text(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(
        output.stdout.is_empty() && words.iter().all(|word| message.contains(word)),
        "{words:?}: {message}"
    );
}

fn save(folder: &TempDir, bytes: &[u8]) -> PathBuf {
    let path = folder.path().join("my logits");
    std::fs::write(&path, bytes).unwrap();
    path
}

fn encode(kind: &str, values: &[f64]) -> Vec<u8> {
    let item = |&value: &f64| {
        let mut bytes = match kind.trim_start_matches(['<', '>']) {
            "f2" | "F16" => f16::from_f64(value).to_le_bytes().to_vec(),
            "BF16" => bf16::from_f64(value).to_le_bytes().to_vec(),
            "f8" | "F64" => value.to_le_bytes().to_vec(),
            _ => (value as f32).to_le_bytes().to_vec(),
        };
        if kind.starts_with('>') {
            bytes.reverse();
        }
        bytes
    };
    values.iter().flat_map(item).collect()
}

fn npy(kind: &str, fortran: &str, shape: &str, values: &[f64]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), &encode(kind, values)].concat()
}

fn safetensors(header: Value, data: &[u8]) -> Vec<u8> {
    let header = header.to_string();
    [&(header.len() as u64).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn both_backends_print_the_same_json() {
    let folder = TempDir::new().unwrap();
    let file = save(
        &folder,
        &npy("<f4", "False", "(3, 3)", &[3.5, -INF, INF, f64::NAN, 1.0, 2.0, -INF, -INF, -INF]),
    );
    for backend in ["cpu", "wgpu"] {
        let lines =
            |arguments: &str| lines(&format!("{arguments} --backend {backend}"), Some(&file));
        let ranked = [
            json!({"indices": [2, 0, 1], "values": ["inf", 3.5, "-inf"]}),
            json!({"indices": [1, 0], "values": [1.0, "nan"]}),
            json!({"indices": [], "values": []}),
        ];
        assert_eq!(lines("topk -k 99999999999 --lengths 9,2,-1"), ranked);
        assert_eq!(lines("topk -k 1 --smallest")[1], json!({"indices": [1], "values": [1.0]}));
        assert_eq!(lines("argmax"), [2, 2, 0].map(|index| json!({"index": index})));
        let drawn = [
            json!({"tokens": [2, 2], "kept": 1, "status": "ok"}),
            json!({"tokens": [2, 2], "kept": 1, "status": "had_nan"}),
            json!({"tokens": [null, null], "kept": 0, "status": "nothing_kept"}),
        ];
        assert_eq!(lines("sample --top-k -1 --min-p 0.5 --draws 2 --seed 1"), drawn);
    }
}

#[test]
fn without_a_file_or_a_gpu_it_samples_built_in_logits_on_the_cpu() {
    let without_vulkan = |arguments| {
        let mut command = command(arguments, None);
        command.env("VK_DRIVER_FILES", "/none").env("VK_ICD_FILENAMES", "/none").output().unwrap()
    };
    let output = without_vulkan("sample --temperature 0.8 --top-p 0.9 --draws 3 --seed 0");
    assert!(text(&output.stderr).contains("runs on the CPU"));
    let table = text(&output.stdout);
    assert!(
        table.contains("kept 42 of 49152")
            && table.contains("1109 1805 1805")
            && table.contains("40.08%  █"),
        "{table}"
    );
    assert_fails(without_vulkan("argmax --backend wgpu"), &["no Vulkan device"]);
}

#[test]
fn a_machine_with_no_display_prints_no_error() {
    let output =
        command("sample --backend wgpu", None).env_remove("XDG_RUNTIME_DIR").output().unwrap();
    assert!(output.status.success() && !text(&output.stderr).contains("error"), "{output:?}");
}

#[test]
fn bad_settings_are_named() {
    for (arguments, cause) in [
        ("sample --temperature -1", "temperature is -1"),
        ("sample --temperature nan", "temperature is NaN"),
        ("sample --top-p 1.5", "top_p is 1.5, but must be from 0 to 1"),
        ("sample --min-p -0.1", "min_p is -0.1"),
        ("sample --top-k -2", "top_k is -2"),
        ("sample --order torch", "one of transformers, vllm, llama-cpp, sglang, fish"),
        ("sample --repetition-penalty 0", "repetition_penalty is 0"),
        ("sample --frequency-penalty inf", "frequency_penalty is inf"),
        ("sample --presence-penalty nan", "presence_penalty is NaN"),
        ("sample --penalty-window -2", "penalty_window is -2"),
        ("sample --bias 4=inf", "bias is inf for token 4"),
        ("sample --log-probs 257", "log_probs is 257"),
        ("sample --min-tokens 3 --max-tokens 2", "min_tokens is 3"),
        ("topk -k 1 --lengths 1,2", "one entry for each row"),
        #[cfg(not(feature = "hip"))]
        ("argmax --backend hip", "hip backend is not available"),
        ("argmax --device abacus", "abacus matches none"),
        ("check --backend cpu --profile graph", "--profile names none"),
        ("check markov --backend cpu --share 999/999", "--share leaves no case"),
        ("bench sorting", "no workload starts with sorting"),
        ("bench --suite cliffs topk", "they go from random/columns=256/rows=1/k=1 to"),
        ("bench --suite vllm-decode --backend cpu", "--suite vllm-decode needs a GPU"),
    ] {
        assert_fails(run(arguments, None), &[cause]);
    }
    for (flag, cause) in [("--bias 4", "not ID=AMOUNT"), ("--history 1,,2", "not a token id")] {
        let output = run(&format!("sample {flag}"), None);
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(cause), "{flag}");
    }
}

#[test]
fn devices_can_be_listed_and_chosen() {
    let devices = lines("devices", None);
    let cpu = devices.iter().find(|device| device["backend"] == "cpu").unwrap();
    assert!(
        devices.iter().any(|device| device["backend"] == "wgpu"),
        "the tests need a Vulkan device"
    );
    let chosen = run(&format!("argmax --device {}", cpu["number"]), None);
    assert!(
        text(&chosen.stderr).contains("running on CPU") && text(&chosen.stdout).contains("1805")
    );
}

#[test]
fn check_and_bench_print_a_line_for_each_result() {
    let checked = lines("check --backend cpu", None);
    let operations =
        ["argmax", "attention", "head", "markov", "sample", "score", "shard", "topk", "verify"];
    assert!(checked.iter().map(|line| &line["op"]).eq(operations));
    for (line, least) in checked.iter().zip([50, 50, 200, 30, 50, 10, 50, 50, 20]) {
        assert!(
            line["backend"] == "cpu"
                && line["passed"].as_u64() > Some(least)
                && line["failed"] == 0
        );
    }
    assert_eq!(lines("check markov --backend cpu", None), checked[3..4]);
    let share = |own| lines(&format!("check markov --backend cpu --jobs 1 --share {own}/3"), None);
    let shares = [1, 2, 3].map(|own| share(own)[0]["passed"].as_u64().unwrap());
    assert_eq!(checked[3]["passed"], shares.iter().sum::<u64>());
    for backend in ["cpu", "wgpu"] {
        let timed = lines(&format!("bench topk-codebook sample-code --backend {backend}"), None);
        assert!(
            timed.iter().map(|line| &line["workload"]).eq(["topk-codebook", "sample-codebook"])
        );
        for line in &timed {
            assert!(
                line["backend"] == backend
                    && line["device"].is_string()
                    && line["median_us"].as_f64() > Some(0.0)
            );
        }
    }
}

#[test]
fn check_and_bench_end_with_a_block_for_a_bug_report() {
    let device = &lines("devices --backend wgpu", None)[0];
    let [name, driver] = ["name", "driver"].map(|field| device[field].as_str().unwrap());
    for (command, result) in [
        ("check markov --profile native --share 1/9", "| markov "),
        ("bench topk-codebook", "| topk-codebook "),
    ] {
        let output = run(&format!("{command} --backend wgpu"), None);
        let block = text(&output.stdout);
        assert!(output.status.success() && block.starts_with("| "), "{block}");
        assert!(block.contains(result) && block.contains(&format!("- wgpu: {name} ({driver}; ")));
        let version = format!("- wavepick {} on ", env!("CARGO_PKG_VERSION"));
        assert!(block.lines().last().unwrap().starts_with(&version), "{block}");
    }
}

#[test]
fn every_suite_times_the_workloads_that_are_named() {
    let decode = "context=10000/compression=2/sequences=4/tokens=6/";
    for (suite, chosen, endings) in [
        ("round-trip", "sample-codebook", &[""][..]),
        ("prepare", "topk-codebook", &[""]),
        ("portable", "topk-codebook", &[""]),
        ("cliffs", "wide/length=256/rows=16/k=4", &[""]),
        ("vllm-decode", decode, &["dense-warm", "dense-flushed", "masked-warm", "masked-flushed"]),
    ] {
        let timed = lines(&format!("bench --backend wgpu --suite {suite} {chosen}"), None);
        assert_eq!(timed.len(), endings.len(), "{timed:?}");
        for (line, ending) in timed.iter().zip(endings) {
            assert!(
                line["suite"] == suite && line["workload"] == format!("{chosen}{ending}"),
                "{line}"
            );
            // A flushed time is a difference, which a busy machine can take to 0.
            assert!(
                line["median_us"].as_f64() > Some(0.0) || ending.ends_with("flushed"),
                "{line}"
            );
        }
    }
}
