//! The files that the program reads, and those that it refuses.

use super::*;

#[test]
fn npy_files_are_read_in_every_type_byte_order_and_layout() {
    let folder = TempDir::new().unwrap();
    // A 2 × 2 × 3 array that counts up in C order.
    let c_order: Vec<_> = (0..12).map(f64::from).collect();
    let fortran = [0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11].map(f64::from);
    let expected =
        [2.0, 5.0, 8.0, 11.0].map(|best| json!({"indices": [2, 1], "values": [best, best - 1.0]}));
    for kind in ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8"] {
        for (order, values) in [("False", &c_order[..]), ("True", &fortran)] {
            let file = save(&folder, &npy(kind, order, "(2, 2, 3)", values));
            assert_eq!(lines("topk -k 2 --backend cpu", Some(&file)), expected, "{kind} {order}");
            let notes = run("argmax --backend cpu", Some(&file)).stderr;
            assert_eq!(text(&notes).contains("rounded to f32"), kind.ends_with('8'));
        }
    }
    let huge = save(&folder, &npy("<f8", "False", "(3,)", &[1e300, INF, -1e301]));
    assert!(text(&run("argmax", Some(&huge)).stderr).contains("2 of its values are too large"));
    for (shape, values, indices) in [
        ("(2,)", &[1.0, 2.0][..], json!([1])),
        ("(2, 0)", &[], json!([null, null])),
        ("(0, 3)", &[], json!([])),
    ] {
        let found = lines(
            "argmax --backend cpu",
            Some(&save(&folder, &npy("<f4", "False", shape, values))),
        );
        assert_eq!(found.iter().map(|line| line["index"].clone()).collect::<Value>(), indices);
    }
}

#[test]
fn safetensors_are_read_by_name() {
    let folder = TempDir::new().unwrap();
    for kind in ["F16", "BF16", "F32", "F64"] {
        let data = encode(kind, &[1.0, -2.5, 0.5, 3.0]);
        let logits = |start: usize| {
            let offsets = [start, start + data.len()];
            json!({"dtype": kind, "shape": [2, 2], "data_offsets": offsets})
        };
        let expected =
            [json!({"indices": [0], "values": [1.0]}), json!({"indices": [1], "values": [3.0]})];
        let alone =
            save(&folder, &safetensors(json!({"__metadata__": {"a": "b"}, "x": logits(0)}), &data));
        assert_eq!(lines("topk -k 1 --backend cpu", Some(&alone)), expected);

        let header =
            json!({"ids": {"dtype": "U8", "shape": [3], "data_offsets": [0, 3]}, "x": logits(3)});
        let file = save(&folder, &safetensors(header, &[&[7; 3], &data[..]].concat()));
        assert_eq!(lines("topk -k 1 --backend cpu --tensor x", Some(&file)), expected);
        assert_fails(run("argmax", Some(&file)), &["--tensor", "ids, x"]);
        assert_fails(run("argmax --tensor y", Some(&file)), &["no tensor named y"]);
        assert_fails(run("argmax --tensor ids", Some(&file)), &["U8"]);
    }
}

#[test]
fn a_file_of_no_rows_gives_no_lines_however_wide() {
    let folder = TempDir::new().unwrap();
    let file = save(&folder, &npy("<f4", "False", "(0, 1000000000000000000)", &[]));
    for arguments in ["sample --allow 1", "topk -k 99999999999", "argmax"] {
        assert!(lines(&format!("{arguments} --backend cpu"), Some(&file)).is_empty());
    }
}

