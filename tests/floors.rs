//! Each floor of the library names only those below it, as `docs/architecture.md` says.

use std::fs;
use std::path::{Path, PathBuf};

const FLOORS: [&str; 8] =
    ["exact", "ops", "cpu", "kernel", "plan", "dispatch", "backend", "picker"];

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn no_floor_uses_one_above_it() {
    for (level, floor) in FLOORS.iter().enumerate() {
        for file in files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(floor)) {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for after in code.collect::<String>().split("crate::").skip(1) {
                let path = after.split([';', '(']).next().unwrap();
                let mut names = path.split(|letter: char| !letter.is_alphanumeric());
                let is_above = |name| {
                    FLOORS[level + 1..].contains(&name) || (name == "Picker" && *floor != "picker")
                };
                assert!(!names.any(is_above), "{file:?}: {path}");
            }
        }
    }
}
