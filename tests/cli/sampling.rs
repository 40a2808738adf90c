//! The flags of `wavepick sample`.

use super::*;

/// `WAVEPICK_GOLDEN_BACKEND` names another backend than the CPU.
#[test]
fn a_seed_keeps_its_golden_tokens() {
    let backend = std::env::var("WAVEPICK_GOLDEN_BACKEND").unwrap_or("cpu".into());
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
    let vectors = std::fs::read_to_string(data.join("golden.jsonl")).unwrap();
    assert!(vectors.lines().count() >= 30);
    for vector in vectors.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let [file, flags] = ["file", "flags"].map(|key| vector[key].as_str().unwrap());
        let rows = lines(&format!("sample --backend {backend} {flags}"), Some(&data.join(file)));
        assert_eq!(Value::from(rows), vector["rows"], "{file} {flags}");
    }
}

#[test]
fn draws_are_consecutive_positions_and_rows_share_the_seed() {
    let folder = TempDir::new().unwrap();
    let file = save(&folder, &npy("<f4", "False", "(4, 50)", &[0.0; 200]));
    let tokens = |flags: &str| -> Vec<Vec<u32>> {
        let lines = lines(&format!("sample --backend cpu --seed 8 {flags}"), Some(&file));
        lines.iter().map(|line| serde_json::from_value(line["tokens"].clone()).unwrap()).collect()
    };
    let many = tokens("--draws 5000");
    assert_eq!(many, vec![many[0].clone(); 4]);
    assert_eq!(tokens("--position 4095 --draws 3"), [&many[0][4095..4098]; 4]);
    assert_ne!(tokens("--stream 1 --draws 9")[0], many[0][..9]);
}

#[test]
fn every_adjustment_and_order_has_a_flag() {
    let folder = TempDir::new().unwrap();
    let file = save(&folder, &npy("<f4", "False", "(4,)", &[4.0, 3.0, 2.0, 1.0]));
    let greedy = [
        ("--bias 3=2.5,0=-inf --bias 3=-1,-1=9,99=9", json!(1)),
        ("--allow 3,2,70", json!(2)),
        ("--allow=", json!(null)),
        ("--history 0,-1,1 --repetition-penalty 3", json!(2)),
        ("--history 0,1 --repetition-penalty 3 --penalty-window 1", json!(0)),
        ("--history 0,0 --history 1 --frequency-penalty 0.9", json!(0)),
        ("--history 0,0,0,1 --frequency-penalty 0.9", json!(1)),
        ("--history 1,0 --presence-penalty 5 --prompt-length 1", json!(1)),
        ("--history 3 --presence-penalty -3.5", json!(3)),
    ];
    for backend in ["cpu", "wgpu"] {
        let line =
            |flags| lines(&format!("sample --backend {backend} {flags}"), Some(&file)).remove(0);
        for (flags, token) in &greedy {
            let tokens = &line(format!("--temperature 0 --draws 2 {flags}"))["tokens"];
            assert_eq!(tokens, &json!([token, token]), "{flags}");
        }
        for (order, kept) in [("transformers", 3), ("vllm", 2), ("llama-cpp", 2), ("fish", 1)] {
            let flags = format!("--temperature 2 --top-p 0.78 --min-p 0.3 --order {order}");
            assert_eq!(line(flags)["kept"], kept, "{order}");
        }
    }
    let table = run("sample --backend cpu --allow 0,3 --bias 3=3", Some(&file));
    assert_eq!(text(&table.stdout).matches("50.00%").count(), 2);
}

