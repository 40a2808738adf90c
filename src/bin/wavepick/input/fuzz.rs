//! Sound files with random damage give a matrix that fits its values, or an error.

use std::io::{Seek, Write};

use fastrand::Rng;

use super::{Limits, Reading, Source, with_values};
use crate::arguments::Input;

/// What a header is made of, so that damage often still parses.
const PIECES: &str = r#"0 1 2 -1 00 1e9 4294967296 9223372036854775808 18446744073709551615
    99999999999999999999999 , : ( ) [ ] { } ' " \ True False null '<f2' '>f8' '<i4' '|O' 'U9' '<M8[s]'
    "F16" "BF16" "F64" "F4" "BOOL" 'shape' "shape" "__metadata__" é"#;

fn npy(rng: &mut Rng) -> (String, usize) {
    let (kind, width) = rng.choice([("<f2", 2), (">f4", 4), ("<f8", 8)]).unwrap();
    let order = rng.choice(["True", "False"]).unwrap();
    (format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': (2, 1, 3), }}\n"), 6 * width)
}

fn safetensors(rng: &mut Rng) -> (String, usize) {
    let (kind, bytes) = rng.choice([("BF16", 12), ("F32", 24), ("F64", 48)]).unwrap();
    (
        format!(r#"{{"a": {{"dtype": "{kind}", "shape": [2, 3], "data_offsets": [0, {bytes}]}}}}"#),
        bytes,
    )
}

fn damaged_file(rng: &mut Rng) -> Vec<u8> {
    let (is_json, is_npy) = (rng.usize(..3) == 0, rng.bool());
    let (header, data) = match (is_json, is_npy) {
        (true, _) => (r#"[[[1, -2.5e3, NaN]], [[0, "-inf", -Infinity]]]"#.into(), 0),
        (false, true) => npy(rng),
        (false, false) => safetensors(rng),
    };
    let mut words: Vec<_> =
        header.split_inclusive(|letter| " ([".contains(letter)).map(String::from).collect();
    let pieces: Vec<_> = PIECES.split_whitespace().collect();
    for _ in 0..rng.usize(..3) {
        let (place, piece) = (rng.usize(..words.len()), *rng.choice(&pieces).unwrap());
        let word = &mut words[place];
        let end = word.find([',', ':', ')', ']']).unwrap_or(word.len());
        word.replace_range(..if rng.bool() { end } else { 0 }, piece);
    }
    let header = words.concat();
    let mut file = match (is_npy, rng.bool()) {
        _ if is_json => Vec::new(),
        (true, true) => [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..]].concat(),
        (true, false) => [b"\x93NUMPY\x03\0", &(header.len() as u32).to_le_bytes()[..]].concat(),
        (false, _) => (header.len() as u64).to_le_bytes().to_vec(),
    };
    file.extend(header.bytes().chain((0..data).map(|_| rng.u8(..))));
    let place = rng.usize(..file.len());
    match rng.usize(..6) {
        0 => file.truncate(place),
        1 => file[place] = rng.u8(..),
        2 => file[place % 12] ^= 1 << rng.u8(..8),
        _ => {}
    }
    file
}

#[test]
fn no_damage_panics_or_outgrows_the_file() {
    let cases =
        std::env::var("WAVEPICK_FUZZ_CASES").map_or(60, |cases| cases.parse().unwrap()) * 30;
    let (mut file, mut accepted) = (tempfile::NamedTempFile::new().unwrap(), 0);
    for seed in 0..cases {
        let bytes = damaged_file(&mut Rng::with_seed(seed));
        file.rewind().and_then(|()| file.write_all(&bytes)).unwrap();
        file.as_file().set_len(bytes.len() as u64).unwrap();
        let path = file.path();
        let outcome = std::panic::catch_unwind(|| {
            let limits = &Limits { columns: &|_| Ok(()), one_for_each_row: None };
            let reading = Reading { flags: &Input::default(), limits, note: &drop };
            reading.read(Source::new(std::fs::File::open(path)?)?)
        });
        let outcome = outcome.unwrap_or_else(|_| panic!("seed {seed}: {}", bytes.escape_ascii()));
        if let Ok(matrix) = outcome {
            let count = with_values!(matrix, values => values.len());
            assert_eq!(count, matrix.shape.rows() * matrix.shape.columns(), "seed {seed}");
            assert!(count < bytes.len(), "seed {seed}");
            accepted += 1;
        }
    }
    assert!(cases / 10 < accepted && accepted < cases / 2, "{accepted} of {cases} were read");
}
