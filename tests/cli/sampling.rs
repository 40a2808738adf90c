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
fn the_manuals_first_example_prints_what_it_shows() {
    let page = include_str!("../../docs/command-line.md");
    let line = page.lines().find(|line| line.starts_with("echo ")).unwrap();
    let script = line.replace("| wavepick", "| \"$0\"");
    let shell = Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_wavepick")]).output();
    let shown = page.split_once("```json\n").unwrap().1.split_once("```").unwrap().0;
    assert_eq!(text(&shell.unwrap().stdout), shown);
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

#[test]
fn every_transform_rule_filter_and_adaptive_draw_has_a_flag() {
    let folder = TempDir::new().unwrap();
    let file = save(&folder, &npy("<f4", "False", "(4,)", &[0.4, 0.3, 0.2, 0.1].map(f64::ln)));
    let line = |flags: &str| lines(&format!("sample --backend cpu {flags}"), Some(&file)).remove(0);
    let dry = "--history 3,2,0,3,2 --dry-multiplier 0.5";
    for (flags, token, status) in [
        (dry.into(), 1, "ok"),
        (format!("{dry} --dry-allowed-length 3"), 0, "ok"),
        (format!("{dry} --dry-base 0.5"), 0, "ok"),
        (format!("{dry} --dry-window 4"), 0, "ok"),
        (format!("{dry} --dry-breakers 9,3"), 0, "ok"),
        (format!("{dry} --dry-breaker-sequence 0,3"), 0, "ok"),
        (format!("{dry} --logit-scale 2"), 0, "ok"),
        ("--bias 1=0.2 --soft-cap 0.5".into(), 1, "ok"),
        ("--history 2,0,2 --no-repeat-ngram 2".into(), 1, "ok"),
        ("--history 2 --ban-sequence 2,0 --ban-sequence 1 --ban-sequence 3,2".into(), 2, "ok"),
        ("--history 2 --ban-sequence [[2,0],[1],[3,2]]".into(), 2, "ok"),
        ("--history 2 --prompt-length 0 --stop-sequence 2,0".into(), 0, "stopped"),
    ] {
        let line = line(&format!("--temperature 0 {flags}"));
        assert_eq!(
            (&line["tokens"][0], &line["status"]),
            (&json!(token), &json!(status)),
            "{flags}"
        );
    }
    for (flags, kept) in [
        ("--top-n-sigma 1", json!([0, 1])),
        ("--typical-p 0.4", json!([1, 2])),
        ("--xtc-probability 1 --xtc-threshold 0.25", json!([1, 2, 3])),
        ("--epsilon-cutoff 0.15", json!([0, 1, 2])),
        ("--eta-cutoff 0.7", json!([0, 1])),
        ("--min-p 0.9 --min-keep 3", json!([0, 1, 2])),
        ("--mirostat 2 --mirostat-tau 1", json!([0, 1])),
        ("--mirostat 2 --state 1.5", json!([0])),
    ] {
        let line = line(&format!("--log-probs 4 {flags}"));
        let best = line["best"].as_array().unwrap().iter().map(|best| best[0].clone());
        assert_eq!(Value::from_iter(best), kept, "{flags}");
    }
    for (flags, state) in [
        ("--mirostat 2 --state 1.5 --mirostat-eta 0.5", 4.0),
        ("--top-k 1 --adaptive-target 0.5 --adaptive-decay 0.5", 0.75),
    ] {
        assert!((line(flags)["state"].as_f64().unwrap() - state).abs() < 1e-5, "{flags}");
    }
    assert_fails(run("sample --typical-p 2", Some(&file)), &["typical_p is 2"]);
    assert_fails(
        run("sample --mirostat 1 --adaptive-target 0.3", Some(&file)),
        &["beside mirostat"],
    );
}

#[test]
fn a_file_of_sequences_has_one_in_each_list_or_on_each_line() {
    let folders = [(); 2].map(|()| TempDir::new().unwrap());
    let file = save(&folders[0], b"[4, 3, 2, 1]");
    let banning = |list: &str| {
        let list = save(&folders[1], list.as_bytes());
        let flags = "sample --backend cpu --json --temperature 0 --history 2 --ban-sequence";
        command(flags, None).arg(format!("@{}", list.display())).arg(&file).output().unwrap()
    };
    for (list, token) in [
        ("2 0\n1\n", 2),
        ("\u{feff}2,0,\r\n\r\n1,,\r\n", 2),
        ("[\n  [\n    2,\n    0\n  ],\n  [1]\n]", 2),
        ("[2, 0]\n[1]", 2),
        ("[\n  2,\n  0\n]", 1),
        ("2 0 1", 0),
        ("[]", 0),
    ] {
        let expected = format!(r#"{{"tokens":[{token}]"#);
        assert!(text(&banning(list).stdout).starts_with(&expected), "{list}");
    }
    assert_fails(banning("2\n0\n"), &["in two ways"]);
    assert_fails(banning("[[2, 0], [1]"), &["not in pairs"]);
}

#[test]
fn guidance_names_its_own_tensor() {
    let folder = TempDir::new().unwrap();
    let at =
        |first: usize| json!({"dtype": "F32", "shape": [2], "data_offsets": [first, first + 8]});
    let values = encode("F32", &[3.0, 2.0, 3.0, 1.0]);
    let file = save(&folder, &safetensors(json!({"with": at(0), "without": at(8)}), &values));
    let guided = |more: &str| {
        let flags = "sample --backend cpu --json --temperature 0 --guidance-scale 3 --tensor with";
        command(&format!("{flags} {more}"), Some(&file))
            .arg("--unconditional")
            .arg(&file)
            .output()
            .unwrap()
    };
    assert!(text(&guided("--unconditional-tensor without").stdout).starts_with(r#"{"tokens":[1]"#));
    assert_fails(guided(""), &["choose one with --unconditional-tensor"]);
}

#[test]
fn guidance_reads_a_second_file_of_the_same_kind() {
    let folders = [(); 2].map(|()| TempDir::new().unwrap());
    let file = save(&folders[0], &npy("<f4", "False", "(2, 2)", &[3.0, 2.0, 3.0, 2.0]));
    let guided = |second: Vec<u8>| {
        let flags = "sample --backend cpu --json --temperature 0 --guidance-scale 3";
        let second = save(&folders[1], &second);
        command(flags, Some(&file)).arg("--unconditional").arg(second).output().unwrap()
    };
    let output = guided(npy("<f4", "False", "(2, 2)", &[3.0, 1.0, 3.0, 2.0]));
    let tokens = Vec::from_iter(text(&output.stdout).lines().map(|line| &line[..13]));
    assert_eq!(tokens, [r#"{"tokens":[1]"#, r#"{"tokens":[0]"#]);
    assert_fails(guided(npy("<f4", "False", "(4,)", &[0.0; 4])), &["1 × 4", "2 × 2"]);
    assert_fails(guided(npy("<f2", "False", "(2, 2)", &[0.0; 4])), &["types of float differ"]);
    assert_fails(run("sample --guidance-scale 3", Some(&file)), &["unconditional"]);
}

#[test]
fn flags_override_a_preset_and_explain_counts_each_stage() {
    let line =
        |flags: &str| lines(&format!("sample --backend cpu --seed 5 {flags}"), None).remove(0);
    let spelled = "--order llama-cpp --top-k 40 --top-p 0.95 --min-p 0.05 --temperature 0.8";
    assert_eq!(line("--draws 50 --preset llama-cpp"), line(&format!("--draws 50 {spelled}")));
    assert_eq!(line("--preset transformers")["kept"], 50);
    assert_fails(run("sample --preset vllm", None), &["one of llama-cpp, transformers"]);

    let flags = "--preset llama-cpp --top-k 9 --bias 5=-inf --dynatemp-range 0.5 --explain";
    let explained = line(flags);
    let stages = explained["stages"].as_array().unwrap();
    let names = ["logits", "bias", "top_k", "top_p", "min_p", "dynatemp_range"];
    assert!(stages.iter().map(|stage| &stage["stage"]).eq(&names), "{explained}");
    let kept = Vec::from_iter(stages.iter().map(|stage| stage["kept"].as_u64().unwrap()));
    assert_eq!((kept[0] - kept[1], kept[2], &explained["kept"]), (1, 9, &json!(kept[5])));
    assert!((0.3..1.3).contains(&stages[5]["temperature"].as_f64().unwrap()));
    assert!(text(&run(&format!("sample --backend cpu {flags}"), None).stdout).contains("dropped"));
}

#[test]
fn score_takes_the_same_tokens_in_every_row_or_one_for_each() {
    let folder = TempDir::new().unwrap();
    let file = save(&folder, &npy("<f4", "False", "(2, 2)", &[1.0, -INF, -INF, 5.0]));
    for backend in ["cpu", "wgpu"] {
        let score = |flags| lines(&format!("score --backend {backend} {flags}"), Some(&file));
        let expected = json!({"log_probs": ["-inf", 0.0, "nan"], "ranks": [2, 1, null]});
        assert_eq!(score("--ids 0,1,2")[1], expected);
        assert_eq!(score("--targets 0,1"), vec![json!({"log_probs": [0.0], "ranks": [1]}); 2]);
    }
    assert!(text(&run("score --backend cpu --ids 0,-1", Some(&file)).stdout).contains("100.00%"));
    assert_fails(
        run("score --targets 0", Some(&file)),
        &["--targets needs one entry for each row"],
    );
    assert_fails(run("score --ids 0 --temperature 0", Some(&file)), &["error: temperature is 0"]);
}