#[test]
fn without_a_seed_rows_and_runs_differ_and_the_printed_seeds_repeat_them() {
    let folder = TempDir::new().unwrap();
    let file = save(&folder, &npy("<f4", "False", "(12, 50)", &[0.0; 600]));
    let sample =
        |flags: &str| lines(&format!("sample --backend cpu --draws 9 {flags}"), Some(&file));
    let all = [sample(""), sample("--seed -1")].concat();
    let texts: std::collections::HashSet<_> = all.iter().map(|line| &line["tokens"]).collect();
    assert_eq!(texts.len(), 24);
    let seeds: Vec<_> = all[..12].iter().map(|line| line["seed"].to_string()).collect();
    let again = sample(&format!("--seed {}", seeds.join(",")));
    assert!(again.iter().zip(&all).all(|(again, first)| again["tokens"] == first["tokens"]));
    assert_eq!(sample("--seed -7"), sample("--seed 18446744073709551609"));
    assert_fails(run("sample --seed 1,2", Some(&file)), &["--seed needs one entry for each row"]);
    assert!(text(&run("sample --backend cpu", Some(&file)).stdout).contains("status ok, seed "));
}

#[test]
fn a_list_can_be_json_or_in_a_file_and_its_length_is_the_position() {
    let folder = TempDir::new().unwrap();
    let sample = |history: &str| {
        let mut command =
            command("sample --backend cpu --json --seed 3 --draws 9 --presence-penalty 9", None);
        command.args(["--history", history]).output().unwrap()
    };
    let in_file = |bytes: &[u8]| sample(&format!("@{}", save(&folder, bytes).display()));
    let expected = sample("1805,1109").stdout;
    for form in ["[1805, 1109]", "[[1805, 1109]]", "1.805e+03 1109.0", "1805,\r\n1109,\r\n"] {
        assert_eq!(sample(form).stdout, expected, "{form}");
        assert_eq!(in_file(format!("\u{FEFF}{form}").as_bytes()).stdout, expected, "{form}");
    }
    let long = in_file("1805\n1109\n".repeat(15_000).as_bytes()).stdout;
    let flags = "--seed 3 --draws 9 --presence-penalty 9 --history 1805,1109 --position 30000";
    assert_eq!(long, run(&format!("sample --backend cpu --json {flags}"), None).stdout);
    assert_ne!(long, expected);
    assert_fails(in_file(b"[1, 2.5]"), &["my logits", "\"2.5\" is not a token id"]);
    assert_fails(in_file(&npy("<i4", "False", "(1,)", &[1.0])), &["not text or JSON"]);
    assert_fails(in_file(&b"1,".repeat((1 << 22) + 1)), &["past the limit of 4194304 items"]);
    assert_fails(sample("@absent"), &["cannot read absent"]);
    assert!(text(&sample("").stderr).contains("penalties change nothing without --history"));
}

#[test]
fn stops_lengths_and_log_probabilities_have_flags() {
    let folder = TempDir::new().unwrap();
    let file = save(&folder, &npy("<f4", "False", "(4,)", &[0.4, 0.3, 0.2, 0.1].map(f64::ln)));
    let line = |flags: &str| lines(&format!("sample --backend cpu {flags}"), Some(&file)).remove(0);
    for (flags, token, status) in [
        ("--stop 7,0", json!(0), "stopped"),
        ("--stop 0 --min-tokens 1 --history 3,3", json!(1), "ok"),
        ("--stop 0 --min-tokens 1 --history 3,3 --prompt-length 1", json!(0), "stopped"),
        ("--stop 0 --min-tokens 1 --allow 0", json!(0), "stopped"),
        ("--max-tokens 1 --history 3,3", json!(0), "max_tokens"),
        ("--max-tokens 1 --history 3,3 --prompt-length 1", json!(null), "skipped,max_tokens"),
    ] {
        let line = line(&format!("--temperature 0 {flags}"));
        assert_eq!((&line["tokens"][0], &line["status"]), (&token, &json!(status)), "{flags}");
    }
    assert_eq!(line("--stop 3 --seed 1 --draws 99")["status"], "stopped");
    let line = line("--order sglang --top-k 3 --top-p 0.75 --log-probs 4 --draws 2");
    let best: Vec<(u32, f64)> = serde_json::from_value(line["best"].clone()).unwrap();
    assert!(line["kept"] == 3 && best.iter().map(|best| best.0).eq(0..3), "{line}");
    assert!(
        best.iter()
            .zip([4.0, 3.0, 2.0])
            .all(|(best, ninths)| (9.0 * best.1.exp() - ninths).abs() < 1e-3)
    );
}
