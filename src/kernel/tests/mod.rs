//! Checks on the kernels' source that need no plan and no device.

mod hip_layout;
mod layers;
mod names;

use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The text of every file under a folder, by its path there without the extension.
fn sources(folder: &str) -> std::collections::BTreeMap<String, String> {
    let root = Path::new(ROOT).join(folder);
    let (mut found, mut pending) = (Vec::new(), vec![root.clone()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let stem = path.strip_prefix(&root).unwrap().with_extension("");
            let stem = stem.to_string_lossy().replace('\\', "/");
            found.push((stem, std::fs::read_to_string(path).unwrap()));
        }
    }
    found.into_iter().collect()
}

/// The identifiers in a source, outside its comments.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
}

/// Holds a generated file to its text, or renews it.
pub(crate) fn assert_generated(path: &str, text: &str) {
    let renew = "scripts/regenerate";
    let text = format!("// Generated from the Rust side by {renew}.\n{text}");
    let path = Path::new(ROOT).join(path);
    if std::env::var_os("WAVEPICK_REWRITE").is_some() {
        std::fs::write(&path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(&path).unwrap() == text, "{path:?} is stale: run {renew}");
}
