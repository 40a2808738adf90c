//! Standard input, and files and results that are large beside the memory.

use std::fs::File;
use std::process::Stdio;

use super::*;

/// `W` runs the program, with flags for JSON from the CPU, and `$F` the file.
fn in_shell(script: &str, file: &Path) -> Command {
    let mut shell = Command::new("bash");
    shell
        .arg("-c")
        .arg(format!("set -o pipefail; W() {{ \"$0\" --json --backend cpu \"$@\"; }}; {script}"));
    shell.arg(env!("CARGO_BIN_EXE_wavepick")).env("F", file);
    shell
}

#[track_caller]
fn assert_prints(mut command: Command, expected: &str) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", text(&output.stderr));
    assert_eq!(text(&output.stdout).trim(), expected, "{command:?}");
}

#[test]
fn every_format_can_come_on_standard_input() {
    let (folder, mut row) = (TempDir::new().unwrap(), vec![0.0; 40_000]);
    row[39_000] = 1.0;
    let tensors = json!({
        "a": {"dtype": "U8", "shape": [999], "data_offsets": [0, 999]},
        "x": {"dtype": "F16", "shape": [40_000], "data_offsets": [999, 80_999]},
        "z": {"dtype": "U8", "shape": [1], "data_offsets": [80_999, 81_000]},
    });
    for (flags, bytes) in [
        ("", npy("<f4", "False", "(40000,)", &row)),
        (
            "--tensor x",
            safetensors(tensors, &[vec![7; 999], encode("F16", &row), vec![7]].concat()),
        ),
        ("--dtype bf16 --columns 40000", encode("BF16", &row)),
        ("", json!(row).to_string().into()),
    ] {
        let file = save(&folder, &bytes);
        for script in [
            "W argmax FLAGS <\"$F\"",
            "cat \"$F\" | W argmax FLAGS",
            "(sleep 0.5; cat \"$F\") | W argmax FLAGS -",
        ] {
            let script = script.replace("FLAGS", flags);
            assert_prints(in_shell(&script, &file), r#"{"index":39000}"#);
        }
        let mut cut_off = in_shell(&format!("head -c -3 \"$F\" | W argmax {flags} -"), &file);
        assert_fails(cut_off.output().unwrap(), &["cannot read standard input"]);
    }
}

#[test]
fn the_built_in_row_stands_in_for_no_pipeline_and_no_idle_pipe_is_waited_for() {
    let nothing = Path::new("/dev/null");
    for (script, cause) in
        [("sleep 3 | W argmax", "nothing in it yet"), ("true | W argmax", "with nothing in it")]
    {
        // The subshell that runs a function would pass for the parent that the pipe came from.
        let script = script.replace("W", "\"$0\"");
        assert_fails(in_shell(&script, nothing).output().unwrap(), &[cause]);
    }
    let mut idle = command("argmax --json --backend cpu", None);
    let mut child =
        idle.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let _held_open = child.stdin.take();
    assert_eq!(text(&child.wait_with_output().unwrap().stdout), "{\"index\":1805}\n");
}

#[test]
fn limits_are_checked_first_a_file_is_held_once_and_results_are_not_held() {
    let folder = TempDir::new().unwrap();
    let zeros = |rows: u64, columns: u64| {
        let file = save(&folder, &npy("<f4", "False", &format!("({rows}, {columns})"), &[]));
        let opened = File::options().write(true).open(&file).unwrap();
        opened.set_len(opened.metadata().unwrap().len() + 4 * rows * columns).unwrap();
        file
    };
    let in_200_mb =
        |script: &str, file: &Path| in_shell(&format!("ulimit -v 200000; {script}"), file);
    for (script, rows, columns, cause) in [
        ("W sample \"$F\"", 100, 1 << 21, "columns is 2097152, past the limit"),
        ("W argmax \"$F\"", 1, (1 << 28) + 1, "columns is 268435457, past the limit"),
        ("W topk -k 1 --lengths 1 \"$F\"", 100, 1 << 20, "one entry for each row"),
        ("W argmax \"$F\"", 100, 1 << 20, "out of memory"),
        ("W topk -k 15000000 \"$F\"", 1, 15_000_000, "out of memory"),
        ("W sample --dtype f32 /dev/zero", 1, 1, "past the limit of 1048576"),
    ] {
        assert_fails(in_200_mb(script, &zeros(rows, columns)).output().unwrap(), &[cause]);
    }
    for script in ["W argmax \"$F\" | wc -l", "cat \"$F\" | W argmax - | wc -l"] {
        assert_prints(in_200_mb(script, &zeros(30, 1 << 20)), "30");
    }
    let table = "\"$0\" --backend cpu topk -k 151936 \"$F\" | wc -l";
    assert_prints(in_200_mb(table, &zeros(4, 151_936)), "607745");
    let draws = "W sample --temperature 0 --draws 3000000 \"$F\" | tr -cd 0 | wc -c";
    assert_prints(in_200_mb(draws, &zeros(1, 2)), "3000000");
}