#[test]
fn bad_files_get_a_message_with_their_name_and_the_cause() {
    let folder = TempDir::new().unwrap();
    assert_fails(
        run("sample", Some(&folder.path().join("absent.npy"))),
        &["absent.npy", "os error 2"],
    );
    assert_fails(run("sample", Some(folder.path())), &["cannot read"]);
    let tensor =
        |size: u64| json!({"x": {"dtype": "F32", "shape": [size], "data_offsets": [0, 4 * size]}});
    let files = [
        (Vec::new(), "empty"),
        (b"1.0, 2.0, 3.0\n".to_vec(), "text, but no JSON array"),
        (br#"{"data":{"logits":[1,2,3]}}"#.to_vec(), "text, but no JSON array"),
        (b"PK\x03\x04 an archive".to_vec(), "zip archive"),
        (npy("<i4", "False", "(1,)", &[1.0]), "'<i4'"),
        (npy("<f4", "False", "()", &[1.0]), "at least one dimension"),
        (npy("<f4", "False", "(1000000, 1000000)", &[1.0]), "needs 4000000000000 bytes"),
        (
            npy("<f4", "False", "(4294967296, 4294967296, 4294967296)", &[1.0]),
            "more values than any file",
        ),
        (npy("<f4", "False", "(1000000000000, 0)", &[]), "rows of nothing"),
        (npy("<f4", "False", "(-1, 2)", &[1.0, 2.0]), "damaged"),
        (npy("<f4", "False", &"(".repeat(5000), &[]), "not that of a plain array"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "cut off"),
        (b"\x93NUMPY\x09\x00\x01\x00\x00\x00{".to_vec(), "version 9"),
        (safetensors(tensor(1 << 40), &[0; 4]), "cut off"),
        (
            safetensors(
                json!({"x": {"dtype": "F32", "shape": [9], "data_offsets": [0, 4]}}),
                &[0; 4],
            ),
            "damaged",
        ),
        (safetensors(json!({}), &[]), "no tensor"),
        (b"\xff\xff\xff\xff\xff\xff\xff\xff{}".to_vec(), "cut off"),
    ];
    for (bytes, cause) in files {
        assert_fails(run("sample", Some(&save(&folder, &bytes))), &["my logits", cause]);
    }
    for whole in [npy("<f4", "False", "(2,)", &[1.0, 2.0]), safetensors(tensor(2), &[0; 8])] {
        for length in 9..whole.len() {
            assert_fails(
                run("sample", Some(&save(&folder, &whole[..length]))),
                &["my logits", "cut off"],
            );
        }
    }
}

#[test]
fn bf16_bare_dumps_and_json_give_the_rows_of_a_clean_file() {
    let (folder, values) = (TempDir::new().unwrap(), [1.0, -2.5, -INF, 0.5, 3.0, 96.0]);
    let ranked = |flags: &str, bytes: &[u8]| {
        lines(&format!("topk -k 3 --backend cpu {flags}"), Some(&save(&folder, bytes)))
    };
    let expected = ranked("", &npy("<f4", "False", "(2, 3)", &values));
    let bits = |kind, of| [npy(kind, "False", "(2, 3)", &[]), encode(of, &values)].concat();
    let python = "[[1, -2.5, -Infinity],\r\n [0.5, 3.0, 9.6e1]]\r\n";
    let utf_16 = format!("\u{FEFF}{python}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (flags, bytes) in [
        ("", bits("<V2", "BF16")),
        ("--dtype bf16 --columns 3", bits("|V2", "BF16")),
        ("--dtype f16", bits("<V2", "F16")),
        ("--dtype bf16", bits("<i2", "BF16")),
        ("--columns 3", encode("F32", &values)),
        ("--dtype f16 --columns 3", encode("F16", &values)),
        ("--dtype bf16 --columns 3", encode("BF16", &values)),
        ("", python.into()),
        ("", format!("\u{FEFF}{python}").into()),
        ("", utf_16),
        ("", br#"[[[1, -2.5, "-inf"]], [[0.5, 3, 96]]]"#.into()),
    ] {
        assert_eq!(ranked(flags, &bytes), expected, "{flags} {}", bytes.escape_ascii());
    }
    // Its first bytes begin as a JSON array does, and its ninth as a safetensors header.
    let row = [b'[', 0, b'{', 0].map(|low| f32::from_bits(0x4000_0000 + u32::from(low)));
    assert_eq!(ranked("--dtype f32", bytemuck::cast_slice(&row))[0]["indices"], json!([2, 0, 1]));
}

#[test]
fn a_file_that_disagrees_with_its_header_or_its_flags_is_refused() {
    let folder = TempDir::new().unwrap();
    let one = npy("<f4", "False", "(1, 2)", &[1.0, 2.0]);
    let header = json!({"x": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}});
    for (flags, bytes, cause) in [
        ("", one.repeat(3), "several arrays"),
        ("", npy("<f4", "False", "(1, 2)", &[1.0, 2.0, 3.0, 4.0]), "more data than the shape"),
        ("", safetensors(header, &[0; 8]), "more data than the tensors"),
        ("--dtype bf16", one.clone(), "--dtype is bf16, but its header says f32"),
        ("--columns 1", one.clone(), "--columns is 1, but its rows have 2"),
        ("--tensor x", one, "--tensor is for safetensors"),
        ("", npy("<u2", "False", "(2,)", &[1.0]), "pass --dtype bf16"),
        ("", vec![0; 16], "pass --dtype"),
        ("--dtype f32", vec![0; 6], "6 bytes are no whole number of f32 values"),
        ("--dtype f16 --columns 3", vec![0; 16], "no whole number of rows of 3 f16"),
        ("--dtype f32", b"0.5 3.0\n".into(), "it is text"),
        ("--dtype f32", b"1.0,".repeat(20), "it is text"),
        ("", b"[[1, 2], [3]]".into(), "an array has 1 items, and an earlier one 2"),
        ("", b"[[1, 2], 3]".into(), "not all at one depth"),
        ("", b"[1, [2]]".into(), "not all at one depth"),
        ("", b"[".repeat(100_000), "not all at one depth"),
        ("", b"[1, null]".into(), "null could be any of"),
        ("", b"[1, 2]\n[3, 4]\n".into(), "not one JSON array"),
        ("", b"[1, 2".into(), "not one JSON array"),
    ] {
        let output = run(&format!("argmax --backend cpu {flags}"), Some(&save(&folder, &bytes)));
        assert_fails(output, &["my logits", cause]);
    }
    assert_fails(run("argmax --dtype f16", None), &["need a FILE"]);
    let column = save(&folder, &npy("<f4", "False", "(2, 1)", &[1.0, 2.0]));
    assert!(
        text(&run("argmax --backend cpu", Some(&column)).stderr).contains("2 rows of one value")
    );
}
